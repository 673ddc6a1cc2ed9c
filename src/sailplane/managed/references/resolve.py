"""Filling fields from other managed resources, by name or by selector.

As upstream, a field that has a value is left alone unless its policy says `resolve: Always`, and a selector
records its choice in the reference beside it. Unlike upstream, a resource that is about to be created renews
the values that were resolved for it, since their targets may have been created again in the meantime.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sailplane.api.failures import Forbidden, KindNotServed
from sailplane.api.objects import Obj, clone, dig, name_of, namespace_of
from sailplane.api.selectors import describe
from sailplane.clock import parse_timestamp
from sailplane.managed.contract import ManagedKind
from sailplane.managed.parameters import SECTIONS, blocks_at, listed, parameters_of, with_parameters
from sailplane.managed.references.provenance import noting_resolved, was_resolved
from sailplane.managed.references.targets import Targets, obstacle, source_value
from sailplane.managed.view import View


@dataclass(frozen=True, slots=True)
class Resolution:
    obj: Obj
    """With the values filled in, unless there are problems."""
    problems: list[str]
    retry_after: float | None = None
    """Set where only the passing of time will help."""


class _Unresolved(Exception):
    def __init__(self, field_name: str, why: str, retry_after: float | None = None) -> None:
        super().__init__(f"{field_name}: {why}")
        self.retry_after = retry_after


@dataclass(frozen=True, slots=True)
class Resolver:
    kind: ManagedKind
    view: View
    now: datetime
    settling: float

    async def resolve(self, obj: Obj, *, renew: bool = False) -> Resolution:
        resolved = obj
        filled: Obj = {}
        problems: list[str] = []
        delays: list[float] = []
        for section in SECTIONS:
            parameters = clone(parameters_of(obj, section))
            for reference in self.kind.references if parameters else ():
                for path, block in blocks_at(parameters, reference.parent, f"spec.{section}"):
                    value_path, before = f"{path}.{reference.value_field}", block.get(reference.value_field)
                    site = _Site(block, Targets(obj, reference, self.view), self)
                    try:
                        await site.fill(renew=renew and was_resolved(obj, value_path, before))
                    except _Unresolved as problem:
                        problems.append(f"{path}.{problem}")
                        delays += [problem.retry_after] if problem.retry_after else []
                    if block.get(reference.value_field) != before:
                        filled[value_path] = block[reference.value_field]
            resolved = with_parameters(resolved, parameters, section)
        if problems:
            return Resolution(obj, problems, max(delays, default=None))
        return Resolution(noting_resolved(resolved, filled), [])


@dataclass(frozen=True, slots=True)
class _Site:
    """One place in the parameters where a value, its reference and its selector stand together."""

    block: Obj = field(repr=False)
    targets: Targets
    resolver: Resolver

    async def fill(self, *, renew: bool) -> None:
        reference = self.targets.reference
        refs = listed(self.block.get(reference.ref_field))
        selector = self.block.get(reference.selector_field)
        own = namespace_of(self.targets.dependant)
        for name, entry in (
            (reference.selector_field, selector),
            *((reference.ref_field, ref) for ref in refs),
        ):
            if (other := dig(entry, "namespace")) and other != own:
                raise _Unresolved(name, f"it names the namespace {other}, but can reach only its own, {own}")
        is_empty = not listed(self.block.get(reference.value_field))
        always = any(map(_is_always, refs if selector is None else [selector]))
        by_selector = selector is not None and (always or (is_empty and not refs))
        try:
            if by_selector:
                await self._select(selector or {}, waiting=is_empty)
            elif is_empty or always or renew:
                await self._follow(refs, required=is_empty or always)
        except (KindNotServed, Forbidden) as error:
            policies = [selector] if by_selector else refs
            if (is_empty or always) and not all(map(_is_optional, policies)):
                name = reference.selector_field if by_selector else reference.ref_field
                why = f"{reference.target} cannot be read; is its Provider installed? ({error})"
                raise _Unresolved(name, why) from None

    async def _follow(self, refs: list[Obj], *, required: bool) -> None:
        reference = self.targets.reference
        values, obstacles = [], []
        for ref in refs:
            target = await self.targets.named(name := ref.get("name") or "")
            if target is None and not required:
                # The target's object may have been orphaned, and then the value is as good as ever.
                return
            why = obstacle(target, reference) if target else f"there is no {reference.target.kind} {name}"
            if target and not why:
                values.append(source_value(target, reference))
            elif not _is_optional(ref):
                obstacles.append(why)
        if obstacles:
            raise _Unresolved(reference.ref_field, ", ".join(obstacles))
        if values:
            self._put(reference.value_field, values)

    async def _select(self, selector: Obj, *, waiting: bool) -> None:
        reference = self.targets.reference
        matches = await self.targets.matching(selector, waiting=waiting)
        chosen = matches if reference.many else matches[:1]
        obstacles = [why for target in chosen if (why := obstacle(target, reference))]
        if not chosen or obstacles:
            if not waiting:
                await self.targets.matching(selector, waiting=True)
            # Even an optional list waits for matches that are on their way, or it would stay short for good.
            if _is_optional(selector) and not (reference.many and chosen):
                return
            found = (
                f"but {', '.join(obstacles)}" if chosen else f"and there is no such {reference.target.kind}"
            )
            raise _Unresolved(reference.selector_field, f"it selects {_describe(selector)}, {found}")
        if reference.many and waiting and (delay := self._unsettled_for(chosen)) > 0:
            why = f"it selects {_describe(selector)}, and more matches may be about to arrive"
            raise _Unresolved(reference.selector_field, why, delay)
        chosen.sort(key=lambda target: str(source_value(target, reference)))
        self._put(reference.value_field, [source_value(target, reference) for target in chosen])
        self._put(reference.ref_field, [{"name": name_of(target)} for target in chosen])

    def _unsettled_for(self, matches: list[Obj]) -> float:
        """Objects that are applied together arrive one by one, and the first may be Ready before the last."""
        created = (dig(obj, "metadata", "creationTimestamp") for obj in (self.targets.dependant, *matches))
        ages = [(self.resolver.now - at).total_seconds() for at in map(parse_timestamp, created) if at]
        # An API server whose clock runs ahead must not hold the selector up for longer.
        return max((self.resolver.settling - age for age in ages if age > -self.resolver.settling), default=0)

    def _put(self, name: str, values: list[Any]) -> None:
        self.block[name] = values if self.targets.reference.many else values[0]


def _is_always(ref_or_selector: Obj | None) -> bool:
    return bool(dig(ref_or_selector, "policy", "resolve") == "Always")


def _is_optional(ref_or_selector: Obj | None) -> bool:
    return bool(dig(ref_or_selector, "policy", "resolution") == "Optional")


def _describe(selector: Obj) -> str:
    labels = describe(selector.get("matchLabels") or {})
    wanted = f"the labels {labels}" if labels else "any labels"
    return f"{wanted} under the same controller" if selector.get("matchControllerRef") else wanted
