"""Merges the outputs of several runs into one, with a marker wherever they differ."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sailplane.api.objects import Obj
from sailplane.formats.unknown import marker_for
from sailplane.workflows.plan.unknowns.registry import Unknown
from sailplane.workflows.plan.unknowns.scenarios import ABSENT, Scenario

_SAMPLES = 3


@dataclass(frozen=True, slots=True)
class Merger:
    scenarios: Sequence[Scenario]
    origin: tuple[str, ...]
    """Tells this step of this XR from all others."""
    given: str
    """The request and the program, as text."""
    is_repeatable: bool

    def value(self, values: Sequence[Any], at: tuple[str | int, ...]) -> Any:
        """`values` has what each run returned at the path `at`."""
        if (common := self.common(values)) is not ABSENT:
            return common
        if all(isinstance(each, dict) or each is ABSENT for each in values):
            fields = self.aligned([{} if each is ABSENT else each for each in values], at)
            if not any(ABSENT in found and self._is_made_up(key) for key, found in fields.items()):
                return {key: self.value(found, (*at, key)) for key, found in fields.items()}
        elif all(isinstance(each, list) and len(each) == len(values[0]) for each in values):
            return [self.value(found, (*at, index)) for index, found in enumerate(zip(*values, strict=True))]
        return self._marker(values, at)

    def common(self, values: Sequence[Any]) -> Any:
        """The value that all runs agree on, or from which each got its own by filling in stand-ins. Else `ABSENT`."""
        first = values[0]
        if all(each == first for each in values):
            return first
        original = self.scenarios[0].original(first)
        pairs = zip(self.scenarios, values, strict=True)
        fits = isinstance(original, str) and all(
            scenario.filled(original) == each for scenario, each in pairs
        )
        return original if fits else ABSENT

    def aligned(self, maps: Sequence[Obj], at: tuple[str | int, ...]) -> dict[str, list[Any]]:
        """For each key, its value in each run. Keys that differ only by the stand-ins in them count as one."""
        rest, found = [dict(each) for each in maps], {}
        for run, scenario in enumerate(self.scenarios):
            for key in list(rest[run]):
                is_shared = all(key in each for each in rest)
                name = key if is_shared else str(scenario.original(key))
                keys = [key if is_shared else each.text(name) for each in self.scenarios]
                if keys[run] != key:
                    name, keys = key, [key] * len(rest)
                found[name] = [each.pop(its, ABSENT) for each, its in zip(rest, keys, strict=True)]
        return self._paired(found, at)

    def _paired(self, found: dict[str, list[Any]], at: tuple[str | int, ...]) -> dict[str, list[Any]]:
        """Pair up, in their order, the keys that each run has computed from its stand-ins, if all have as many."""
        lone = [key for key, values in found.items() if ABSENT in values and self._is_made_up(key)]
        by_run = [
            [key for key in lone if found[key][run] is not ABSENT] for run in range(len(self.scenarios))
        ]
        if len(set(map(len, by_run))) > 1:
            return found
        paired = {
            self._marker(keys, (*at, "key", index)): [found[key][run] for run, key in enumerate(keys)]
            for index, keys in enumerate(zip(*by_run, strict=True))
        }
        return {key: values for key, values in found.items() if key not in lone} | paired

    def _is_made_up(self, key: str) -> bool:
        """Whether a key comes from a stand-in, all of which have digits, rather than from a condition."""
        return bool(re.search(r"\d", key)) and key not in self.given

    def _marker(self, values: Sequence[Any], at: tuple[str | int, ...]) -> str:
        samples = tuple({repr(each): each for each in values}.values())[:_SAMPLES]
        # Two objects may compute the same name, one to have it and one to refer to it, and must get the same marker.
        # That must also be the same in every round of the plan, which it would not be for a random text.
        is_telling = len(samples) == _SAMPLES and all(isinstance(each, str) for each in samples)
        marker = marker_for(*samples) if self.is_repeatable and is_telling else marker_for(*self.origin, *at)
        name = next(step for step in reversed(at) if isinstance(step, str))
        self.scenarios[0].unknowns.by_marker.setdefault(marker, Unknown(name, samples=samples))
        return marker
