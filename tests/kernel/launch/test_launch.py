"""`opcheck launch`: a sample's own main(), its ACL calls and its exit code."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
SAMPLE = HERE / "sample.cpp"


@pytest.fixture
def launch(opcheck):
    def run(variant, *flags):
        return opcheck("launch", SAMPLE, "--product", "atlas-a2", *flags, "--", variant)

    return run


def place_of(text):
    lines = SAMPLE.read_text(encoding="utf-8").splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return f"sample.cpp:{number}"


def test_a_right_sample_keeps_stdout_to_itself(launch):
    outcome = launch("", "--strict")
    assert (outcome.code, outcome.out) == (0, "y[1] = 2.000, y[63] = 126.000\n")
    assert "on the model of atlas-a2 and not on an NPU" in outcome.err
    assert "1 launch broke no rule; no value was judged" in outcome.err


def test_one_launch_precedes_the_next(launch):
    outcome = launch("two launches", "--strict")
    assert (outcome.code, outcome.out) == (0, "y[1] = 4.000, y[63] = 252.000\n")
    assert "2 launches" in outcome.err


def test_the_sample_has_our_stdin_its_arguments_and_its_exit_code(tmp_path):
    command = [sys.executable, "-m", "ascend_opcheck", "launch", SAMPLE, "--product", "atlas-a2"]
    done = subprocess.run(
        [*command, "--", "echo", "--strict", "a b; $c"],
        input="typed\n",
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (7, "--strict|a b; $c|typed\n")
    assert "no kernel was launched; the sample exited with code 7" in done.stderr


def test_a_race_stops_the_sample_and_quotes_both_lines(launch):
    outcome = launch("no flag")
    assert (outcome.code, outcome.out) == (1, "")
    assert f"{place_of('Muls(')}: [race] core 0:" in outcome.err
    assert "| DataCopy(tile, xGm" in outcome.err
    assert "| Muls(tile, tile" in outcome.err


@pytest.mark.parametrize(
    ("variant", "line", "message"),
    [
        ("small output", "DataCopy(yGm", "bytes 128 to 255 of yDevice, which has 128"),
        ("long copy", "aclrtMemcpy(xDevice", "writes bytes 0 to 511 of xDevice, which has 256"),
        ("freed", "DataCopy(tile", "memory that was freed"),
    ],
)
def test_device_memory_keeps_its_bounds(launch, variant, line, message):
    outcome = launch(variant)
    assert outcome.code == 1
    assert f"{place_of(line)}: [out-of-bounds]" in outcome.err
    assert message in outcome.err


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("dropped tail", "32 of the 256 bytes that the host copies from yDevice, from byte 224"),
        ("unwritten source", "from byte 96, have no defined value: Muls reads 32 bytes"),
    ],
)
def test_undefined_bytes_that_reach_the_host_are_a_warning(launch, variant, message):
    outcome = launch(variant)
    assert outcome.code == 0
    assert f"{place_of('aclrtMemcpy(host')}: [undefined-output]" in outcome.err
    assert message in outcome.err
    assert launch(variant, "--strict").code == 1


def test_a_copy_that_does_not_wait_for_the_kernel(launch):
    assert f"{place_of('aclrtMemcpy(host')}: [stream-not-waited-for]" in launch("no wait").err
    outcome = launch("copy on stream", "--strict")
    assert (outcome.code, outcome.out) == (0, "y[1] = 2.000, y[63] = 126.000\n")


def test_bytes_that_the_host_set_are_defined(launch):
    outcome = launch("cleared", "--strict")
    assert (outcome.code, outcome.out) == (0, "y[1] = 2.000, y[63] = 3.004\n")


def test_a_large_copy_arrives_whole(launch):
    assert launch("much", "--strict").code == 0


@pytest.mark.parametrize(
    ("variant", "code", "message"),
    [("small destMax", 3, "count is more than destMax"), ("freed twice", 0, "freed before")],
)
def test_a_refused_call_returns_an_error_and_warns(launch, variant, code, message):
    outcome = launch(variant)
    assert outcome.code == code
    assert "[acl-call-failed]" in outcome.err
    assert message in outcome.err


def test_the_host_cannot_read_through_a_device_pointer(launch):
    outcome = launch("peek")
    assert outcome.code == 2
    assert f"{place_of('xDevice[0]')}: [not-modelled]" in outcome.err


def test_timeout(launch):
    outcome = launch("endless", "--timeout", "0.1")
    assert outcome.code == 1
    assert "[kernel-timeout]" in outcome.err


def test_a_signal_gives_the_exit_code_of_a_shell(launch):
    outcome = launch("killed")
    assert outcome.code == 128 + 15
    assert "the sample was killed by signal 15" in outcome.err


def test_trace(launch):
    assert f"{place_of('Muls(')}  Muls on V" in launch("", "--trace").err


def test_aclrt_launch_kernel_with_a_kernel_in_another_file(opcheck):
    sources = [HERE / "stub_host.cpp", HERE / "stub_kernel.cpp"]
    command = ["launch", *sources, "-I", HERE / "include", "-DOFFSET=100"]
    outcome = opcheck(*command)
    assert (outcome.code, outcome.out) == (0, "107\n")
    outcome = opcheck(*command, "--", "too few")
    assert outcome.code == 2
    assert "the kernel has 4 parameters, but ACLRT_LAUNCH_KERNEL passes 1" in outcome.err


def test_the_host_can_use_the_tiling_classes_and_ask_about_the_chip(opcheck):
    outcome = opcheck("launch", HERE / "tiling_on_host.cpp", "--product", "atlas-a2")
    assert (outcome.code, outcome.out) == (0, "[AIV Block 0/1] 48 cores, 4800 bytes\n")


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("void f() {}", [], "there is no main()"),
        ("int main() {}", ["-I", "nowhere"], "nowhere: -I names this, but it is not a folder"),
        ("int main() {}", ["--timeout", "-1"], "--timeout is -1"),
        ('#include "tiling.h"\nint main() {}', [], "-I FOLDER"),
        ("int main() { aclrtMemcpy2d(); }", [], "a.cpp:1: [not-modelled] aclrtMemcpy2d is not"),
        ("void f(aclmdlRI graph) {}\nint main() {}", [], "[not-modelled] aclmdlRI is not"),
        ("int main() { return ACL_FORMAT_ND; }", [], "[not-modelled] ACL_FORMAT_ND is not"),
        ('#include "acl/acl_mdl.h"\nint main() {}', [], "the header acl/acl_mdl.h is not modelled"),
        ('#include "tikicpulib.h"\nint main() {}', [], "leave ASCENDC_CPU_DEBUG undefined"),
        ('#include "aclrtlaunch_k.h"\nint main() {}', [], "no file defines the kernel k"),
        ("__global__ __cube__ void k() {}\nint main() {}", [], "k, which uses the Cube unit"),
    ],
)
def test_bad_input(opcheck, case_file, source, flags, message):
    outcome = opcheck("launch", case_file(source, "a.cpp"), *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_vector_function_that_is_called_directly_needs_its_barrier_too(opcheck):
    command = ("launch", HERE / "direct_vector_function.cpp", "--strict")
    assert opcheck(*command, "--", "wait").code == 0
    outcome = opcheck(*command)
    assert outcome.code == 1
    assert "[race]" in outcome.err
    assert "Reg::LocalMemBar" in outcome.err


def test_an_assumption_can_be_changed(opcheck, tmp_path):
    source = tmp_path / "clock.cpp"
    source.write_text(
        '#include "acl/acl.h"\n'
        '__global__ __vector__ void f() { printf("%d", AscendC::GetSystemCycle()); }\n'
        "int main() { f<<<1, nullptr, nullptr>>>(); }\n"
    )
    assert opcheck("launch", source).out.endswith(" 1")
    assert opcheck("launch", source, "--assume", "system_cycle=zero").out.endswith(" 0")
    outcome = opcheck("launch", source, "--assume", "system_cycle")
    assert outcome.code == 2
    assert "count, zero" in outcome.err
