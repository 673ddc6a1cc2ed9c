"""Keeps secret values out of text. Clouds, functions and the API server all quote the values that they refuse."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus

from sailplane.formats import credentials, gojson, goverbs

REDACTED = "(redacted)"

# A shorter value is redacted only as a whole word. Otherwise the password "a" would garble every message.
_SHORTEST_HIDDEN_ANYWHERE = 6
# Single lines of a secret are redacted too, since parsers quote them. Lines shorter than this are too common.
_SHORTEST_LINE = 24


class Redactor:
    """Learns secret values, and removes them from text in their plain, escaped and base64 forms.

    It also removes what the text itself shows to be a credential, such as the signature in a URL.
    """

    def __init__(self, values: Iterable[str | bytes] = ()) -> None:
        self._forms: set[str] = set()
        self._known: set[str | bytes] = set()
        # The escaped forms are computed on first use, since most reconciles have no message to redact.
        self._pending: list[str | bytes] = []
        self.learn(values)

    def learn(self, values: Iterable[str | bytes]) -> None:
        for value in values:
            if value not in self._known:
                self._known.add(value)
                self._pending.append(value)

    def __call__(self, text: str) -> str:
        while text and self._pending:
            self._forms.update(filter(str.strip, _forms_of(self._pending.pop())))
        parts, shown_from = [], 0
        learned = [span for form in self._forms if form in text for span in _spans(form, text)]
        if "\n" in text:
            learned += _spans_across_lines(self._forms, text)
        # Secrets that overlap are hidden as one, so that replacing the first cannot expose the rest of another.
        for start, end in sorted([*learned, *credentials.spans_in(text)]):
            if start >= shown_from:
                parts += [text[shown_from:start], REDACTED]
            shown_from = max(shown_from, end)
        return "".join(parts) + text[shown_from:]


def _spans(form: str, text: str) -> Iterator[tuple[int, int]]:
    is_short = len(form) < _SHORTEST_HIDDEN_ANYWHERE
    start = text.find(form)
    while start >= 0:
        end = start + len(form)
        if not (is_short and re.search(r"\w", text[max(start - 1, 0) : start] + text[end : end + 1])):
            yield start, end
        start = text.find(form, start + 1)


def _spans_across_lines(forms: Iterable[str], text: str) -> Iterator[tuple[int, int]]:
    """Where a value of several lines stands with another indentation or other line ends, as in a template."""
    for form in forms:
        lines = [each.strip() for each in form.splitlines() if each.strip()] if "\n" in form else []
        if len(lines) > 1 and lines[0] in text:
            yield from (each.span() for each in re.finditer(r"\s+".join(map(re.escape, lines)), text))


def _forms_of(value: str | bytes) -> Iterator[str]:
    raw = value.encode(errors="replace") if isinstance(value, str) else value
    yield from _base64_forms(raw)
    whole = raw.decode(errors="replace")
    for text in {whole, whole.strip()}:
        escaped = set(_escapes(text))
        # A wrapping error escapes the inner message a second time.
        yield from (text, *escaped, *(twice for once in escaped for twice in _escapes(once)))
        yield from (quote(text, safe=""), quote_plus(text), text.replace("'", "''"))
        if len(squeezed := " ".join(text.split())) >= _SHORTEST_HIDDEN_ANYWHERE:
            yield squeezed
    yield from (line.strip() for line in whole.splitlines() if len(line.strip()) >= _SHORTEST_LINE)


def _escapes(text: str) -> Iterator[str]:
    """The text as it stands between the quotes of JSON, Go's JSON, Go's `%q` and Python's `repr`."""
    quoted = (json.dumps(text, ensure_ascii=False), json.dumps(text), gojson.marshal(text), repr(text))
    return (each[1:-1] for each in (*quoted, goverbs.render(text, goverbs.Directive("q"))))


def _base64_forms(raw: bytes) -> Iterator[str]:
    yield from (base64.b64encode(each).decode() for each in (raw, raw.strip()))
    # base64 encodes 3 bytes at a time, so a value inside a longer text (`user:password`) has 3 possible encodings.
    for offset in range(3):
        inner = raw.strip()[offset:]
        if len(inner := inner[: len(inner) // 3 * 3]) >= _SHORTEST_HIDDEN_ANYWHERE:
            yield base64.b64encode(inner).decode()
