"""Ascend C statements, as they stand in a kernel, to calls on the device model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ascend_opcheck.device.core import Core
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.interpreter.machine import Machine, Variable
from ascend_opcheck.snippet.interpreter.statements import Interpreter
from ascend_opcheck.snippet.name_scan import NameScan
from ascend_opcheck.snippet.parsing.syntax import SourceError, SyntaxNode

__all__ = ["Program", "Variable", "parse_program"]


@dataclass(frozen=True)
class Program:
    names: frozenset[str]
    """What the program reads without declaring it."""
    declared_tensors: Mapping[str, DType | str]
    """The tensors that a case may supply, each with its element type or that type's name."""
    _tree: SyntaxNode = field(repr=False)
    _locate: Callable[[int], Location] = field(repr=False)

    def run(self, device: Core, variables: Mapping[str, Variable]) -> None:
        """Carry out the statements. A broken device rule raises `DeviceError`."""
        machine = Machine(device, self._locate)
        try:
            machine.supply(variables)
            Interpreter(machine).run(self._tree)
        except OpcheckError as error:
            raise error.at(self._locate(machine.at)) from None
        except RecursionError:
            raise OpcheckError(
                "the calls and expressions here nest too deeply",
                "replace the recursion with a loop",
                self._locate(machine.at),
            ) from None


def parse_program(text: str, locate: Callable[[int], Location]) -> Program:
    """`locate` gives the place in the user's file of a character offset in `text`."""
    from ascend_opcheck.snippet.parsing.parser import (
        parse,  # Importing lark would slow every start.
    )

    try:
        tree = parse(text)
        scan = NameScan(tree)
    except SourceError as error:
        raise OpcheckError(error.cause, error.fix, locate(error.at)) from None
    return Program(frozenset(scan.free_names), scan.declared_tensors, tree, locate)
