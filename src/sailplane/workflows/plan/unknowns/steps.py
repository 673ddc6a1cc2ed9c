"""Calls one step's function as often as it takes to tell which parts of its response are known."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import msgspec

from sailplane.api.objects import GVK, Obj, Ref
from sailplane.builtin.functions.embedded.bundles import source_text
from sailplane.builtin.functions.inputs import TOLERATED
from sailplane.builtin.functions.patch_and_transform import function as patch_and_transform
from sailplane.errors import SailplaneError
from sailplane.formats.unknown import holds_unknown, is_unknown
from sailplane.pipeline.contract import (
    Item,
    LimitExceeded,
    Request,
    Requirements,
    Response,
    Selector,
    Severity,
    State,
    Transient,
    fatal,
)
from sailplane.pipeline.run import Step
from sailplane.workflows.plan.unknowns import hints, plain_form
from sailplane.workflows.plan.unknowns.merging import Merger
from sailplane.workflows.plan.unknowns.registry import Unknowns
from sailplane.workflows.plan.unknowns.scenarios import ABSENT, Scenario, placeholders_in
from sailplane.workflows.plan.unknowns.stand_ins import Override

MOST_RUNS = 64
_MOST_PROBES = 24
_PLAIN_RUNS, _RUNS_FOR_REMAINDERS = 3, 10
_ENOUGH = 3
"""After this many calls, a plan takes what it has learned about a program to hold for the others too."""


class _Run(NamedTuple):
    scenario: Scenario
    response: Response

    @property
    def failure(self) -> str:
        return next((each.message for each in self.response.results if each.severity is Severity.FATAL), "")

    @property
    def flaws(self) -> list[str]:
        """What the program has passed over, such as a value that is not base64. A stand-in may be the cause."""
        tolerated = (each.message for each in self.response.results if each.reason == TOLERATED)
        return [each for each in tolerated if not each.startswith("invalid input")]

    def is_better_than(self, other: "_Run") -> bool:
        if other.failure:
            return not self.failure or _line_of(self.failure) > _line_of(other.failure)
        return not self.failure and len(self.flaws) < len(other.flaws)


def text_of(step: Step) -> str:
    """The step's program: its input, and the source of its function if that is embedded."""
    bundle = getattr(step.function, "keywords", {}).get("bundle")
    return hints.text_of(step.input or {}) + (f"\n{source_text(bundle)}" if bundle else "")


@dataclass
class PlannedStep:
    """A `Function`. It runs the step's own just once, unless the request holds unknown values or the output varies."""

    step: Step
    unknowns: Unknowns
    placeholders: set[str]
    doubts: list[str] = field(default_factory=list)
    """The resources that the last call has returned for only some of the stand-ins."""

    async def __call__(self, request: Request) -> Response:
        self.doubts = []
        plain = plain_form.of_request(request)
        given = msgspec.json.encode(plain).decode()
        placeholders = placeholders_in(given, self.placeholders)
        keeps_markers = getattr(self.step.function, "func", self.step.function) is patch_and_transform.run
        if keeps_markers and not placeholders:
            return await self.step.function(request)
        usual = Scenario(0, self.unknowns, placeholders, keeps_markers)
        trials = _Trials(self.step, request, plain, usual, bool(placeholders) or is_unknown(given))
        runs = await trials.successes()
        if len(runs) == 1:
            return runs[0].response
        origin = (str(Ref.of(request.observed.composite.resource)), self.step.name)
        is_repeatable = keeps_markers or all(each.response.varies is False for each in runs)
        merger = Merger([each.scenario for each in runs], origin, given + trials.text, is_repeatable)
        return self._merged(merger, [each.response for each in runs], request)

    def _merged(self, merger: Merger, responses: list[Response], request: Request) -> Response:
        states = [plain_form.of_state(each.desired) for each in responses]
        resources = {}
        for name, items in merger.aligned([each["resources"] for each in states], ("resources",)).items():
            if ABSENT not in items:
                resources[name] = _merged_item(merger, items, name)
                continue
            self.doubts.append(name if name in merger.given else "")
            if name in request.observed.resources:
                at = next(at for at, each in enumerate(items) if each is not ABSENT)
                resources[name] = plain_form.to_item(items[at])
        composite = _merged_item(merger, [each["composite"] for each in states], "")
        required = merger.value([plain_form.of_selectors(each) for each in responses], ("requirements",))
        if holds_unknown(required):
            raise SailplaneError(
                "which objects it requires depends on a value that is known only after an apply"
            )
        selectors = {key: Selector(**each | {"gvk": GVK(*each["gvk"])}) for key, each in required.items()}
        first = responses[0]
        results = [
            replace(result, message=message)
            for result, *others in zip(*(each.results for each in responses), strict=False)
            if (message := merger.common([each.message for each in (result, *others)])) is not ABSENT
        ]
        context = merger.aligned([dict(each.context) for each in responses], ("context",))
        return Response(
            State(composite, resources),
            {key: merger.value(values, ("context", key)) for key, values in context.items()},
            results,
            [each for each in first.conditions if all(each in other.conditions for other in responses)],
            Requirements(selectors, first.requirements.schemas),
        )


