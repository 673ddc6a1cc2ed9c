"""Puts the changes that are the same into groups, and the groups that destroy first.

Two changes are the same if they differ only by their objects' own names. A group's `shared` change has a placeholder,
such as `<name>`, in those places. Filling in a member's names gives back exactly that member's change, so a group
cannot hide one that differs in any other way.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from msgspec.structs import replace

from sailplane.formats.text import some_of
from sailplane.managed.annotations import EXTERNAL_NAME
from sailplane.workflows.plan.results import Change, Field

EXTERNAL_NAME_PATH = f"metadata.annotations[{EXTERNAL_NAME}]"

_ORDER = ("delete", "blocked", "hold", "orphan", "adopt", "move", "update", "create", "none")
_PARENT = re.compile(r"\S+ (?:(?P<namespace>[^/\s]+)/)?(?P<name>[^,\s]+)")
# A shorter name counts only as a whole word.
_SHORTEST_INSIDE_A_WORD = 4
# How many patterns each change is tried against, apart from its own. This keeps the cost linear.
_MOST_TRIED = 8

_Pattern: TypeAlias = tuple[tuple[str, ...], ...]
"""For each text of a change, its literal parts, with the label of a placeholder between each two."""


@dataclass(frozen=True, slots=True)
class Group:
    shared: Change
    """The change that all members have, without their drift. Its name and approvals are the first member's."""
    members: list[Change]

    @property
    def title(self) -> str:
        """Such as `Queue shop/jobs`, or `300 x Queue`."""
        return self.shared.title if len(self.members) == 1 else f"{len(self.members):,} x {self.shared.kind}"

    def names(self, most: int = 3) -> str:
        return some_of(("/".join(filter(None, (each.namespace, each.name))) for each in self.members), most)


def grouped(changes: Iterable[Change]) -> list[Group]:
    """Every change is in one group. Among groups of one action and kind, the smallest, an odd one out, is first."""
    by_shape = defaultdict(list)
    for change in sorted(changes, key=lambda each: (each.namespace, each.name, each.parent)):
        by_shape[_shape(change)].append(_Member.of(change))
    groups = [group for members in by_shape.values() for group in _groups_among(members)]
    return sorted(groups, key=_place)


def destroys(change: Change) -> bool:
    """Whether the change deletes something, or would once it is approved or no longer blocked."""
    return change.action in ("delete", "blocked", "hold") or bool(change.approvals)


def _place(group: Group) -> tuple[Any, ...]:
    change = group.shared
    rank = (not destroys(change), _ORDER.index(change.action), not change.in_cloud)
    return (*rank, change.kind, change.api_version, len(group.members), change.title, change.parent)


@dataclass(frozen=True, slots=True)
class _Member:
    change: Change
    texts: tuple[str, ...]
    names: dict[str, str]
    """The member's own names, by the labels of their placeholders."""

    @classmethod
    def of(cls, change: Change) -> "_Member":
        texts: list[str] = []
        _with_texts(change, texts.append)
        return cls(change, tuple(texts), _own_names(change))

    def pattern(self) -> _Pattern:
        labels = {name: label for label, name in reversed(self.names.items())}
        found = [name for name in labels if any(name in text for text in self.texts)]
        if not found:
            return tuple((text,) for text in self.texts)
        either = re.compile(f"({'|'.join(map(_regex_for, sorted(found, key=len, reverse=True)))})")
        return tuple(
            tuple(labels[part] if index % 2 else part for index, part in enumerate(either.split(text)))
            for text in self.texts
        )

    def fits(self, pattern: _Pattern) -> bool:
        return all(
            all(label in self.names for label in parts[1::2]) and _filled(parts, self.names) == text
            for parts, text in zip(pattern, self.texts, strict=True)
        )


def _own_names(change: Change) -> dict[str, str]:
    parent = _PARENT.match(change.parent)
    claim_namespace, _, claim = change.claim.rpartition("/")
    names = {
        "parent": parent["name"] if parent else "",
        "name": change.name,
        "top XR": change.composite,
        "claim": claim,
        "namespace": claim_namespace or change.namespace or (parent and parent["namespace"]),
    }
    for field in change.fields:
        if field.path == EXTERNAL_NAME_PATH and change.action in ("delete", "orphan", "blocked"):
            names["external name"] = field.before if field.after is None else ""
    for index, approval in enumerate(change.approvals):
        suffix = f" {index + 1}" if index else ""
        names |= {f"approval{suffix}": approval.value, f"approver{suffix}": approval.name}
    return {label: name for label, name in names.items() if name and isinstance(name, str)}


def _regex_for(name: str) -> str:
    escaped = re.escape(name)
    return escaped if len(name) >= _SHORTEST_INSIDE_A_WORD else f"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"


def _filled(parts: tuple[str, ...], names: dict[str, str]) -> str:
    return "".join(names[part] if index % 2 else part for index, part in enumerate(parts))


def _groups_among(members: list[_Member]) -> Iterator[Group]:
    """Group changes of one shape.

    A name can stand in a text by chance, as `db` does in `db.t3.micro`, and then spoils that member's own pattern. So
    each member joins the most widely fitting of the common patterns, and falls back on its own.
    """
    own = [member.pattern() for member in members]
    common = [pattern for pattern, _ in Counter(own).most_common(_MOST_TRIED)]
    common.append(tuple((text,) for text in members[0].texts))
    fitting = {pattern: {at for at, each in enumerate(members) if each.fits(pattern)} for pattern in common}
    ranked = sorted(fitting.items(), key=lambda pair: -len(pair[1]))
    by_pattern = defaultdict(list)
    for at, member in enumerate(members):
        by_pattern[next((pattern for pattern, fit in ranked if at in fit), own[at])].append(member)
    for pattern, alike in by_pattern.items():
        yield Group(_shared(pattern, alike), [each.change for each in alike])


def _shared(pattern: _Pattern, members: list[_Member]) -> Change:
    """The first member's change, with a placeholder for each name that is not the same for all."""
    first = members[0]
    names = {
        label: name if all(each.names.get(label) == name for each in members) else f"<{label}>"
        for label, name in first.names.items()
    }
    texts = (_filled(parts, names) for parts in pattern)
    return _with_texts(first.change, lambda _: next(texts))


def _shape(change: Change) -> str:
    """All that a change says apart from its texts. JSON tells 1 from true, which Python's equality does not."""
    bare = _with_texts(change, lambda _: "")
    fields = [(each.before, each.after, each.needs_replacement) for each in bare.fields]
    approvals = [(each.annotation, each.api_version, each.kind) for each in change.approvals]
    kind = (
        change.action,
        change.api_version,
        change.kind,
        change.in_cloud,
        change.replacement,
        change.deletion,
    )
    return json.dumps([kind, fields, bare.notes, bare.effects, approvals], default=str)


def _with_texts(change: Change, replacement: Callable[[str], Any]) -> Change:
    """A copy of the change in which each text that a plan prints is replaced, always in the same order."""

    def value(given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value(item) for key, item in given.items()}
        if isinstance(given, list | tuple):
            return list(map(value, given))
        return replacement(given) if isinstance(given, str) else given

    def field(given: Field) -> Field:
        return replace(given, path=value(given.path), before=value(given.before), after=value(given.after))

    return replace(
        change,
        parent=value(change.parent),
        fields=list(map(field, change.fields)),
        notes=value(change.notes),
        effects=value(change.effects),
        drift=[],
    )
