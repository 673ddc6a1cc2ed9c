"""Detects composed resources that were renamed in the Composition. A rename is a move, as in Terraform's `moved`.

A move changes only the annotation that holds the resource's name, so the object and its cloud resource stay.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sailplane.api.composites import Composite
from sailplane.api.objects import GVK, Obj, Ref, dig, is_deleting, name_of, namespace_of
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader
from sailplane.api.safety.data import holds_data
from sailplane.composition.composites.inventory import Composed, has_labels_of
from sailplane.composition.composites.naming import MOVED_FROM, composed_name, name_prefix
from sailplane.composition.composites.removal.identity import is_same, is_same_attachment
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from sailplane.formats.text import some_of


@dataclass(frozen=True, slots=True)
class Move:
    source: Composed
    to: str

    @property
    def message(self) -> str:
        return f"{self.source.label} goes on under the name {self.to}."


class RenameMatcher:
    """Finds renames between one run's desired resources and the XR's objects. `settled` has earlier runs' moves."""

    def __init__(
        self, xr: Composite, desired: Mapping[str, Obj], inventory: list[Composed], settled: Iterable[Move]
    ) -> None:
        self._xr = xr
        self._desired = {name: obj for name, obj in sorted(desired.items()) if _is_well_formed(obj)}
        self._declared = {name: old for name, obj in self._desired.items() if (old := _former_names(obj))}
        self._settled = {move.to for move in settled}
        self._own = [
            each
            for each in inventory
            if not is_deleting(each.obj) and (controls(xr.obj, each.obj) or has_labels_of(xr.obj, each.obj))
        ]
        self._by_name = {
            each.name: each
            for each in inventory
            if each.name in self._desired and _kind(each.obj) == _kind(self._desired[each.name])
        }
        """For each desired name, the existing object of that name and kind."""
        for name, current in self._by_name.items():
            # function-patch-and-transform copies the observed `metadata.name` into its output. An equal name therefore
            # does not show that the desired resource is this object, and is dropped before matching.
            if name_of(self._desired[name]) == current.ref.name:
                self._desired[name] = _nameless(self._desired[name])

    async def moves(self, reader: Reader) -> list[Move]:
        """Moves declared by `moved-from`, or else matched by name, or else by parameters. A rerun may find more."""
        _check_declarations(self._declared)
        if declared := self._declared_moves():
            return declared
        pairs = self._candidates()
        named = [move for move, verdict in pairs if verdict]
        for ref, count in Counter(move.source.ref for move in named).items():
            if count > 1:
                rivals = " and ".join(move.to for move in named if move.source.ref == ref)
                raise SailplaneError(
                    f"{rivals} would both be {ref}, which can move to only one. Give the other another name "
                    f"in the cloud, or say which it is with the annotation {MOVED_FROM}."
                )
        if certain := _unambiguous(named):
            return certain
        attachments = [
            move
            for move, verdict in pairs
            if verdict is None
            and is_same_attachment(self._desired[move.to], move.source.obj)
            and not await holds_data(move.source.obj, reader)
        ]
        return _unambiguous(attachments)

    def check_nothing_is_missed(self) -> None:
        """Raise if `moved-from` matches nothing while an object of its kind is left over, which suggests a typo."""
        for name, old in self._declared.items():
            left = [each for each in self._left_over() if _kind(each.obj) == _kind(self._desired[name])]
            if left and name not in self._by_name:
                raise SailplaneError(
                    f"{name} has {MOVED_FROM}: {', '.join(old)}, which names nothing that {self._xr} has. "
                    f"The pipeline no longer returns {some_of(each.label for each in left)}. "
                    "Correct the annotation, or remove it."
                )

    def _left_over(self) -> list[Composed]:
        return [each for each in self._own if self._by_name.get(each.name) is not each]

    def _declared_moves(self) -> list[Move]:
        moves = []
        for name, old in self._declared.items():
            sources = [each for each in self._own if each.name in old]
            current = self._by_name.get(name)
            if not sources or name in self._settled or (current and _former_names(current.obj) == old):
                continue
            said = f"{name} has {MOVED_FROM}: {', '.join(old)}, but"
            fitting = [each for each in sources if _kind(each.obj) == _kind(self._desired[name])]
            free = [each for each in fitting if self._by_name.get(each.name) is not each]
            if current and not free:
                continue
            if current:
                raise SailplaneError(f"{said} is {current.ref} already. Remove the annotation.")
            if not fitting:
                raise SailplaneError(
                    f"{said} that is of the kind {_kind(sources[0].obj)}, and a move cannot make it "
                    f"{_kind(self._desired[name])}. Remove the annotation."
                )
            if not free:
                raise SailplaneError(f"{said} the pipeline still returns that. Remove one of the two.")
            if len(free) > 1:
                raise SailplaneError(f"{said} {some_of(each.label for each in free)} all exist. Name one.")
            moves.append(Move(free[0], name))
        return moves

    def _candidates(self) -> list[tuple[Move, bool | None]]:
        """Each possible move, with its `_verdict`. An object whose name is still desired may move too: if a list loses
        its first item, the object of `item-1` becomes `item-0`.
        """
        seeking = [
            name for name in self._desired if name not in self._settled and not self._has_its_object(name)
        ]
        free = defaultdict(list)
        for each in self._own if seeking else ():
            is_left_over = self._by_name.get(each.name) is not each and each.name not in self._settled
            if each.name in seeking or is_left_over:
                free[_kind(each.obj)].append(each)
        return [
            (Move(each, name), self._verdict(name, each))
            for name in seeking
            for each in free[_kind(self._desired[name])]
        ]

    def _has_its_object(self, name: str) -> bool:
        """Whether an object has this resource name, and is not provably another resource than the desired one.

        The desired `metadata.name` is ignored, since objects are never renamed.
        """
        current = self._by_name.get(name)
        return current is not None and is_same(_nameless(self._desired[name]), current.obj) is not False

    def _verdict(self, name: str, candidate: Composed) -> bool | None:
        desired, xr = self._desired[name], self._xr.obj
        if not namespace_of(xr) and candidate.ref.namespace not in ("", namespace_of(desired)):
            return False
        verdict = is_same(desired, candidate.obj)
        if verdict is None and name not in self._by_name:
            # The object was first created under this resource name if its generated name fits: a rename is being
            # undone.
            return name_of(candidate.obj) == composed_name(name_prefix(xr, desired), xr, name) or None
        return verdict


