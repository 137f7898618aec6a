"""PhiloxRandom."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, StructType, overloads
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector.high_level.philox import check_rows, philox_random

_START = (
    "<uint16_t Rounds = 7, typename T>(LocalTensor<T> dstLocal, uint32_t philoxKey[], "
    "uint32_t philoxCounter[]"
)


def _philox_random(core: Core, args: Arguments) -> None:
    if params := args.get("params"):
        check_rows(params.row, params.column, params.stride)
        shape, stride = (params.row, params.column), params.stride
    else:
        shape, stride = (1, args.count), 0
    philox_random(
        core, args.dstLocal, args.philoxKey, args.philoxCounter, args.Rounds, shape, stride
    )


DECLARATIONS: list[Declaration] = [
    StructType("PhiloxRandomParams", "uint32_t stride = 0, uint32_t row = 0, uint32_t column = 0"),
    *overloads(
        "PhiloxRandom",
        _philox_random,
        f"{_START}, uint16_t count)",
        f"{_START}, PhiloxRandomParams params)",
    ),
]
