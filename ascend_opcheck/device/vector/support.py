"""Which types and modes an API has on each architecture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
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
SupportTable: TypeAlias = Mapping[Arch, Row]


def row(sources: str, results: str = "same", modes: Iterable[Mode] = ()) -> Row:
    """Each source type with each result type. A `*` marks a type that has the first-n form only."""
    cells: Row = {}
    ordered = tuple(sorted(modes, key=lambda mode: mode.value))
    for word in sources.split():
        source = dtype_named(word.rstrip("*"))
        for name in results.split():
            result = source if name == "same" else dtype_named(name)
            cells[source, result] = TypeSupport(ordered, word.endswith("*"))
    return cells


def on(cells: Row, *archs: Arch) -> dict[Arch, Row]:
    return dict.fromkeys(archs, cells)


def find_support(
    api: str,
    support: SupportTable,
    product: Product,
    source: DType,
    result: DType,
    mode: Mode | None,
) -> TypeSupport:
    """The table's entry, or the refusal that names what the product lacks."""
    cells = support.get(product.arch)
    if not cells:
        having = ", ".join(other.name for other in PRODUCTS if other.arch in support)
        raise Unsupported(Rule.UNSUPPORTED_PRODUCT, f"{product} has no {api}", f"use {having}")
    cell = cells.get((source, result))
    if cell is None:
        results = [str(to) for origin, to in cells if origin is source]
        sources = dict.fromkeys(str(origin) for origin, _ in cells)
        raise Unsupported(
            Rule.UNSUPPORTED_DTYPE,
            f"{api} on {product} does not take {source}" + (f" to {result}" if results else ""),
            f"use a result type of {', '.join(results)}"
            if results
            else f"use {', '.join(sources)}",
        )
    if cell.modes and mode not in cell.modes:
        types = str(source) if source is result else f"{source} to {result}"
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"{api} on {product} has no mode {mode} for {types}",
            f"use {', '.join(map(str, cell.modes))}",
        )
    return cell