def renamed(inventory: list[Composed], moves: list[Move]) -> list[Composed]:
    """The inventory with the moves applied. An object whose resource name went to another object gets ""."""
    new_names: dict[Ref, str] = {move.source.ref: move.to for move in moves}
    taken = {(move.to, _kind(move.source.obj)) for move in moves}
    return [
        replace(
            each, name=new_names.get(each.ref, "" if (each.name, _kind(each.obj)) in taken else each.name)
        )
        for each in inventory
    ]


def successors_last(inventory: list[Composed], desired: Mapping[str, Obj]) -> list[Composed]:
    """Sort objects of the desired kind last, because the pipeline observes the last object of each name."""

    def is_desired(each: Composed) -> bool:
        wanted = desired.get(each.name, {})
        return _is_well_formed(wanted) and _kind(wanted) == _kind(each.obj)

    return sorted(inventory, key=is_desired)


def _check_declarations(declared: Mapping[str, list[str]]) -> None:
    targets: dict[str, str] = {}
    for name, former in declared.items():
        for old in former:
            if (first := targets.setdefault(old, name)) != name:
                raise SailplaneError(
                    f"{first} and {name} both have {MOVED_FROM}: {old}, which can move to only one. "
                    "Remove the annotation from the other."
                )
    for start in targets:
        path = [start]
        while (following := targets.get(path[-1])) and following not in path:
            path.append(following)
        if following == start:
            raise SailplaneError(
                f"the annotations {MOVED_FROM} form a cycle: {' > '.join([*path, start])}. Remove them."
            )


def _unambiguous(moves: list[Move]) -> list[Move]:
    sources, targets = Counter(move.source.ref for move in moves), Counter(move.to for move in moves)
    return [move for move in moves if sources[move.source.ref] == targets[move.to] == 1]


def _former_names(obj: Obj) -> list[str]:
    """The comma-separated names in `moved-from`. Listing several serves XRs that skipped an earlier rename."""
    text = dig(obj, "metadata", "annotations", MOVED_FROM)
    names = (each.strip(" \t\n\"'") for each in text.split(",")) if isinstance(text, str) else ()
    return list(filter(None, names))


def _nameless(desired: Obj) -> Obj:
    return patched(desired, {"metadata": {"name": None}})


def _is_well_formed(desired: Obj) -> bool:
    """Whether it has an apiVersion and a kind. `render` reports a resource that lacks them."""
    return all(desired.get(key) and isinstance(desired[key], str) for key in ("apiVersion", "kind"))


def _kind(obj: Obj) -> str:
    return str(GVK.of(obj))
