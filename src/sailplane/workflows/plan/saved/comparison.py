"""Compares two plans of the same files by what they would do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from sailplane.api.objects import GVK
from sailplane.workflows.plan.field_lines import shown
from sailplane.workflows.plan.results import Change, differences
from sailplane.workflows.plan.saved.file import as_plain, canonical
from sailplane.workflows.plan.saved.secret_values import Values

Unstable = Collection[tuple[str, str]]

_ACTION = "the action"


def subject_of(change: Change) -> str:
    """A new composed object may get a random name, so it goes by its parent."""
    if change.action != "create" or change.replacement or not change.parent:
        return change.title
    return f"the new {change.kind} of {change.parent}" + (f", for {change.claim}" if change.claim else "")


def values_of(changes: Iterable[Change]) -> Values:
    """What the changes do, as pairs of before and after. Notes only explain, and drift counts if it is put right."""
    found: Values = defaultdict(lambda: defaultdict(list))
    for change in changes:
        if change.action == "none":
            continue
        values = found[subject_of(change)]
        place = "in the cloud" if change.in_cloud else "in Kubernetes"
        values[_ACTION].append(f"{change.action} {place}")
        values["the name"].append([None, f"{GVK.parse(change.api_version, change.kind)} {change.name}"])
        drift = () if change.action == "blocked" else change.drift
        for field in (*change.fields, *drift, *differences(None, change.effects, ("effects",))):
            values[field.path].append(as_plain([field.before, field.after]))
    return found


def unstable_in(first: Values, second: Values) -> list[tuple[str, str]]:
    """The values that two plans in a row both have, and that differ."""
    return [
        (subject, path)
        for subject, values in first.items()
        for path, value in values.items()
        if path != _ACTION
        and path in second.get(subject, ())
        and _sorted(second[subject][path]) != _sorted(value)
    ]


def without(values: Values, unstable: Unstable) -> Values:
    """The values that are to be compared, in an order that does not depend on the cluster's speed."""
    return {
        subject: {
            path: [] if (subject, path) in unstable else _sorted(value) for path, value in paths.items()
        }
        for subject, paths in values.items()
    }


def what_differs(planned: Sequence[Change], current: Sequence[Change], unstable: Unstable) -> Iterator[str]:
    before, now = (without(values_of(each), unstable) for each in (planned, current))
    for subject in before | now:
        old, new = before.get(subject, {}), now.get(subject, {})
        if old.get(_ACTION) != new.get(_ACTION):
            was, is_now = (" and ".join(each.get(_ACTION, ["no change"])) for each in (old, new))
            yield f"{subject}: was planned as {was}, and is now {is_now}"
            continue
        for path in old | new:
            if old.get(path) != new.get(path):
                yield f"{subject}: {path} was planned as {_said(old.get(path))}, and is now {_said(new.get(path))}"


def _said(pairs: list[Any] | None) -> str:
    said = (
        shown(after) if before is None else f"{shown(before)} => {shown(after)}"
        for before, after in pairs or ()
    )
    return " and ".join(said) or "no change"


def _sorted(values: list[Any]) -> list[Any]:
    return sorted(values, key=canonical)
