"""`opcheck list --calls`: every call that a program or a kernel may make."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.declarations import Overload, Use
from ascend_opcheck.snippet.calls.dispatch import VECTOR_FUNCTION_CALLS
from ascend_opcheck.snippet.calls.language import LANGUAGE_CALLS


@dataclass(frozen=True)
class KnownCall:
    name: str
    family: str
    needs_kernel: bool = False
    """Whether it needs global memory or several cores, which a `program` lacks."""
    prototypes: tuple[str, ...] = ()


def known_calls() -> list[KnownCall]:
    families = {
        declaration.name.removeprefix("::"): family.__name__.rpartition(".")[2].replace("_", " ")
        for family in reversed(table.FAMILIES)
        for declaration in family.DECLARATIONS
        if isinstance(declaration, Overload)
    }
    calls = [
        KnownCall(
            name,
            families[name],
            all(each.use is Use.KERNELS for each in overloads),
            tuple(dict.fromkeys(map(_as_called, overloads))),
        )
        for name, overloads in table.FUNCTIONS.items()
    ]
    others = [name for name in (*LANGUAGE_CALLS, *VECTOR_FUNCTION_CALLS) if name not in families]
    return calls + [KnownCall(name, "language") for name in others]


def calls_named(name: str) -> list[KnownCall]:
    """With or without its namespace or class, so `Add` finds Reg::Add too."""
    wanted = name.lower().removeprefix("ascendc::").replace("microapi::", "reg::")
    return [call for call in known_calls() if f"::{call.name.lower()}".endswith(f"::{wanted}")]


def _as_called(overload: Overload) -> str:
    """The table gives a method its object as a first parameter, which no caller writes."""
    return re.sub(r"\(\S+ self(, )?", "(", str(overload))
