"""What can be known without running: free names, tensor types, and mistakes in any branch."""

from __future__ import annotations

from collections.abc import Iterable

from ascend_opcheck.ascendc.declarations import SCALAR_TYPES
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.calls.dispatch import FUNCTIONS, unknown_function
from ascend_opcheck.snippet.calls.methods import METHODS, TENSOR_SOURCES
from ascend_opcheck.snippet.interpreter.arithmetic import literal
from ascend_opcheck.snippet.interpreter.names import is_constant, qualifiers
from ascend_opcheck.snippet.parsing.syntax import ABSENT, SourceError, SyntaxNode, dotted_name
from ascend_opcheck.snippet.vocabulary import NAMES, TYPES, plain, unknown

_LOOPS = ("for", "while", "do")
_SCOPES = ("block", "if", "function", *_LOOPS)
_DECLARING = ("declarator", "parameter", "type_parameter", "alias")


class NameScan:
    def __init__(self, program: SyntaxNode) -> None:
        self.free_names: set[str] = set()
        self.declared_tensors: dict[str, DType | str] = {}
        definitions = [node for node in program.parts if node.kind == "function"]
        self._functions = frozenset(
            node.word for node in definitions if node.parts[-1].kind == "block"
        )
        self._scopes: list[set[str]] = [set()]
        self._enclosing: list[str] = []
        self._at = 0
        try:
            self._visit(program)
        except OpcheckError as error:
            raise SourceError(error.cause, error.fix, self._at) from None
        if definitions and all(
            node.kind in ("function", "empty", "alias") for node in program.parts
        ):
            name = definitions[-1].word
            raise SourceError(
                f"the program defines {name} but calls nothing",
                f"add a call after it: {name}(...);",
                definitions[-1].at,
            )

    def _visit(self, node: SyntaxNode) -> None:
        self._at = node.at
        self._check(node)
        if node.kind in _SCOPES:
            self._scopes.append(set())
        self._enclosing.append(node.kind)
        for part in node.parts:
            self._visit(part)
        self._enclosing.pop()
        if node.kind in _SCOPES:
            self._scopes.pop()
        if node.kind in _DECLARING:
            self._scopes[-1].add(node.word)

    def _check(self, node: SyntaxNode) -> None:
        match node.kind:
            case "number":
                literal(node.word)
            case "name" | "type":
                self._read(node)
            case "member" if node.word not in METHODS:
                dotted = dotted_name(node)
                if dotted and not self._is_known(dotted.partition(".")[0]):
                    self.free_names.add(dotted)
            case "call":
                self._check_callee(node.parts[0])
            case "declaration":
                self._note_declaration(node)
            case "break" | "continue" if not any(kind in _LOOPS for kind in self._enclosing):
                raise OpcheckError(f"`{node.kind}` is outside any loop", "use `return`")

    def _is_known(self, name: str) -> bool:
        return (
            any(name in scope for scope in self._scopes)
            or name.removeprefix("this->") in self._functions
            or plain(name) in NAMES
        )

    def _read(self, node: SyntaxNode) -> None:
        name = node.word
        is_callee = self._enclosing[-1] == "call"
        if self._is_known(name) or (is_callee and name in FUNCTIONS):
            return
        # A case can supply T, U and macros such as DTYPE_X, but no other type.
        if node.kind == "type" and not name.isupper():
            raise unknown(name, "type", TYPES, "declare it with `using`")
        self.free_names.add(name.removeprefix("this->"))

    def _check_callee(self, callee: SyntaxNode) -> None:
        self._at = callee.at
        if callee.kind == "member" and callee.word not in METHODS:
            raise unknown(callee.word, "method", METHODS, "see `opcheck list --calls`")
        if callee.kind == "name" and not (self._is_known(callee.word) or callee.word in FUNCTIONS):
            name = callee.word.removeprefix("this->")
            # `src(i)` and `T(1)` are calls too, of names that the case supplies.
            if name[0].isupper() and not name.isupper():
                raise unknown_function(name, self._functions)

    def _note_declaration(self, node: SyntaxNode) -> None:
        type_node, *declarators = node.parts
        for declarator in declarators:
            marks, _, start = declarator.parts
            may_repeat = any(kind in (*_LOOPS, "function") for kind in self._enclosing)
            if (
                may_repeat
                and "static" in qualifiers(type_node)
                and not is_constant(type_node, marks)
            ):
                raise OpcheckError(
                    f"the static variable {declarator.word} is not supported",
                    "declare it at the top of the program",
                )
            method = start.parts[0] if start.kind == "call" else ABSENT
            obtained = method.kind == "member" and method.word in TENSOR_SOURCES
            if type_node.word == "LocalTensor" and (
                obtained or start.kind in ("absent", "constructor")
            ):
                self._note_dtype(declarator.word, type_node.parts[1].parts)
            elif obtained:
                self._note_dtype(declarator.word, method.parts[1].parts)

    def _note_dtype(self, name: str, template_arguments: Iterable[SyntaxNode]) -> None:
        for argument in template_arguments:
            if argument.kind == "name":
                element = SCALAR_TYPES.get(argument.word, argument.word)
                self.declared_tensors.setdefault(name, element)
