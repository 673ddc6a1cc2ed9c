"""How an XR and all that lies beneath it are doing.

An XR stays Ready and Synced while the cloud refuses to update one of its resources, so its own conditions are not
enough. And a condition counts only if it is about the object's present generation, since an older one says nothing of
the new revision.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field

from sailplane.api.composites import children_of
from sailplane.api.conditions import READY, SYNCED, find_condition, is_true, is_waiting
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import GVK, Obj, Ref, dig, is_deleting, is_paused
from sailplane.api.ownership import controls
from sailplane.api.reads import Reader
from sailplane.composition.root_causes import headline

RESOURCES = "Resources"
"""The check that everything beneath the XR is Synced. The other two checks are its conditions Ready and Synced."""
_LONGEST_MESSAGE = 500

Get = Callable[[GVK, str, str], Awaitable[Obj | None]]


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    is_failure: bool = False
    """False while waiting may be all that it takes."""


@dataclass(frozen=True, slots=True)
class Health:
    passed: frozenset[str] = frozenset()
    """The checks that passed when they were last reported, for whatever generation."""
    problems: dict[str, Problem] = field(default_factory=dict)
    """Why each check does not pass for the present generation."""

    def problem(self, expected: Collection[str]) -> Problem | None:
        return _worst([problem for check, problem in self.problems.items() if check in expected])


async def health_of(xr: Obj, reader: Reader, get: Get) -> Health:
    """`get` reads the objects beneath the XR, from the cache or from the API server."""
    passed = {type_ for type_ in (READY, SYNCED) if is_true(xr, type_)}
    beneath = _worst(await _beneath(xr, reader, get, {Ref.of(xr)}))
    # The resources of an XR that is still being created have proved nothing yet.
    if READY in passed and not (beneath and beneath.is_failure):
        passed.add(RESOURCES)
    found = {SYNCED: _problem(xr, SYNCED), RESOURCES: beneath, READY: _problem(xr, READY)}
    return Health(frozenset(passed), {check: problem for check, problem in found.items() if problem})


def _worst(problems: list[Problem]) -> Problem | None:
    return max(problems, key=lambda each: each.is_failure, default=None)


async def _beneath(parent: Obj, reader: Reader, get: Get, seen: set[Ref]) -> list[Problem]:
    problems = []
    for ref in children_of(parent):
        if ref in seen:
            continue
        seen.add(ref)
        try:
            if not {"managed", "composite"} & {*(await reader.resource(ref.gvk)).categories}:
                continue  # Other kinds have no condition Synced. The XR's Ready speaks for them.
            obj = await get(ref.gvk, ref.name, ref.namespace)
        except (Forbidden, KindNotServed) as error:
            problems.append(Problem(f"{ref} cannot be read: {error}"[:_LONGEST_MESSAGE], is_failure=True))
            continue
        if obj is None:
            problems.append(Problem(f"{ref} does not exist yet"))
        elif controls(parent, obj) and not (is_paused(obj) or is_deleting(obj)):
            problems += filter(None, [_problem(obj, SYNCED)])
            problems += await _beneath(obj, reader, get, seen)
    return problems


def _problem(obj: Obj, type_: str) -> Problem | None:
    condition = find_condition(obj, type_)
    generation = dig(obj, "metadata", "generation")
    if condition is None or condition.get("observedGeneration") not in (None, generation):
        return Problem(f"{Ref.of(obj)} has not been reconciled yet")
    if condition.get("status") == "True":
        return None
    said = str(condition.get("message") or condition.get("reason") or "")
    is_failure = type_ == SYNCED and condition.get("status") == "False" and not is_waiting(said)
    return Problem(f"{Ref.of(obj)} is not {type_}: {headline(said)}"[:_LONGEST_MESSAGE], is_failure)
