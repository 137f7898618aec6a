"""The race check against a plain happens-before graph that keeps every access to every byte."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from ascend_opcheck.device.chip import Chip, Launch
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.tensor import Allocation
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.device.sync import between_cores
from ascend_opcheck.device.sync.pipes import Event
from ascend_opcheck.numerics.dtypes import UINT8

PIPES = ("S", "V", "MTE2", "MTE3")
CORES = 3
SIZE = 160


class Graph:
    """Each access has a node for its start and one for its end. An edge means `comes after`."""

    def __init__(self, in_order):
        self.in_order = in_order
        self.comes_after = []
        self.gates = defaultdict(list)
        """By core and pipe: the nodes that all its later work waits for."""
        self.ends = defaultdict(list)
        self.touches = defaultdict(list)

    def node(self, *earlier):
        self.comes_after.append(earlier)
        return len(self.comes_after) - 1

    def ancestors(self, node):
        found, stack = set(), [node]
        while stack:
            for earlier in self.comes_after[stack.pop()]:
                if earlier not in found:
                    found.add(earlier)
                    stack.append(earlier)
        return found

    def start(self, core, pipe):
        # The scalar pipe issues everything, so whatever holds it up holds up the rest.
        return self.node(*self.gates[core, pipe], *self.gates[core, "S"])

    def all_done(self, core, *pipes):
        starts = [self.start(core, pipe) for pipe in pipes]
        return self.node(*starts, *(end for pipe in pipes for end in self.ends[core, pipe]))

    def hold(self, core, pipe, until):
        self.gates[core, pipe].append(until)

    def unordered(self, core, pipe, places, kind):
        """The earlier accesses that this one would race with, each as its core and pipe."""
        before = self.ancestors(self.start(core, pipe))
        return {
            (other_core, other_pipe)
            for place in places
            for end, other_core, other_pipe, other_kind in self.touches[place]
            if not (kind == other_kind and kind in ("read", "atomic"))
            and end not in before
            and not (other_core == core and other_pipe == pipe and pipe in self.in_order)
            and not (other_core == core and (other_pipe, other_kind) == ("S", "read"))  # It warns.
        }

    def access(self, core, pipe, places, kind):
        end = self.node(self.start(core, pipe))
        self.ends[core, pipe].append(end)
        for place in places:
            self.touches[place].append((end, core, pipe, kind))


class Both:
    """Takes random steps on the model and on the graph."""

    def __init__(self, seed, product):
        self.random = random.Random(seed)
        chip = Chip(product_named(product))
        chip.launch = Launch(CORES, auto_sync=False)
        self.cores = [Core(chip, index) for index in range(CORES)]
        self.shared = chip.allocate("shared", SIZE)
        self.graph = Graph(("S", "V") if product == "atlas-350" else ("S",))
        self.flags = {}
        self.last_unlock = {}
        self.verdicts = Counter()

    def run(self):
        steps = (self.access, self.flag, self.barrier, self.mutex, self.sync_all)
        for _ in range(150):
            (step,) = self.random.choices(steps, (10, 10, 2, 3, 0.7))
            step(self.random.choice(self.cores))
        return self.verdicts

    def access(self, core, pipe=None):
        draw = self.random
        pipe, kind = pipe or draw.choice(PIPES), draw.choice(("read", "write"))
        allocation = Allocation("buffer", core.buffer, 0, SIZE)
        if pipe in ("MTE2", "MTE3") and draw.random() < 0.5:
            allocation = self.shared
            kind = "read" if pipe == "MTE2" else draw.choice(("write", "atomic"))
        unit = draw.choice((1, 4, 32))
        start, length = draw.randrange(0, SIZE - 64, unit), unit * draw.randint(1, 2)
        offsets = list(range(length))
        elements = None
        if draw.random() < 0.3:
            offsets = sorted(draw.sample(range(64), 5))
            elements = np.array(offsets)
        places = [(allocation.memory, start + offset) for offset in offsets]
        racing = self.graph.unordered(core.index, pipe, places, kind)
        tensor = allocation.tensor(UINT8).at(start)
        access = Access(tensor, offsets[-1] + 1, elements, kind != "read", kind == "atomic")
        allowed = {"race" if other == core.index else "core-race" for other, _ in racing}
        try:
            core.door.declare("an access", Pipe[pipe], (access,))
            verdict = "ordered"
        except DeviceError as error:
            verdict = error.code
        assert verdict in (allowed or {"ordered"})
        self.verdicts[verdict] += 1
        # A refused access leaves no trace in the model, so the run can go on without it.
        if not racing:
            self.graph.access(core.index, pipe, places, kind)

    def flag(self, core):
        source, target = self.random.sample(PIPES, 2)
        event, key = Event(Pipe[source], Pipe[target]), (core.index, source, target)
        if key not in self.flags:
            core.pipes.set_flag(event, 0)
            self.flags[key] = self.graph.all_done(core.index, source)
            if self.random.random() < 0.4:
                return
        core.pipes.wait_flag(event, 0)
        self.graph.hold(core.index, target, self.flags.pop(key))

    def barrier(self, core):
        pipe = self.random.choice(("V", "MTE2", "MTE3", "ALL"))
        if pipe == "ALL":
            core.pipes.drain()
            self.graph.hold(core.index, "S", self.graph.all_done(core.index, *PIPES))
        else:
            core.pipes.order(Pipe[pipe], Pipe[pipe])
            self.graph.hold(core.index, pipe, self.graph.all_done(core.index, pipe))

    def mutex(self, core):
        pipe = self.random.choice(PIPES)
        core.mutexes.lock(Pipe[pipe], 0)
        last_pipe, released = self.last_unlock.get(core.index, (pipe, None))
        if last_pipe != pipe:
            self.graph.hold(core.index, pipe, released)
        self.access(core, pipe)
        core.mutexes.unlock(Pipe[pipe], 0)
        self.last_unlock[core.index] = pipe, self.graph.all_done(core.index, pipe)

    def sync_all(self, _):
        """None stands for all pipes."""
        trigger, waiter = self.random.choices((None, None, "MTE2", "MTE3"), k=2)
        arrivals = []
        for core in self.cores:
            between_cores.sync_all(core, trigger and Pipe[trigger], waiter and Pipe[waiter])
            done = self.graph.all_done(core.index, *([trigger] if trigger else PIPES))
            self.graph.hold(core.index, trigger or "S", done)
            arrivals += [done, self.graph.all_done(core.index, "S")]
        meeting = self.graph.node(*arrivals)
        for core in self.cores:
            assert core.waiting.is_over()
            core.waiting.finish()
            self.graph.hold(core.index, waiter or "S", meeting)


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
@pytest.mark.parametrize("runs", [25, pytest.param(300, marks=pytest.mark.slow)])
def test_the_check_agrees_with_the_graph_on_every_access(product, runs):
    verdicts = Counter()
    for seed in range(runs):
        verdicts += Both(seed, product).run()
    assert min(verdicts["race"], verdicts["core-race"]) > runs // 2
    assert verdicts["ordered"] > 20 * runs
