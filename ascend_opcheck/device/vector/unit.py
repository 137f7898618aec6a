"""The state that all vector calls share, and the checks that a compiler would make of them."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.memory.access import Access, Operation, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_bounds, check_placement
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Memory, Tensor, TensorOrScalar
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.control import Control
from ascend_opcheck.device.vector.executor import execute
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.masks import Extent, MaskUnit, Strided
from ascend_opcheck.device.vector.ports import Feed, Port
from ascend_opcheck.device.vector.special_registers import SpecialRegisters
from ascend_opcheck.device.vector.support import TypeSupport
from ascend_opcheck.numerics.dtypes import BOOL, INT8, UINT8, Bits, DType
from ascend_opcheck.numerics.modes import Mode


class VectorUnit:
    def __init__(self, chip: Chip, buffer: Memory, door: Door) -> None:
        self.product = chip.product
        self.assume = chip.assume
        self.journal = chip.journal
        self.buffer = buffer
        self.door = door
        self.masks = MaskUnit(chip.product, chip.assume, chip.journal)
        self.control = Control(chip.product, chip.assume)
        self.special = SpecialRegisters()
        self._checked: dict[tuple[object, ...], TypeSupport] = {}

    def check_types(
        self,
        instruction: Instruction,
        result: DType,
        sources: Sequence[TensorOrScalar],
        mode: Mode | None,
    ) -> TypeSupport:
        """The operands' kinds and types. A loop repeats the same few, so answers are kept."""
        key = (instruction, result, mode, *[(type(source), source.dtype) for source in sources])
        if key not in self._checked:
            self._checked[key] = self._check_types(instruction, result, sources, mode)
        return self._checked[key]

    def check_form(
        self,
        instruction: Instruction,
        result: DType,
        sources: Sequence[TensorOrScalar],
        extent: Extent,
        mode: Mode | None = None,
    ) -> None:
        """As `check_types`, for an API that has both forms, but not for every type."""
        support = self.check_types(instruction, result, sources, mode)
        if isinstance(extent, Strided) and (
            support.first_n_only or Trait.FIRST_N_ONLY in instruction
        ):
            raise Unsupported(
                Rule.UNSUPPORTED_DTYPE,
                f"{instruction.name} has only the first-n form for {sources[0].dtype}",
                "pass a count",
            )

    def _check_types(
        self,
        instruction: Instruction,
        result: DType,
        sources: Sequence[TensorOrScalar],
        mode: Mode | None,
    ) -> TypeSupport:
        api = instruction.name
        values = sources[:-1] if Trait.SELECTS in instruction else sources
        shape = "".join("T" if isinstance(value, Tensor) else "S" for value in values)
        if shape not in instruction.sources:
            wanted = " or ".join(map(_shape_text, instruction.sources))
            raise DeviceError(
                Rule.UNSUPPORTED_DTYPE,
                f"{api} does not take {_shape_text(shape)}",
                f"pass {wanted}",
            )
        dtype = values[0].dtype
        if Trait.SIGNED_BYTES_TOO in instruction and result is INT8:
            result = UINT8
        if any(value.dtype is not dtype for value in values):
            types = " and ".join(str(value.dtype) for value in values)
            raise DeviceError(
                Rule.UNSUPPORTED_DTYPE, f"{api}: the sources are {types}", "give them one type"
            )
        if Trait.SELECTS in instruction:
            _check_condition(instruction, sources[-1])
        if (
            result is not dtype
            and instruction.keeps_type
            and self.product.arch in instruction.support
        ):
            raise DeviceError(
                Rule.UNSUPPORTED_DTYPE,
                f"{api}: the source is {dtype}, but the destination is {result}",
                "give them one type",
            )
        support = instruction.check(self.product, dtype, result, mode)
        if self.product.arch not in instruction.sources[shape]:
            raise Unsupported(
                Rule.UNSUPPORTED_PRODUCT,
                f"{api} on {self.product} does not take {_shape_text(shape)}",
                "pass the tensor first and the scalar second",
            )
        return support

    def context(
        self,
        instruction: Instruction,
        dtype: DType,
        result: DType,
        mode: Mode | None = None,
        algorithm: str = "INTRINSIC",
        round_shift: bool = False,
    ) -> LaneContext:
        saturate = result in instruction.saturates and self.control.saturates(result)
        return LaneContext(
            dtype,
            result,
            self.product.arch,
            self.assume,
            mode,
            saturate,
            self.control.wraps_casts,
            algorithm,
            round_shift,
        )

    def check_access(self, api: str, access: Access, alignment: int = BLOCK_BYTES) -> None:
        """Check an operand's place and bounds before the call is declared."""
        check_placement(api, access.tensor, alignment)
        check_bounds(Operation(api, Pipe.V, [access], self.journal.location), self.journal)

    def read_ahead(self, api: str, access: Access) -> tuple[Bits, Undefined | None]:
        """Read an operand that decides what else the call touches. Pass its access to `run` too."""
        self.check_access(api, access)
        return self.door.read(api, access)

    def run(
        self,
        instruction: Instruction,
        context: LaneContext,
        lanes: Lanes,
        dst: Port,
        sources: Sequence[Feed],
        *,
        zeroing: bool = False,
        register: Memory | None = None,
        scratch: Tensor | None = None,
        read_ahead: Access | None = None,
    ) -> None:
        execute(
            self.door,
            instruction,
            context,
            lanes,
            dst,
            sources,
            zeroing=zeroing,
            register=register,
            scratch=scratch,
            read_ahead=read_ahead,
        )


def _shape_text(shape: str) -> str:
    return "(" + ", ".join("tensor" if kind == "T" else "scalar" for kind in shape) + ")"


def _check_condition(instruction: Instruction, condition: TensorOrScalar) -> None:
    packed = Trait.PACKED_SELECTION in instruction
    fits = condition.dtype.kind == "unsigned" if packed else condition.dtype is BOOL
    if not (fits and isinstance(condition, Tensor)):
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{instruction.name} cannot select by {condition.dtype}",
            f"pass a tensor of {'uint8, uint16, uint32 or uint64' if packed else 'bool'}",
        )
