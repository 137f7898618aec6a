"""The build marks `a.SetValue(i, b.GetValue(j))` in the text. That must change no legal program."""

import pytest

pytestmark = pytest.mark.slow

SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;
%s
extern "C" __global__ __aicore__ void seven(GM_ADDR y)
{
    LocalTensor<int32_t> a(TPosition::VECCALC, 0, 8), b(TPosition::VECCALC, 32, 8);
    b.SetValue(0, 7);
    %s
    *(__gm__ int32_t*)y = a.GetValue(0);
}
"""
HOLDER = "struct Holder { LocalTensor<int32_t> held; };"


def test_the_kernels_own_class_may_be_used_in_a_constant(run_source):
    declarations = """
    struct Cell {
        int value;
        constexpr int GetValue(int) const { return value; }
        constexpr void SetValue(int, int given) { value = given; }
    };
    constexpr int Copied(Cell b) { Cell a{0}; a.SetValue(0, b.GetValue(0)); return a.value; }
    constexpr int SEVEN = Copied({7});"""
    outcome = run_source(SOURCE % (declarations, "a.SetValue(0, SEVEN);"))
    assert "1 passed" in outcome.out, outcome.err


@pytest.mark.parametrize("name", ["目标", "to$1"])
def test_a_name_need_not_be_of_plain_letters(run_source, name):
    # Element 1 was never written, so this passes only as a move.
    moves = f"{name}.SetValue(0, b.GetValue(0)); a.SetValue(1, {name}.GetValue(1));"
    outcome = run_source(SOURCE % ("", f"auto {name} = a; {moves}"))
    assert "1 passed" in outcome.out, outcome.err


def test_a_long_comment_may_part_a_member_from_its_owner(run_source):
    # The preprocessor puts a line marker in place of so many lines.
    comment = "// A remark.\n" * 10
    statements = f"Holder all[] = {{{{a}}}}; all[0].\n{comment}held.SetValue(0, b.GetValue(0));"
    outcome = run_source(SOURCE % (HOLDER, statements))
    assert "1 passed" in outcome.out, outcome.err


def test_the_destination_is_evaluated_once(run_source):
    cursor = "struct Cursor { Holder* at; Holder* operator->() { return at++; } };"
    statements = (
        "Holder all[] = {{a}, {b}}; Cursor next{all}; next->held.SetValue(0, b.GetValue(0));"
    )
    outcome = run_source(SOURCE % (HOLDER + cursor, f"{statements} assert(next.at == all + 1);"))
    assert "1 passed" in outcome.out, outcome.out + outcome.err


@pytest.mark.parametrize(
    ("statement", "report"),
    [
        ("a.SetValue(0,\n b.GetValue(8));", "k.cpp:9: [out-of-bounds] core 0: GetValue"),
        ("a.SetValue(0,\n b.GetValue(1));", "k.cpp:9: [uninitialized-read] core 0: GetValue"),
        ("a.SetValue(8,\n b.GetValue(0));", "k.cpp:8: [out-of-bounds] core 0: SetValue"),
    ],
)
def test_each_half_of_a_move_is_reported_at_its_own_line(run_source, statement, report):
    assert report in run_source(SOURCE % ("", statement)).out
