"""The result of a plan, which is also its JSON form."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Literal, TypeAlias

import msgspec

from sailplane.api.objects import GVK, Obj, Ref
from sailplane.api.safety.destruction import AwaitedApproval
from sailplane.formats.fieldpath import Segment, format_path

Action: TypeAlias = Literal[
    "create", "adopt", "update", "move", "hold", "blocked", "delete", "orphan", "none"
]
_NOTHING: tuple[Any, ...] = (None, {}, [])


class Field(msgspec.Struct, rename="camel"):
    path: str
    before: Any
    after: Any
    needs_replacement: bool = False


class Approval(msgspec.Struct, rename="camel", frozen=True):
    """An annotation that lets a change go ahead, and the object to put it on."""

    annotation: str
    value: str
    api_version: str
    kind: str
    name: str
    namespace: str

    @property
    def on(self) -> Ref:
        return Ref(GVK.parse(self.api_version, self.kind), self.namespace, self.name)


def approvals_for(awaited: AwaitedApproval | None) -> list[Approval]:
    """The `Change.approvals` of a refused change, from the `awaited` of its objection."""
    if awaited is None:
        return []
    gvk, on = awaited.on.gvk, awaited.on
    return [Approval(awaited.annotation, awaited.value, gvk.api_version, gvk.kind, on.name, on.namespace)]


class Change(msgspec.Struct, rename="camel"):
    action: Action
    api_version: str
    kind: str
    name: str
    namespace: str
    fields: list[Field] = []
    drift: list[Field] = []
    """How the external resource differs from the live object, regardless of the files."""
    in_cloud: bool = False
    parent: str = ""
    """The object's claim, or its XR and the name that it has in the Composition."""
    notes: list[str] = []
    effects: list[Obj] = []
    approvals: list[Approval] = []
    """What the change waits for."""
    replacement: bool = False
    """Whether it is a replacement that is blocked, or the delete or the create of one that goes ahead."""
    deletion: bool = False
    """Whether it is the deletion of an object that is blocked. The other actions tell that themselves."""
    composite: str = ""
    """The name of the topmost XR above the object."""
    claim: str = ""
    """The `namespace/name` of the claim above the object."""

    @property
    def title(self) -> str:
        return f"{self.kind} {'/'.join(filter(None, (self.namespace, self.name)))}"


def change_of(ref: Ref, action: Action, **more: Any) -> Change:
    return Change(action, ref.gvk.api_version, ref.gvk.kind, ref.name, ref.namespace, **more)


class Prediction(msgspec.Struct):
    """What one object's controller would do. `unknown` says why that is unclear, `unchecked` why drift is not known."""

    changes: list[Change] = []
    unknown: str = ""
    unchecked: str = ""
    has_read_cloud: bool | None = None
    """None for an object that has no external resource."""
    secret_inputs: Obj = {}
    """The secret parameters that would be sent to the cloud, by their paths. They never reach a `Plan`."""


class Caveat(msgspec.Struct):
    subject: str
    reason: str


class Saved(msgspec.Struct, rename="camel"):
    """What `apply --plan` does with a saved plan, beyond applying its files."""

    approvals: list[Approval] = []
    """The approvals that it gives."""
    changes: list[Change] = []
    """What follows from them: the changes that take the place of the plan's own, and further ones."""
    left_out: list[Caveat] = []
    """The changes whose approvals it does not give, and why."""


class Plan(msgspec.Struct, rename="camel"):
    changes: list[Change]
    unknown: list[Caveat]
    """The parts that could not be planned."""
    drift_unchecked: list[Caveat]
    saved: Saved | msgspec.UnsetType = msgspec.UNSET
    """Set under `--out`. It is false otherwise."""

    @property
    def has_changes(self) -> bool:
        return any(each.action != "none" for each in self.changes)


def differences(
    before: Any, after: Any, at: tuple[Segment, ...] = (), *, keeps_empty: bool = True
) -> Iterator[Field]:
    """The leaf values that differ. A list of scalars counts as one value.

    An empty object can be a setting, as in `action: {block: {}}`. Kubernetes adds and drops those of its own kinds, for
    which `keeps_empty` is false.
    """
    if before == after:
        return
    if before in _NOTHING and after in _NOTHING:
        if {} in (before, after) and _is_setting(at, keeps_empty):
            yield Field(format_path(at), before, after)
    elif isinstance(before, dict | None) and isinstance(after, dict | None):
        for key in dict.fromkeys([*(after or ()), *(before or ())]):
            old, new = (before or {}).get(key), (after or {}).get(key)
            yield from differences(old, new, (*at, key), keeps_empty=keeps_empty)
    elif _holds_objects(before) and _holds_objects(after):
        for index, old, new in _paired(before or [], after or []):
            yield from differences(old, new, (*at, index), keeps_empty=keeps_empty)
    else:
        yield Field(format_path(at), before, after)


def _is_setting(at: tuple[Segment, ...], keeps_empty: bool) -> bool:
    """Whether an empty object at this path means something other than none.

    A list's item always does. So does a label selector, which selects everything if it is empty.
    """
    if len(at) < 2 or at[0] == "metadata" or at[-1] in ("forProvider", "initProvider"):
        return False
    is_selector = str(at[-1]).endswith("Selector") and at[-1] != "nodeSelector"
    return keeps_empty or is_selector or isinstance(at[-1], int)


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list | None) and all(isinstance(item, dict) for item in value or ())


def _paired(before: list[Obj], after: list[Obj]) -> list[tuple[int, Obj | None, Obj | None]]:
    """Pair list items by name, so that removing one does not shift the rest, or else by index."""
    old, new = (
        {str(each.get("name") or each.get("step")): each for each in items} for items in (before, after)
    )
    if (
        (len(old), len(new)) != (len(before), len(after))
        or "None" in old | new
        or ([name for name in old if name in new] != [name for name in new if name in old])
    ):
        return [(index, *pair) for index, pair in enumerate(zip_longest(before, after))]
    gone = [(index, old[name], None) for index, name in enumerate(old) if name not in new]
    return [*gone, *((index, old.get(name), new[name]) for index, name in enumerate(new))]
