"""Go's `fmt.Sprintf` for JSON values.

Like Go's, it does not fail on a bad format: the mistake shows in the output, as in `%!d(string=a)`. An
integer is an int64, a list a `[]interface {}` and an object a `map[string]interface {}`.
"""

import re
from collections.abc import Sequence
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.goverbs import Directive, render, type_name

MAX_OUTPUT = 4 * 2**20

_MAX_WIDTH = 10**6
_DIRECTIVE = re.compile(
    r"%(?P<flags>[-+# 0]*)"
    r"(?:\[(?P<width_index>[^\]]{0,20})\])?(?P<width>\*|[0-9]+)?"
    r"(?:(?P<dot>\.)(?:\[(?P<precision_index>[^\]]{0,20})\])?(?P<precision>\*|[0-9]+)?)?"
    r"(?:\[(?P<index>[^\]]{0,20})\])?(?P<verb>.)?",
    re.DOTALL,
)


def show(value: Any) -> str:
    """The value as `%v` prints it."""
    return value if isinstance(value, str) else render(value, Directive("v"))


def sprintf(template: str, values: Sequence[Any], *, loose_numbers: bool = False) -> str:
    """Go's `Sprintf`. With `loose_numbers`, `%d` also accepts a whole float such as 3.0, and `%f` an integer."""
    printer = _Printer(values, loose_numbers)
    return _DIRECTIVE.sub(printer.substitute, template) + printer.leftovers()


class _Printer:
    def __init__(self, values: Sequence[Any], loose_numbers: bool) -> None:
        self._values = values
        self._loose_numbers = loose_numbers
        self._position = 0
        self._reordered = False
        self._bad_index = False
        self._written = 0

    def substitute(self, found: re.Match[str]) -> str:
        self._bad_index = False
        flags, complaints = found["flags"], ""
        self._seek(found["width_index"])
        width = self._number(found["width"])
        if width is None:
            complaints += "%!(BADWIDTH)"
        elif width < 0:
            flags += "-"
        precision = None
        if found["dot"]:
            self._seek(found["precision_index"])
            precision = self._number(found["precision"])
            if precision is None or precision < 0:
                complaints, precision = complaints + "%!(BADPREC)", None
        if found["width_index"] is not None and found["width"] != "*" and (found["width"] or found["dot"]):
            self._bad_index = True
        self._seek(found["index"])
        directive = Directive.parse(found["verb"] or "", flags, abs(width or 0), precision)
        text = complaints + self._print(directive)
        self._written += len(text)
        if self._written > MAX_OUTPUT:
            raise SailplaneError(f"the formatted text is longer than {MAX_OUTPUT >> 20} MiB")
        return text

    def leftovers(self) -> str:
        unused = self._values[self._position :]
        if self._reordered or not unused:
            return ""
        described = ("<nil>" if value is None else f"{type_name(value)}={show(value)}" for value in unused)
        return f"%!(EXTRA {', '.join(described)})"

    def _print(self, directive: Directive) -> str:
        verb = directive.verb
        if verb in ("", "%"):
            return verb or "%!(NOVERB)"
        if self._bad_index:
            return f"%!{verb}(BADINDEX)"
        if self._position >= len(self._values):
            return f"%!{verb}(MISSING)"
        value = self._take()
        if self._loose_numbers and type(value) is int and verb in "eEfFgG":
            value = float(value)
        elif self._loose_numbers and type(value) is float and value.is_integer() and verb in "bcdoOUxX":
            value = int(value)
        return render(value, directive)

    def _seek(self, index: str | None) -> None:
        if index is None:
            return
        self._reordered = True
        if index.isascii() and index.isdigit() and 1 <= int(index) <= len(self._values):
            self._position = int(index) - 1
        else:
            self._bad_index = True

    def _number(self, text: str | None) -> int | None:
        """A width or precision, written out or taken from the values; None if it is unusable."""
        if text == "*":
            number = self._take() if self._position < len(self._values) else None
        else:
            number = int((text or "0")[:20])
        if not isinstance(number, int) or isinstance(number, bool):
            return None
        return int(number) if abs(number) <= _MAX_WIDTH else None

    def _take(self) -> Any:
        self._position += 1
        return self._values[self._position - 1]
