"""What an instruction states: its lane arithmetic and its tables. The executor does the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, Flag, auto
from functools import cached_property

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.products import Arch, Product
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.control import check_switch
from ascend_opcheck.device.vector.support import SupportTable, TypeSupport, find_support
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.modes import Mode, RoundMode

EVERYWHERE = frozenset(Arch)
ONLY_3510 = frozenset({Arch.V3510})


class Overlap(Enum):
    """How a source may share bytes with the destination."""

    NEVER = auto()
    BY_REPEAT = auto()
    """Within a repeat the two coincide or are disjoint, and no repeat reads an earlier result."""
    ACCUMULATES = auto()
    """As BY_REPEAT, but the destination may feed the next repeat's src1."""
    IN_ORDER = auto()
    """A repeat reads all that it needs before it writes, and no repeat reads an earlier result."""
    CAST = auto()
    ANY = auto()
    """The call reads all that it needs before it writes."""


class Trait(Flag):
    NONE = 0
    FIRST_N_ONLY = auto()
    TAKES_SCRATCH = auto()
    """Has an overload with sharedTmpBuffer."""
    MOVES_BITS = auto()
    """Results are never saturated, and NaN payloads survive."""
    SELECTS = auto()
    """The last source chooses between the first two."""
    PACKED_SELECTION = auto()
    """The last source holds one bit per lane."""
    PACKED_RESULT = auto()
    SIGNED_BYTES_TOO = auto()
    """The packed result may be declared int8 as well as uint8."""
    BIT_BY_BIT = auto()
    """Each bit of the result depends only on the same bit of the sources."""
    CANCELS = auto()
    """An integer with itself gives 0, whatever its value."""
    READS_DESTINATION = auto()
    """The destination's old value is one more operand, after the sources."""
    SPOILS_SCRATCH = auto()
    """It leaves sharedTmpBuffer undefined."""
    FIRST_N_MASK_FLAG = auto()
    """The first-n form has the isSetMask flag too."""
    IGNORES_MASK_FLAG = auto()
    ALWAYS_CLAMPS = auto()
    """Integer results are clamped without the saturation switch."""


@dataclass(frozen=True)
class LaneContext:
    """Everything but the operands that a lane's result may depend on."""

    dtype: DType
    result: DType
    arch: Arch
    assume: Assumptions
    mode: Mode | None = None
    saturate: bool = False
    wrap_casts: bool = False
    algorithm: str = "INTRINSIC"
    round_shift: bool = False

    @property
    def round_mode(self) -> RoundMode:
        assert isinstance(self.mode, RoundMode)
        return self.mode


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    compute: Callable[..., Bits]
    """`(context, *sources)`: flat bit patterns of the enabled lanes in, the same out."""
    support: SupportTable
    sources: Mapping[str, frozenset[Arch]] = field(default_factory=lambda: {"T": EVERYWHERE})
    """The value operands, T for a tensor and S for a scalar, and where each shape exists."""
    traits: Trait = Trait.NONE
    saturates: tuple[DType, ...] = ()
    """The result types that the saturation switch governs."""
    saturation_assumption: str | None = None
    overlap: Overlap = Overlap.BY_REPEAT

    def __contains__(self, trait: Trait) -> bool:
        return trait._value_ & self.traits._value_ == trait._value_  # Flag's own test is slow.

    @cached_property
    def keeps_type(self) -> bool:
        return all(source is result for row in self.support.values() for source, result in row)

    def check(
        self, product: Product, source: DType, result: DType, mode: Mode | None
    ) -> TypeSupport:
        return find_support(self.name, self.support, product, source, result, mode)

    def check_saturation(self, product: Product, result: DType) -> None:
        """Refuse a request to saturate where the switch would do nothing."""
        check_switch(product, integers=not result.is_float and Trait.ALWAYS_CLAMPS not in self)
        if result not in self.saturates:
            governed = ", ".join(map(str, self.saturates))
            raise Unsupported(
                Rule.UNSUPPORTED_MODE,
                f"{self.name} never saturates {result}",
                "set saturation: false" + (f", or use {governed}" if governed else ""),
            )
