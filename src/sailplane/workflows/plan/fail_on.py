"""`plan --fail-on`: the kinds of change that can fail a pipeline."""

from collections.abc import Callable, Iterable

from sailplane.workflows.plan.results import Change, Plan

# A change counts as what it is meant to do even while it waits, since an approval may be all that stands in its way.
KINDS: dict[str, Callable[[Change], bool]] = {
    "delete": lambda change: change.action in ("delete", "hold") or change.deletion,
    "replace": lambda change: change.replacement and change.action != "create",
    "blocked": lambda change: change.action in ("blocked", "hold"),
    "orphan": lambda change: change.action == "orphan",
}


def failures(plan: Plan, kinds: Iterable[str]) -> dict[str, list[str]]:
    """The objects that have changes of each of the kinds, with those that a saved plan's approvals lead to."""
    changes = [*plan.changes, *(plan.saved.changes if plan.saved else ())]
    found = {kind: list(dict.fromkeys(each.title for each in changes if KINDS[kind](each))) for kind in kinds}
    return {kind: titles for kind, titles in found.items() if titles}
