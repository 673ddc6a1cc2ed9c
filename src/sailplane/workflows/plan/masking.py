"""Takes out of a plan what must not be printed: secrets, and the names and values that the plan has made up."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from msgspec.structs import replace

from sailplane.api.objects import SECRET
from sailplane.api.redaction import HIDDEN, HIDDEN_AND_NEW
from sailplane.formats import unknown
from sailplane.formats.embedded_secrets import hidden_in
from sailplane.formats.redaction import REDACTED, Redactor
from sailplane.workflows.plan.results import Caveat, Change, Field, Plan

_RANDOM_PARTS = re.compile(
    r"(?<=-)([0-9a-f]{5}-)?[0-9a-f]{5,12}$|^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
)


def masked(plan: Plan, redactor: Redactor, placeholders: Collection[str]) -> Plan:
    """`db-1a2b3` becomes `db-*` if it is among the `placeholders`, and a value that holds it shows as unknown."""
    mask = _Mask(redactor, placeholders)
    return replace(
        plan,
        changes=list(map(mask.change, plan.changes)),
        unknown=list(map(mask.caveat, plan.unknown)),
        drift_unchecked=list(map(mask.caveat, plan.drift_unchecked)),
    )


def stems_of(placeholders: Collection[str]) -> Callable[[str], str]:
    """A function that takes the made-up parts out of a text and keeps the rest, so that two plans can compare it."""
    return _Mask(Redactor(), placeholders).stems


class _Mask:
    def __init__(self, redactor: Redactor, placeholders: Collection[str]) -> None:
        self._redacted, self.stems = cache(redactor), cache(self._without_random_parts)
        # Placeholders are looked up by their random ends. Searching each text for all of them would be quadratic.
        self._end = min([5, *map(len, placeholders)])
        self._by_end = defaultdict(list)
        for each in placeholders:
            self._by_end[each[-self._end :]].append(each)

    def change(self, change: Change) -> Change:
        names = ("name", "namespace", "parent", "composite", "claim")
        return replace(
            change,
            **{key: self.stems(getattr(change, key)) for key in names},
            fields=list(map(self._field, change.fields)),
            drift=list(map(self._field, change.drift)),
            notes=list(map(self._text, change.notes)),
            effects=self._value(change.effects),
            approvals=[replace(each, name=self.stems(each.name)) for each in change.approvals],
        )

    def caveat(self, caveat: Caveat) -> Caveat:
        return Caveat(self._text(caveat.subject), self._text(caveat.reason))

    def _field(self, field: Field) -> Field:
        earlier = field.before if isinstance(field.before, str) else None
        before, after = self._value(field.before), self._value(field.after, earlier)
        return replace(field, path=self.stems(field.path), before=before, after=after)

    def _value(self, given: Any, earlier: str | None = None) -> Any:
        if isinstance(given, dict):
            secret = ("data", "stringData") if given.get("kind") == SECRET.kind else ()
            return {
                self.stems(key): _hidden(item) if key in secret else self._value(item)
                for key, item in given.items()
            }
        if isinstance(given, list | tuple):
            return list(map(self._value, given))
        if not isinstance(given, str):
            return given
        if unknown.is_unknown(given) or self._placeholders_in(given):
            return unknown.SHOWN
        text = hidden_in(given, earlier, HIDDEN, HIDDEN_AND_NEW)
        redacted = self._redacted(text)
        return (
            redacted if earlier is None or redacted == REDACTED else _with_new_marked(redacted, text, earlier)
        )

    def _text(self, given: str) -> str:
        return self._redacted(self.stems(given))

    def _without_random_parts(self, given: str) -> str:
        for each in sorted(self._placeholders_in(given), key=len, reverse=True):
            given = given.replace(each, _RANDOM_PARTS.sub("*", each))
        return unknown.shown(given)

    def _placeholders_in(self, text: str) -> set[str]:
        ends = range(self._end, len(text) + 1) if self._by_end else ()
        return {
            each
            for end in ends
            for each in self._by_end.get(text[end - self._end : end], ())
            if text.endswith(each, 0, end)
        }


def _with_new_marked(redacted: str, text: str, earlier: str) -> str:
    """Mark each secret that the earlier text lacks. Otherwise a diff would miss a line in which only that changes."""
    first, *rest = redacted.split(REDACTED)
    parts, at = [first], len(first)
    for shown in rest:
        end = text.find(shown, at + 1) if shown else len(text)
        parts += [REDACTED if text[at:end] in earlier else HIDDEN_AND_NEW, shown]
        at = end + len(shown)
    return "".join(parts)


def _hidden(data: Any) -> Any:
    return dict.fromkeys(data, HIDDEN) if isinstance(data, dict) else data and HIDDEN
