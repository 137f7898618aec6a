"""Statements: declarations, control flow and the bodies of functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.interpreter.conversions import (
    convert,
    default_value,
    new_array,
    to_integer,
)
from ascend_opcheck.snippet.interpreter.expressions import Evaluator
from ascend_opcheck.snippet.interpreter.functions import (
    bind_parameters,
    bind_templates,
    choose_overload,
    reference,
)
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.names import as_type, is_constant
from ascend_opcheck.snippet.interpreter.values import (
    AUTO,
    NOTHING,
    VOID,
    Cell,
    Function,
    Value,
    cells_within,
    type_of,
)
from ascend_opcheck.snippet.limits import MAX_CALL_DEPTH, SLOW_OPERATION_STEPS
from ascend_opcheck.snippet.parsing.syntax import ABSENT, SyntaxNode

Jump: TypeAlias = SyntaxNode | None
"""The `break`, `continue` or `return` that cut a statement short."""


class Interpreter(Evaluator):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._returned: Value = NOTHING
        self._statements: dict[str, Callable[[SyntaxNode], Jump]] = {
            **dict.fromkeys(("empty", "absent", "function"), lambda node: None),
            **dict.fromkeys(("break", "continue"), lambda node: node),
            "block": lambda node: self._scoped(node.parts),
            "effects": self._effects,
            "declaration": self._declaration,
            "alias": self._alias,
            "if": self._if,
            "for": self._for,
            "while": lambda node: self._loop(node, node.parts[0], node.parts[1], ABSENT),
            "do": lambda node: self._loop(node, node.parts[1], node.parts[0], ABSENT),
            "return": self._return,
        }

    def run(self, program: SyntaxNode) -> None:
        # As in a class, a function may be called above its definition.
        for node in program.parts:
            if node.kind == "function" and node.parts[-1].kind == "block":
                earlier = self.functions.get(node.word, Function(()))
                self.functions[node.word] = Function((*earlier.definitions, node))
        self._sequence(program.parts)

    def call_function(self, function: Function, call: Call) -> Value:
        machine, definition = self.machine, choose_overload(function, call)
        if len(machine.callers) >= MAX_CALL_DEPTH:
            raise call.refuse(f"is called {MAX_CALL_DEPTH} calls deep", "use a loop, not recursion")
        machine.spend(SLOW_OPERATION_STEPS * (1 + len(call) + len(definition.parts[0].parts)))
        machine.callers.append(machine.scopes)
        machine.scopes = [*machine.scopes[:2], {}]
        bind_templates(self, definition, function.templates, call)
        bind_parameters(self, definition, call)
        result_type = self.type_named(*definition.parts[1:3])
        jump = self._sequence(definition.parts[-1].parts)
        result = self._returned if jump else NOTHING
        machine.at = (jump or definition).at
        if result is not NOTHING or result_type not in (VOID, AUTO):
            result = convert(machine, result, result_type, f"the result of {definition.word}")
        machine.scopes = machine.callers.pop()
        return result

    def _sequence(self, statements: Iterable[SyntaxNode]) -> Jump:
        for statement in statements:
            self.machine.spend(1)
            if jump := self._statements[statement.kind](statement):
                return jump
        return None

    def _scoped(self, statements: Iterable[SyntaxNode]) -> Jump:
        self.machine.scopes.append({})
        jump = self._sequence(statements)
        self.machine.scopes.pop()
        return jump

    def _effects(self, node: SyntaxNode) -> None:
        for expression in node.parts:
            place = self.place(expression)
            if isinstance(place, Cell) and isinstance(place.value, Function):
                raise OpcheckError("this function is named but not called", "add its arguments")

    def _if(self, node: SyntaxNode) -> Jump:
        condition, then, otherwise = node.parts
        return self._scoped((then if self.truth(condition) else otherwise,))

    def _for(self, node: SyntaxNode) -> Jump:
        start, condition, step, body = node.parts
        self.machine.scopes.append({})
        self._sequence((start,))
        jump = self._loop(node, condition, body, step)
        self.machine.scopes.pop()
        return jump

    def _loop(
        self, node: SyntaxNode, condition: SyntaxNode, body: SyntaxNode, step: SyntaxNode
    ) -> Jump:
        statements = body.parts if body.kind == "block" else (body,)
        untested = node.kind == "do"
        while untested or condition is ABSENT or self.truth(condition):
            untested = False
            self.machine.at = node.at
            jump = self._scoped(statements)
            if jump and jump.kind != "continue":
                return jump if jump.kind == "return" else None
            self._sequence((step,))
        return None

    def _return(self, node: SyntaxNode) -> Jump:
        self._returned = NOTHING if node.parts[0] is ABSENT else self.value(node.parts[0])
        return node

    def _alias(self, node: SyntaxNode) -> None:
        meaning = as_type(self.value(node.parts[0]), f"the meaning of {node.word}")
        self.machine.at = node.at
        self.machine.declare(node.word, Cell(node.word, type_of(meaning), meaning, constant=True))

    def _declaration(self, node: SyntaxNode) -> None:
        type_node, *declarators = node.parts
        for declarator in declarators:
            cell = self._variable(type_node, declarator)
            self.machine.declare(declarator.word, cell)

    def _variable(self, type_node: SyntaxNode, declarator: SyntaxNode) -> Cell:
        machine, name = self.machine, declarator.word
        marks, extent, start = declarator.parts
        wanted, constant = self.type_named(type_node, marks), is_constant(type_node, marks)
        if "&" in marks.words and start is not ABSENT and start.kind != "call":
            place = self.place(start)
            machine.at = declarator.at
            return reference(self, name, wanted, place, constant)
        length = to_integer(self.value(extent.parts[0]), "a length") if extent.parts else None
        value = None if start is ABSENT else self.value_for(name, start)
        machine.at = declarator.at
        if extent is not ABSENT:
            value = new_array(machine, name, wanted, length, value)
        elif value is None:
            value = default_value(machine, wanted, name)
        else:
            value = convert(machine, value, wanted, name)
        if value is not None and (wanted == AUTO or extent is not ABSENT):
            wanted = type_of(value)
        if constant:
            for cell in cells_within(value):
                cell.constant = True
        return Cell(name, wanted, value, constant)
