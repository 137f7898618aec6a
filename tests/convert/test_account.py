"""What a user is told around a conversion."""

from pathlib import Path

import pytest

HEADER = "op_name,input_shapes,input_dtypes,output_dtypes\n"


def table(*rows):
    lines = (f'{op},"((8,),)",{dtype},{dtype}\n' for op, dtype in rows)
    Path("t.csv").write_text(HEADER + "".join(lines))
    return "t.csv"


def test_lost_cases_are_listed_in_the_order_of_the_file(convert):
    # Line 2 is lost as it is loaded, and line 3 before that, as it is read.
    err = convert(table(("sqrt", "int8"), ("sqrt", "complex64"), ("sqrt", "float16"))).err
    assert err.index("- line 2: Sqrt on atlas-350 does not take int8") < err.index("- line 3: ")


def test_the_heading_names_the_plugin_that_a_run_needs(opcheck):
    assert "`opcheck run FILE`" in opcheck("new", table(("sqrt", "float16"))).out
    path = table(("frobnicate", "float16"))
    Path("ops.py").write_text(opcheck("new", path, "--plugin-starter").out)
    assert "`opcheck run FILE --plugin PLUGIN`" in opcheck("new", path, "--plugin", "ops.py").out


@pytest.mark.parametrize(
    ("name", "text", "is_foreign"),
    [
        ("a.csv", HEADER, True),
        ("a.json", '[{"op": "Abs", "input_desc": []}]', True),
        ("a.json", '{"op": "Abs", "cuont": 8}', False),
    ],
)
def test_running_another_tools_file_points_to_the_conversion(opcheck, name, text, is_foreign):
    Path(name).write_text(text)
    outcome = opcheck("run", name)
    assert outcome.code == 2
    assert ("convert it" in outcome.err) is is_foreign
    assert ("cuont" in outcome.err) is not is_foreign
