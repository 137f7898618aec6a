"""Which types and modes an API has on each architecture."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.device.products import PRODUCTS, Arch, Product
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.numerics.dtypes import DType, dtype_named
from ascend_opcheck.numerics.modes import Mode


@dataclass(frozen=True)
class TypeSupport:
    """What one source and result type may do."""

    modes: tuple[Mode, ...] = ()
    first_n_only: bool = False


Row: TypeAlias = dict[tuple[DType, DType], TypeSupport]
"""One architecture's entries, by source and result type."""
SupportTable: TypeAlias = Mapping[Arch, Row]


def row(sources: str, results: str = "same", modes: Iterable[Mode] = ()) -> Row:
    """Each source type with each result type. A `*` marks a type that has the first-n form only."""
    entries: Row = {}
    ordered = tuple(sorted(modes, key=lambda mode: mode.value))
    for word in sources.split():
        source = dtype_named(word.rstrip("*"))
        for name in results.split():
            result = source if name == "same" else dtype_named(name)
            entries[source, result] = TypeSupport(ordered, first_n_only=word.endswith("*"))
    return entries


def on(entries: Row, *archs: Arch) -> dict[Arch, Row]:
    """A table in which these architectures share one row."""
    return dict.fromkeys(archs, entries)


def require_arch(api: str, product: Product, archs: Collection[Arch]) -> None:
    if product.arch not in archs:
        having = ", ".join(other.name for other in PRODUCTS if other.arch in archs)
        raise Unsupported(Rule.UNSUPPORTED_PRODUCT, f"{product} has no {api}", f"use {having}")


def find_support(
    api: str,
    support: SupportTable,
    product: Product,
    source: DType,
    result: DType,
    mode: Mode | None,
) -> TypeSupport:
    """The table's entry, or the refusal that names what the product lacks."""
    entries = support.get(product.arch)
    if not entries:
        having = ", ".join(other.name for other in PRODUCTS if other.arch in support)
        raise Unsupported(Rule.UNSUPPORTED_PRODUCT, f"{product} has no {api}", f"use {having}")
    entry = entries.get((source, result))
    if entry is None:
        raise _unsupported_types(api, entries, product, source, result)
    if entry.modes and mode not in entry.modes:
        types = str(source) if source is result else f"{source} to {result}"
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"{api} on {product} has no mode {mode} for {types}",
            f"use {', '.join(map(str, entry.modes))}",
        )
    return entry


def _unsupported_types(
    api: str, entries: Row, product: Product, source: DType, result: DType
) -> Unsupported:
    """Blame the result type if the source type has any entry, and otherwise the source type."""
    results = [str(to) for origin, to in entries if origin is source]
    if results:
        return Unsupported(
            Rule.UNSUPPORTED_DTYPE,
            f"{api} on {product} does not take {source} to {result}",
            f"use a result type of {', '.join(results)}",
        )
    sources = dict.fromkeys(str(origin) for origin, _ in entries)
    return Unsupported(
        Rule.UNSUPPORTED_DTYPE,
        f"{api} on {product} does not take {source}",
        f"use {', '.join(sources)}",
    )
