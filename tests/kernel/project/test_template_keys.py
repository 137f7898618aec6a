"""Unpacking a key. Each expected one is worked out by hand, lowest bits first."""

import pytest

from ascend_opcheck.device.rules import DeviceError, NotModelled
from ascend_opcheck.kernel.building.notes import note, without_notes
from ascend_opcheck.kernel.project.template_keys import instance_for

pytestmark = pytest.mark.slow

PARAMETERS = note(
    "parameters",
    "ASCENDC_TPL_DATATYPE_DECL(T, 0, 27, ASCENDC_TPL_INPUT(0)),\n"
    "ASCENDC_TPL_UINT_DECL(TILE, 4, 2, 1, 3, 5, 64, (128U)), ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1),",
)
SELECTIONS = note(
    "selections",
    "ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, 27), ASCENDC_TPL_UINT_SEL(TILE, 1, 4, 128),"
    " ASCENDC_TPL_BOOL_SEL(SPLIT, false, true), ASCENDC_TPL_TILING_STRUCT_SEL(ns::Wide)),"
    "ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(7), ASCENDC_TPL_DATATYPE_SEL(T, 0),"
    " ASCENDC_TPL_UINT_SEL(TILE, 0, 1, 3, 5), ASCENDC_TPL_BOOL_SEL(SPLIT, 0))",
)


def test_an_integer_is_packed_as_its_position():
    instance = instance_for(0x1_4_1B, PARAMETERS + SELECTIONS)
    assert instance.arguments == {"T": "bfloat16_t", "TILE": "128", "SPLIT": "1"}
    assert instance.struct == "ns::Wide"


@pytest.mark.parametrize("key", [0x0_3_1B, 0x0_5_1B, 0x2_4_1B, 0x0_1_01])
def test_a_key_that_is_not_selected_has_no_kernel(key):
    with pytest.raises(DeviceError, match="not among those of ASCENDC_TPL_SEL"):
        instance_for(key, PARAMETERS + SELECTIONS)


def test_a_selection_for_the_cube_unit_is_not_modelled():
    with pytest.raises(NotModelled, match="Cube unit"):
        instance_for(0x0_2_00, PARAMETERS + SELECTIONS)


def test_a_registration_holds_above_its_line_and_lines_keep_their_numbers():
    keyed = note("keyed_struct", '3UL "TILING_KEY_VAR > 2" Large')
    text = (
        f"__opcheck_tiling_struct__ data;\n{note('default_struct', 'Small')};\n{PARAMETERS}{keyed}"
    )
    assert without_notes(text) == "::std::conditional_t<bool(3UL > 2), Large, Small> data;\n;\n\n"
