"""Expressions to values and places."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from ascend_opcheck.ascendc.numbers import Number, boolean, converted
from ascend_opcheck.ascendc.table import STRUCTS
from ascend_opcheck.ascendc.values import CType, Pointer, Type
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import INT32, UINT32, DType
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.calls.dispatch import (
    FUNCTIONS,
    VECTOR_FUNCTION_CALLS,
    call_builtin,
    unknown_function,
)
from ascend_opcheck.snippet.calls.methods import POOL_METHODS, call_method
from ascend_opcheck.snippet.interpreter.arithmetic import literal, unary
from ascend_opcheck.snippet.interpreter.conversions import cast, construct, mismatch, store
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.names import as_type, built_in, with_marks
from ascend_opcheck.snippet.interpreter.operators import is_true, member, operate, subscript
from ascend_opcheck.snippet.interpreter.static_types import branch_type, static_type
from ascend_opcheck.snippet.interpreter.values import (
    NOTHING,
    Braces,
    Cell,
    Function,
    Place,
    SnippetPool,
    StructVariable,
    TensorElement,
    Value,
    temporary,
    type_of,
)
from ascend_opcheck.snippet.parsing.syntax import SyntaxNode, dotted_name
from ascend_opcheck.snippet.vocabulary import is_type_name

_ZERO, _ONE = Number(INT32, 0), Number(INT32, 1)


class Evaluator(ABC):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.functions: dict[str, Function] = {}
        self._values: dict[str, Callable[[SyntaxNode], Value]] = {
            "number": lambda node: literal(node.word),
            "string": lambda node: "".join(word[1:-1] for word in node.words),
            "braces": self._braces,
            "constructor": self._braces,
            "construction": self._construction,
            "type_id": lambda node: self.type_named(*node.parts),
            "sign": self._sign,
            "binary": self._binary,
            "logical": self._logical,
            "conditional": self._conditional,
            "cast": self._cast,
            "address": self._address,
            "post_step": self._post_step,
        }
        self._places: dict[str, Callable[[SyntaxNode], Place]] = {
            "name": self._name,
            "index": self._index,
            "dereference": self._index,
            "member": self._member,
            "assignment": self._assignment,
            "pre_step": self._pre_step,
            "call": self._call,
        }

    @abstractmethod
    def call_function(self, function: Function, call: Call) -> Value:
        """Run one of the program's own functions."""

    def value(self, node: SyntaxNode) -> Value:
        machine = self.machine
        machine.spend(1)
        if node.kind in self._values:
            return self._values[node.kind](node)
        place = self._places[node.kind](node)
        machine.at = node.at
        return machine.load(place)

    def place(self, node: SyntaxNode) -> Place:
        """Where a value is kept, without reading it."""
        if node.kind not in self._places:
            return temporary(self.value(node))
        self.machine.spend(1)
        return self._places[node.kind](node)

    def value_for(self, variable: str, node: SyntaxNode) -> Value:
        """As `value`, but a tensor from a queue or buffer may be the case's of that name."""
        if node.kind == "call" and node.parts[0].kind == "member":
            return self._method_call(node, variable)
        return self.value(node)

    def truth(self, node: SyntaxNode) -> bool:
        value = self.value(node)
        self.machine.at = node.at
        return is_true(value)

    def type_named(self, type_node: SyntaxNode, marks: SyntaxNode) -> Type:
        meaning = self.machine.load(self._resolve(type_node, type_node.parts[1]))
        return with_marks(as_type(meaning, type_node.word), marks)

    def _name(self, node: SyntaxNode) -> Cell:
        return self._resolve(node, node.parts[0])

    def _resolve(self, node: SyntaxNode, template_arguments: SyntaxNode) -> Cell:
        cell = self.machine.find(node.word)
        if cell and not template_arguments.parts:
            return cell
        templates = tuple(map(self.value, template_arguments.parts))
        self.machine.at = node.at
        if cell:
            raise OpcheckError(f"{node.word} takes no template arguments", "remove them")
        if function := self.functions.get(node.word.removeprefix("this->")):
            return temporary(replace(function, templates=templates))
        return temporary(built_in(self.machine, node.word, templates))

    def _braces(self, node: SyntaxNode) -> Braces:
        return Braces(tuple(map(self.value, node.parts)))

    def _construction(self, node: SyntaxNode) -> Value:
        name, braces = node.parts
        target, items = as_type(self.value(name), name.word), self._braces(braces).items
        self.machine.at = node.at
        return construct(self.machine, target, items, name.word)

    def _sign(self, node: SyntaxNode) -> Value:
        if node.word == "!":
            return boolean(not self.truth(node.parts[0]))
        operand = self.value(node.parts[0])
        self.machine.at = node.at
        if not isinstance(operand, Number):
            raise mismatch(f"'{node.word}'", "a scalar", operand)
        result = unary(node.word, operand)
        if node.word == "-" and node.parts[0].kind != "number":
            result.means_bits = False
        return result

    def _binary(self, node: SyntaxNode) -> Value:
        left, right = self.value(node.parts[0]), self.value(node.parts[1])
        self.machine.at = node.at
        return operate(self.machine, node.word, left, right)

    def _logical(self, node: SyntaxNode) -> Value:
        return boolean((all if node.word == "&&" else any)(map(self.truth, node.parts)))

    def _conditional(self, node: SyntaxNode) -> Value:
        condition, chosen, other = node.parts
        if not self.truth(condition):
            chosen, other = other, chosen
        value = self.value(chosen)
        if isinstance(value, Number) and (dtype := static_type(self.machine, other)):
            common = branch_type(value.dtype, dtype)
            return value if common is value.dtype else converted(value, common)
        return value

    def _cast(self, node: SyntaxNode) -> Value:
        target, value = self.type_named(*node.parts[0].parts), self.value(node.parts[1])
        self.machine.at = node.at
        return cast(self.machine, value, target)

    def _address(self, node: SyntaxNode) -> Value:
        place = self.place(node.parts[0])
        if isinstance(place, TensorElement):
            return Pointer(place.tensor, place.index)
        if isinstance(place.value, StructVariable | SnippetPool):
            return place.value
        self.machine.at = node.at
        raise OpcheckError(
            "the address of a variable is not supported", "use a reference, or GetPhyAddr()"
        )

    def _index(self, node: SyntaxNode) -> Place:
        owner = self.value(node.parts[0])
        index = self.value(node.parts[1]) if node.kind == "index" else _ZERO
        self.machine.at = node.at
        return subscript(self.machine, owner, index)

    def _member(self, node: SyntaxNode) -> Place:
        machine, root = self.machine, node
        while root.kind == "member":
            root = root.parts[0]
        if root.kind == "name" and not root.parts[0].parts and not machine.find(root.word):
            dotted = dotted_name(node) or ""
            machine.at = root.at
            return machine.supplied.get(dotted) or temporary(built_in(machine, dotted, ()))
        owner = self.value(node.parts[0])
        machine.at = node.at
        return member(owner, node.word)

    def _assignment(self, node: SyntaxNode) -> Place:
        target, source = node.parts
        variable = dotted_name(target) or ""
        value = self.value_for(variable, source)
        if isinstance(value, Tensor) and target.kind == "name" and node.word == "=":
            self._assume_member(target, type_of(value), None)
        place = self.place(target)
        self.machine.at = node.at
        if node.word != "=":
            value = operate(self.machine, node.word[:-1], self.machine.load(place), value)
        store(self.machine, place, value)
        return place

    def _pre_step(self, node: SyntaxNode) -> Place:
        return self._step(node)[0]

    def _post_step(self, node: SyntaxNode) -> Value:
        return self._step(node)[1]

    def _step(self, node: SyntaxNode) -> tuple[Place, Value]:
        place = self.place(node.parts[0])
        self.machine.at = node.at
        before = self.machine.load(place)
        store(self.machine, place, operate(self.machine, node.word[0], before, _ONE))
        return place, before

    def _call(self, node: SyntaxNode) -> Place:
        callee, machine = node.parts[0], self.machine
        if callee.kind == "member":
            return temporary(self._method_call(node, ""))
        name = callee.word.removeprefix("this->") if callee.kind == "name" else "this expression"
        if name in FUNCTIONS and name not in self.functions:
            call = self._arguments(name, node, callee.parts[0])
            if name in VECTOR_FUNCTION_CALLS:
                return temporary(self._call_vector_function(call))
            result = call_builtin(call)
            return temporary(NOTHING if result is None else result)
        known = name in self.functions or is_type_name(name)
        if callee.kind == "name" and not (known or machine.find(callee.word)):
            machine.at = node.at
            raise unknown_function(name, frozenset(self.functions))
        target, call = self.value(callee), self._arguments(name, node, None)
        if isinstance(target, Function):
            return temporary(self.call_function(target, call))
        if isinstance(target, Tensor):
            call.expect("index")
            return TensorElement(target, call.integer(0, UINT32, "index"))
        if not isinstance(target, DType | CType):
            raise call.refuse(f"is {type_of(target)}, which cannot be called", "check the name")
        items = [call.value(index) for index in range(len(call))]
        machine.at = node.at
        if len(items) == 1 and not _is_struct(target):
            return temporary(cast(machine, items[0], target))
        return temporary(construct(machine, target, items, name))

    def _call_vector_function(self, call: Call) -> Value:
        if len(call.templates) != 1 or not isinstance(function := call.templates[0], Function):
            raise call.refuse(
                "needs one of the program's functions", f"write {call.name}<Function<T>>(...)"
            )
        call.machine.reach_device(call.at, 1)
        call.device.reg.require(call.name)
        return self.call_function(function, replace(call, name=function.definitions[0].word))

    def _method_call(self, node: SyntaxNode, variable: str) -> Value:
        method = node.parts[0]
        owner, template_arguments = method.parts
        if method.word in POOL_METHODS:
            pools = [owner]
            if method.word == "InitBuffer":
                pools += node.parts[1].parts[:1]
            for pool in pools:
                if pool.kind == "name":
                    self._assume_member(pool, CType("TQue"), SnippetPool(pool.word))
        place = self.place(owner)
        call = self._arguments(method.word, node, template_arguments)
        self.machine.reach_device(node.at, 1)
        result = call_method(place, call, variable)
        return NOTHING if result is None else result

    def _assume_member(self, name: SyntaxNode, type_: Type, value: Value | None) -> None:
        """A pasted body uses queues and tensors that its class declares."""
        if self.machine.find(name.word) is None:
            word = name.word.removeprefix("this->")
            self.machine.supplied[word] = Cell(word, type_, value)

    def _arguments(
        self, name: str, node: SyntaxNode, template_arguments: SyntaxNode | None
    ) -> Call:
        templates = [*map(self.value, template_arguments.parts)] if template_arguments else []
        arguments = node.parts[1].parts
        places = [*map(self.place, arguments)]
        self.machine.at = node.at
        offsets = [argument.at for argument in arguments]
        return Call(self.machine, name, node.at, templates, places, offsets)


def _is_struct(target: Type) -> bool:
    return isinstance(target, CType) and target.name in STRUCTS
