"""The seven products, as data."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum

from ascend_opcheck.errors import OpcheckError, quote, suggest

BLOCK_BYTES = 32
REPEAT_BYTES = 256
MAX_REPEATS = 255
_KIB = 1024


class Arch(Enum):
    """The vendor's architecture numbers, which decide behaviour."""

    V3510 = "3510"
    V2201 = "2201"
    V3002 = "3002"
    V2002 = "2002"
    V1001 = "1001"
    VECTOR_CORE = "2002 Vector Core"


SATURATING_ARCHS = (Arch.V3002, Arch.V2002, Arch.V1001)
"""They have no saturation switch, and half results always saturate."""
# The vendor's samples use 64 and 48, but its library allows for chips of 72 and 50.
_USUAL_CORES = {Arch.V3510: 64, Arch.V2201: 48}
_MOST_CORES = {
    Arch.V3510: 72,
    Arch.V2201: 50,
    Arch.V3002: 8,
    Arch.V2002: 8,
    Arch.VECTOR_CORE: 8,
    Arch.V1001: 32,
}


@dataclass(frozen=True)
class Product:
    name: str
    title: str
    arch: Arch
    buffer_bytes: int
    scratch_bytes: int
    """The top of the buffer that some APIs use for themselves."""
    soc_names: str
    """A pattern of the chip and build names that mean this product.

    `vir01` and its kind name a share of one chip. `-vec` and `-cube` name the two halves of a core,
    which are compiled apart; only Atlas inference has a Vector Core that is a product of its own.
    """

    def __str__(self) -> str:
        return self.name

    @property
    def most_cores(self) -> int:
        """The vector cores of its largest chip, so that no launch that can work is refused."""
        return _MOST_CORES[self.arch]

    @property
    def usual_cores(self) -> int:
        """The vector cores that host code is told of when it asks."""
        return _USUAL_CORES.get(self.arch, self.most_cores)

    @property
    def usable_bytes(self) -> int:
        return self.buffer_bytes - self.scratch_bytes


PRODUCTS = (
    Product(
        "atlas-350",
        "Atlas 350 Accelerator Card",
        Arch.V3510,
        248 * _KIB,
        0,
        r"ascend950((pr|dt)(_\w+)?)?|ascend350(_\w+)?|dav-3510|dav-c310(-vec|-cube)?",
    ),
    Product(
        "atlas-a3",
        "Atlas A3 training and inference",
        Arch.V2201,
        192 * _KIB,
        8 * _KIB,
        r"ascend910_93(\d\d)?",
    ),
    Product(
        "atlas-a2",
        "Atlas A2 training and inference",
        Arch.V2201,
        192 * _KIB,
        8 * _KIB,
        r"ascend910b([1-4]|2c|4-1)?|dav-2201|dav-c220(-vec|-cube)?",
    ),
    Product(
        "atlas-200i-a2",
        "Atlas 200I/500 A2 inference",
        Arch.V3002,
        248 * _KIB,
        0,
        r"ascend310b[1-4]?|dav-(3002|m300)",
    ),
    Product(
        "atlas-inference",
        "Atlas inference, AI Core",
        Arch.V2002,
        256 * _KIB,
        8 * _KIB,
        r"ascend310p([1-57](vir0[1248])?)?|dav-(2002|m200)",
    ),
    Product(
        "atlas-inference-vector",
        "Atlas inference, Vector Core",
        Arch.VECTOR_CORE,
        256 * _KIB,
        8 * _KIB,
        r"dav-m200-vec",
    ),
    Product(
        "atlas-training",
        "Atlas training",
        Arch.V1001,
        256 * _KIB,
        8 * _KIB,
        r"ascend910a?|(ascend)?910(proa|prob|premiuma)|dav-(1001|c100)",
    ),
)
DEFAULT_PRODUCT = PRODUCTS[0]


def product_named(name: str) -> Product:
    folded = name.strip().lower()
    for product in PRODUCTS:
        if folded == product.name or re.fullmatch(product.soc_names, folded):
            return product
    raise OpcheckError(f"unknown product {quote(name)}", suggest(name, map(str, PRODUCTS)))