@dataclass
class _Trials:
    step: Step
    request: Request
    plain: Obj
    usual: Scenario
    has_unknowns: bool
    count: int = 0

    @cached_property
    def text(self) -> str:
        return "" if self.usual.keeps_markers else text_of(self.step)

    @cached_property
    def program(self) -> str:
        return f"{self.step.function_name}/{hash(msgspec.json.encode(self.request.input))}"

    async def successes(self) -> list[_Run]:
        """Two runs or more that have succeeded, or else the one run whose response holds as it is."""
        if not self.has_unknowns:
            return await self._repeated()
        unknowns = self.usual.unknowns
        overrides = unknowns.needs.get(self.program, {})
        first = await self._run(0, overrides)
        if first.failure and unknowns.in_vain[self.program] < _ENOUGH:
            first, overrides = await self._repaired(first, overrides)
        elif first.flaws and unknowns.in_vain[flawed := f"{self.program}/flaws"] < _ENOUGH:
            first, overrides = await self._repaired(first, overrides)
            unknowns.in_vain[flawed] += bool(first.flaws)
        count = _RUNS_FOR_REMAINDERS if hints.reduces(self.text) else _PLAIN_RUNS
        runs = [first, *[await self._run(at, overrides) for at in range(1, count)]]
        for at, (name, probe) in enumerate(list(self._probes(first.scenario))[:_MOST_PROBES], count):
            runs.append(await self._run(at, overrides | dict.fromkeys(name, probe)))
        if len(good := [each for each in runs if not each.failure]) > 1:
            return good
        unknowns.in_vain[self.program] += 1
        failed = next(each for each in runs if each.failure)
        message = str(failed.scenario.original(failed.failure))
        if self._suspects(first.scenario):
            message += "\nIt reads values that are known only after an apply, and failed with the stand-ins for them."
        return [_Run(failed.scenario, fatal(message))]

    async def _repeated(self) -> list[_Run]:
        """Run a second time if the output may depend on chance or on the time."""
        unknowns, first = self.usual.unknowns, await self._run(0, {})
        if first.failure or first.response.varies is False:
            return [first]
        is_trusted = unknowns.repeated[self.program] >= _ENOUGH and self.program not in unknowns.varying
        if first.response.varies is None and is_trusted:
            return [first]
        second = await self._run(1, {})
        if second.failure or second.response == first.response:
            unknowns.repeated[self.program] += 1
            return [first]
        unknowns.varying.add(self.program)
        return [first, second]

    async def _repaired(self, run: _Run, overrides: dict[str, Override]) -> tuple[_Run, dict[str, Override]]:
        """Try other shapes for one field after another. Keep each with which the program gets further."""
        suspects = self._suspects(run.scenario)
        # The error quotes the line on which the program has failed, so the fields that it names go first.
        for name in sorted(suspects, key=lambda each: not hints.mentions(run.failure, each)):
            for other in hints.alternatives(self.text, name):
                if not (run.failure or run.flaws) or self.count >= MOST_RUNS - _MOST_PROBES:
                    return run, overrides
                tried = await self._run(0, more := overrides | {suspects[name]: other})
                if tried.is_better_than(run):
                    run, overrides = tried, more
                    self.usual.unknowns.needs[self.program] = more
                    break
        return run, overrides

    def _suspects(self, scenario: Scenario) -> dict[str, str]:
        """Of `scenario.names`, those that the program may read. It may be any, if the step's input names none."""
        named = {name: first for name, first in scenario.names.items() if hints.mentions(self.text, name)}
        return named or scenario.names

    def _probes(self, scenario: Scenario) -> Iterator[tuple[list[str], Override]]:
        named = [each for each in sorted(scenario.names) if hints.mentions(self.text, each)]
        found: dict[Override, list[str]] = {}
        for name in named:
            for probe in hints.probes(self.text, name):
                found.setdefault(probe, []).append(scenario.names[name])
        return ((names, probe) for probe, names in found.items())

    async def _run(self, number: int, overrides: Mapping[str, Override]) -> _Run:
        self.count += 1
        usual = self.usual
        scenario = Scenario(number, usual.unknowns, usual.placeholders, usual.keeps_markers, overrides)
        request = (
            plain_form.to_request(self.request, scenario.filled(self.plain))
            if self.has_unknowns
            else self.request
        )
        try:
            return _Run(scenario, await self.step.function(replace(request, variation=number + 1)))
        except SailplaneError as error:
            # After a first run that has ended, it is a stand-in, such as a large number, that has exceeded a limit.
            if isinstance(error, Transient) or (isinstance(error, LimitExceeded) and self.count == 1):
                raise
            return _Run(scenario, fatal(str(error)))


def _line_of(failure: str) -> int:
    return int(found[1]) if (found := re.search(r"(?:\bline |\.\w+:)(\d{1,9})", failure)) else 0


def _merged_item(merger: Merger, items: list[Obj], name: str) -> Item:
    """A resource that is ready for some stand-ins counts as ready, since a plan assumes that resources become so."""
    parts = {
        part: merger.aligned([each[part] for each in items], (name, part))
        for part in ("resource", "connection_details")
    }
    merged: Obj = {
        part: {key: merger.value(values, (name, part, key)) for key, values in fields.items()}
        for part, fields in parts.items()
    }
    verdicts = [each["ready"] for each in items]
    return plain_form.to_item(
        merged | {"ready": next(each for each in (True, None, False) if each in verdicts)}
    )
