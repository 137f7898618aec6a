"""Atlas A2 and A3 compute And and Or of 32-bit integers on 16-bit lanes."""

import pytest

AS_INT16 = (
    "And(dst.ReinterpretCast<int16_t>(), src0.ReinterpretCast<int16_t>(), "
    "src1.ReinterpretCast<int16_t>(), count * sizeof(T) / 2);"
)


@pytest.mark.parametrize(
    ("axes", "ids"),
    [
        ("product: atlas-a2, dtype: int32", ["atlas-a2-int32"]),
        ("product: atlas-a2, dtype: all", ["atlas-a2-int16", "atlas-a2-uint16"]),
        ("product: all, dtype: int32", ["atlas-350-int32"]),
    ],
)
def test_a_program_gets_int32_only_by_naming_it_and_the_product(axes, ids, opcheck, case_file):
    path = case_file(f"{{op: And, {axes}, count: 128, program: '{AS_INT16}'}}")
    cases = opcheck("run", path, "--jobs", 1, "--format", "json").json["cases"]
    assert {case["id"]: case["status"] for case in cases} == {
        f"and-{name}-n128": "passed" for name in ids
    }
