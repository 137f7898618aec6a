"""One line's call of an API, which a loop makes again and again with mostly the same arguments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ascend_opcheck.ascendc.calling import BadCall, Choice, choose
from ascend_opcheck.ascendc.declarations import Arguments
from ascend_opcheck.ascendc.values import PLACEHOLDER_TYPES, REDUCE_PATTERNS, CType
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.kernel.forms import Form, Request, read_request, words_in
from ascend_opcheck.kernel.objects import Objects


class CallSite:
    """It chooses the overload once, and converts an argument only when that has changed."""

    def __init__(
        self, form: Form, message: bytes, objects: Objects, warn: Callable[[int, str], None]
    ) -> None:
        request = read_request(form, message, objects)
        self.choice = _choose(request)
        self._form = form
        self._objects = objects
        self._warn = warn
        self._words = words_in(message)
        self._plain = vars(self.choice.bind(request.templates, request.arguments, warn))

    def arguments_in(self, words: tuple[int, ...]) -> Arguments:
        for index, part in enumerate(self._form.argument_slices):
            if words[part] != self._words[part]:
                value = self._form.arguments[index].read(self._objects, *words[part])
                name = self.choice.overload.parameters[index].name
                self._plain[name] = self.choice.convert(index, value, partial(self._warn, index))
        self._words = words
        return Arguments(**self._plain)


def _choose(request: Request) -> Choice:
    for value in request.templates:
        if isinstance(value, CType) and value not in (*PLACEHOLDER_TYPES, *REDUCE_PATTERNS):
            raise NotModelled(f"the type {value.name}")
    try:
        return choose(request.name, request.templates, request.arguments)
    except BadCall as error:
        # The header takes any arguments, so this is the kernel's mistake or an overload we lack.
        refusal = NotModelled(f"this form of {request.name}", error.fix)
        refusal.cause += f": {error.cause}"
        raise refusal from None
