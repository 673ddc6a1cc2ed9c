"""Resolves one field from its reference or selector, such as `zoneId` from `zoneIdRef` or `zoneIdSelector`."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import Obj, dig, labels_of, name_of, namespace_of
from sailplane.api.selectors import describe
from sailplane.clock import parse_timestamp
from sailplane.formats import fieldpath
from sailplane.managed.contract import Reference
from sailplane.managed.fields.owners import FieldOwners
from sailplane.managed.fields.paths import listed
from sailplane.managed.fields.record import Resolved, digest
from sailplane.managed.references.digests import created_at, incarnations, ref_digest, selector_digest
from sailplane.managed.references.targets import Targets, source_value, why_unusable


class Unresolved(Exception):
    def __init__(self, field_name: str, why: str, retry_after: float | None = None) -> None:
        super().__init__(f"{field_name}: {why}")
        self.retry_after = retry_after


@dataclass(slots=True)
class ReferenceField:
    block: Obj = field(repr=False)
    """The part of the spec that holds the value, reference and selector fields. It is edited in place."""
    path: str
    targets: Targets
    now: datetime
    settling: float
    sources: list[Obj] = field(default_factory=list)
    """The objects that `fill` has taken the value from."""
    _newest: str | None = None
    """The creation time of the selector's newest match. None until the selector has made a choice."""

    async def fill(self, previous: Resolved | None, *, is_filled_in: bool, renew: bool) -> Resolved | None:
        """Resolve the field. Returns its new record, or None if the value did not come from the reference."""
        if not (self._refs or self._selector is not None or previous):
            return None
        self._require_own_namespace()
        previous = await self._undo_if_edited(previous, is_filled_in)
        refs, selector = self._refs, self._selector
        is_empty = not listed(self._value)
        always = any(map(_is_always, refs if selector is None else [selector]))
        by_selector = selector is not None and (always or (is_empty and not refs))
        try:
            if by_selector:
                await self._select(selector or {}, waiting=is_empty)
            elif is_empty or always:
                await self._resolve_refs()
            elif previous and previous.value == digest(self._value):
                previous = await self._refresh(previous, renew=renew)
        except (KindNotServed, Forbidden) as error:
            policies = [selector] if by_selector else refs
            if (is_empty or always) and not all(map(_is_optional, policies)):
                name = self._reference.selector_field if by_selector else self._reference.ref_field
                why = f"{self._reference.target} cannot be read; is its Provider installed? ({error})"
                raise Unresolved(name, why) from None
        return self._outcome(previous)

    @property
    def _reference(self) -> Reference:
        return self.targets.reference

    @property
    def _value(self) -> Any:
        return self.block.get(self._reference.value_field)

    @property
    def _refs(self) -> list[Obj]:
        return listed(self.block.get(self._reference.ref_field))

    @property
    def _selector(self) -> Obj | None:
        return self.block.get(self._reference.selector_field)

    def _require_own_namespace(self) -> None:
        reference, own = self._reference, namespace_of(self.targets.dependant)
        refs = [(reference.ref_field, ref) for ref in self._refs]
        for name, entry in ((reference.selector_field, self._selector), *refs):
            if (other := dig(entry, "namespace")) and other != own:
                raise Unresolved(name, f"it names the namespace {other}, but can reach only its own, {own}")

    async def _undo_if_edited(self, previous: Resolved | None, is_filled_in: bool) -> Resolved | None:
        """If the reference or selector was edited, remove what it had resolved. Returns `previous` if still valid."""
        reference = self._reference
        if previous is None:
            # A newly added reference overrides a late-initialized value.
            if is_filled_in:
                await self._remove_unless_applied(reference.value_field)
            return None
        selector = selector_digest(self._selector)
        is_same_selector = previous.selector == selector
        if previous.is_selected and previous.ref == ref_digest(self._refs) and not is_same_selector:
            await self._remove_unless_applied(reference.ref_field)
        if previous.ref == ref_digest(self._refs) and (self._refs or is_same_selector):
            return replace(previous, selector=selector, is_selected=previous.is_selected and is_same_selector)
        if previous.value == digest(self._value):
            await self._remove_unless_applied(reference.value_field)
        return None

    async def _remove_unless_applied(self, name: str) -> None:
        """Remove a resolved field, unless the user's manifest now sets it to the same value."""
        has_reference = bool(self._refs) or self._selector is not None
        owners = await FieldOwners.of(self.targets.dependant, self.targets.reader)
        # If the reference is gone and nobody applies the spec (Helm only patches), managedFields cannot show whether
        # the user replaced the reference with its value. The value is then kept.
        is_origin_unknown = not (has_reference or owners.is_applied(("spec",)))
        if not (is_origin_unknown or owners.is_applied(fieldpath.parse(f"{self.path}.{name}"))):
            self.block.pop(name, None)

    async def _refresh(self, previous: Resolved, *, renew: bool) -> Resolved:
        """Update the value if its target was recreated. With `renew` (before a create), resolve it again or raise."""
        found = [await self.targets.named(ref.get("name") or "") for ref in self._refs]
        targets = [each for each in found if each]
        if len(targets) < len(found):
            # The target's object may have been deleted with an orphan policy, so the value stays valid.
            await self._select_replacements(previous, targets)
        elif renew:
            await self._resolve_refs()
        elif targets and not any(why_unusable(each, self._reference) for each in targets):
            if not previous.targets or previous.is_outdated:
                return self._start_tracking(previous, targets)
            if previous.targets != incarnations(targets):
                self._set_value_from(targets)
        return previous

    def _start_tracking(self, previous: Resolved, targets: list[Obj]) -> Resolved:
        """Record the targets of a value that was resolved before Sailplane tracked it.

        If the value no longer matches them, it is only marked as outdated, since the mismatch may be years old.
        """
        values = {str(source_value(each, self._reference)) for each in targets}
        labels = (dig(self._selector, "matchLabels") or {}) if previous.is_selected else {}
        is_current = values == set(map(str, listed(self._value))) and all(
            labels.items() <= labels_of(each).items() for each in targets
        )
        newest = max(map(created_at, targets)) if previous.is_selected else ""
        is_outdated = not (is_current or previous.in_list)
        return replace(previous, targets=incarnations(targets), newest=newest, is_outdated=is_outdated)

    async def _select_replacements(self, previous: Resolved, left: list[Obj]) -> None:
        """Replace selected targets that are gone, if exactly as many matches were created since the selection."""
        if self._selector is None or not (previous.is_selected and previous.newest) or previous.is_outdated:
            return
        matches = await self.targets.matching(self._selector, waiting=False)
        kept = set(map(name_of, left))
        younger = [
            each for each in matches if created_at(each) > previous.newest and name_of(each) not in kept
        ]
        is_ready = not any(why_unusable(each, self._reference) for each in (*left, *younger))
        if is_ready and len(left) + len(younger) == len(self._refs):
            self._choose([*left, *younger], matches)

    async def _resolve_refs(self) -> None:
        reference = self._reference
        targets, obstacles = [], []
        for ref in self._refs:
            target = await self.targets.named(name := ref.get("name") or "")
            why = why_unusable(target, reference) if target else f"there is no {reference.target.kind} {name}"
            if target and not why:
                targets.append(target)
            elif not _is_optional(ref):
                obstacles.append(why)
        if obstacles:
            raise Unresolved(reference.ref_field, ", ".join(obstacles))
        if targets:
            self._set_value_from(targets)

    async def _select(self, selector: Obj, *, waiting: bool) -> None:
        reference = self._reference
        matches = await self.targets.matching(selector, waiting=waiting)
        chosen = matches if reference.many else matches[:1]
        obstacles = [why for target in chosen if (why := why_unusable(target, reference))]
        if not chosen or obstacles:
            if not waiting:
                await self.targets.matching(selector, waiting=True)
            # A list waits for unready matches even if its selector is optional. Otherwise it would omit them for good.
            if _is_optional(selector) and not (reference.many and chosen):
                return
            found = (
                f"but {', '.join(obstacles)}" if chosen else f"and there is no such {reference.target.kind}"
            )
            raise Unresolved(reference.selector_field, f"it selects {_describe(selector)}, {found}")
        if reference.many and waiting and (delay := self._unsettled_for(chosen)) > 0:
            why = f"it selects {_describe(selector)}, and more matches may be about to arrive"
            raise Unresolved(reference.selector_field, why, delay)
        self._choose(chosen, matches)

    def _unsettled_for(self, matches: list[Obj]) -> float:
        """Seconds to wait for more matches. Of objects applied together, one may be Ready before the last exists."""
        created = map(parse_timestamp, map(created_at, (self.targets.dependant, *matches)))
        ages = [(self.now - at).total_seconds() for at in created if at]
        # Timestamps far in the future are ignored, so that clock skew cannot delay the selector for long.
        return max((self.settling - age for age in ages if age > -self.settling), default=0)

    def _choose(self, chosen: list[Obj], matches: list[Obj]) -> None:
        chosen = sorted(chosen, key=lambda target: str(source_value(target, self._reference)))
        self._set_value_from(chosen)
        self._put(self._reference.ref_field, [{"name": name_of(target)} for target in chosen])
        self._newest = max(map(created_at, matches))

    def _set_value_from(self, targets: list[Obj]) -> None:
        self.sources = targets
        self._put(self._reference.value_field, [source_value(target, self._reference) for target in targets])

    def _put(self, name: str, values: list[Any]) -> None:
        self.block[name] = values if self._reference.many else values[0]

    def _outcome(self, previous: Resolved | None) -> Resolved | None:
        if not self.sources:
            return previous if previous and previous.value == digest(self._value) else None
        is_selected = self._newest is not None or bool(previous and previous.is_selected)
        return Resolved(
            digest(self._value),
            ref_digest(self._refs),
            selector_digest(self._selector),
            incarnations(self.sources),
            is_selected,
            self._newest or (previous.newest if previous else ""),
        )


def _is_always(ref_or_selector: Obj | None) -> bool:
    return bool(dig(ref_or_selector, "policy", "resolve") == "Always")


def _is_optional(ref_or_selector: Obj | None) -> bool:
    return bool(dig(ref_or_selector, "policy", "resolution") == "Optional")


def _describe(selector: Obj) -> str:
    labels = describe(selector.get("matchLabels") or {})
    wanted = f"the labels {labels}" if labels else "any labels"
    return f"{wanted} under the same controller" if selector.get("matchControllerRef") else wanted
