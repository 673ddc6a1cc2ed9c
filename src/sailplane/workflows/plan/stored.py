"""A resource's cloud side as its object remembers it, for a caller who cannot reach the cloud."""

from dataclasses import dataclass

from sailplane.api.objects import Obj, dig
from sailplane.formats import fieldpath
from sailplane.managed import history
from sailplane.managed.contract import (
    Change,
    Desired,
    Facts,
    ManagedKind,
    NothingToChange,
    Observation,
)
from sailplane.managed.parameters import all_parameters
from sailplane.workflows.plan.results import differences


@dataclass(frozen=True, slots=True)
class Stored(NothingToChange):
    live: Obj | None
    kind: ManagedKind

    async def observe(self, desired: Desired) -> Observation | None:
        if self.live is None or not history.exists(self.live):
            return None
        seen, changes = dig(self.live, "status", "atProvider") or {}, []
        for field in (
            differences(all_parameters(self.live), all_parameters(desired.obj)) if desired.compare else ()
        ):
            at = fieldpath.parse(field.path)
            before = field.before if field.before is not None else fieldpath.lookup(seen, at)
            is_ignored = any(at[: len(each)] == tuple(each) for each in desired.ignored)
            if before != field.after and not is_ignored and not is_reference(at, self.kind):
                pattern = tuple("*" if isinstance(step, int) else step for step in at)
                is_immutable = any(pattern[: len(each)] == each for each in self.kind.immutable)
                changes.append(Change(f"spec.forProvider.{field.path}", before, field.after, is_immutable))
        return Observation(Facts(desired.external_name, seen, desired.memory), changes)

    async def check(self, desired: Desired) -> None:
        """Only the provider could."""


def is_reference(at: tuple[str | int, ...], kind: ManagedKind) -> bool:
    """Whether the path lies in a field that only leads to a value."""
    return any(step in (each.ref_field, each.selector_field) for each in kind.references for step in at)
