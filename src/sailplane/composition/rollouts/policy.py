"""The annotations with which a Composition asks for rollouts."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sailplane.api.objects import Obj, annotations_of
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.formats.text import did_you_mean

PREFIX = "sailplane.dev/rollout-"
WAVES, PAUSE, TIMEOUT, APPROVAL = (PREFIX + name for name in ("waves", "pause", "timeout", "approval"))
MOST_WAVES = 100

_SIZE = re.compile(r"([0-9]{1,9})(%?)")
_NAME = r"[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?"
_LABEL = re.compile(rf"((?:[a-z0-9.-]{{1,253}}/)?{_NAME})\s*=\s*({_NAME})", re.ASCII)


@dataclass(frozen=True, slots=True)
class Wave:
    """The XRs with `labels`, or as many as bring the total to `count` or to `percent`. By default, all the rest."""

    labels: Mapping[str, str] = field(default_factory=dict)
    count: int | None = None
    percent: int = 100

    def goal(self, total: int) -> int | None:
        """How many of `total` XRs have been admitted when this wave is full. None if it has no limit."""
        if self.count is None and self.percent < 100:
            return math.ceil(total * self.percent / 100)
        return self.count

    def __str__(self) -> str:
        labels = "&".join(f"{key}={value}" for key, value in self.labels.items())
        return labels or (f"{self.percent}%" if self.count is None else str(self.count))


THE_REST = Wave()


@dataclass(frozen=True, slots=True)
class Policy:
    waves: tuple[Wave, ...] = (THE_REST,)
    pause: float = 60.0
    """Seconds for which a wave must stay healthy before the next begins."""
    timeout: float = 600.0
    """Seconds within which a wave must become healthy."""
    needs_approval: bool = False


def asks_for_rollouts(composition: Obj) -> bool:
    """Also true if the annotations are invalid, so that a typo cannot send a revision to all XRs at once."""
    return any(key.startswith(PREFIX) for key in annotations_of(composition))


def policy_of(composition: Obj) -> Policy:
    fields, problems = _parse(composition)
    if problems:
        raise SailplaneError(" ".join(problems.values()))
    return Policy(**fields)


def problems_in(composition: Obj) -> dict[str, str]:
    """What is wrong with the annotations, by their keys."""
    return _parse(composition)[1]


def _parse(composition: Obj) -> tuple[dict[str, Any], dict[str, str]]:
    given = {key: text or "" for key, text in annotations_of(composition).items() if key.startswith(PREFIX)}
    fields, problems = {}, {}
    for key, text in given.items():
        if key not in _PARSERS:
            names = [each.removeprefix(PREFIX) for each in _PARSERS]
            hint = did_you_mean(key.removeprefix(PREFIX), names).replace("mean ", f"mean {PREFIX}")
            problems[key] = f"The annotation {key} is unknown.{hint or ' Use ' + ', '.join(_PARSERS) + '.'}"
            continue
        name, parse = _PARSERS[key]
        try:
            fields[name] = parse(text.strip())
        except SailplaneError as error:
            problems[key] = f"The annotation {key} is invalid: {error}."
    if PAUSE in given and WAVES not in given and not problems:
        problems[PAUSE] = f"The annotation {PAUSE} has no waves to pause between. Set {WAVES}, or remove it."
    return fields, problems


def _waves(text: str) -> tuple[Wave, ...]:
    if text.count(",") >= MOST_WAVES:
        raise SailplaneError(f"it has more than {MOST_WAVES} waves")
    waves = [parse_wave(each.strip()) for each in text.split(",")]
    for index, wave in enumerate(waves):
        if earlier := next((each for each in waves[:index] if _includes(each, wave)), None):
            raise SailplaneError(
                f"the wave {wave} would be empty, since {earlier} comes before it. "
                "Counts and shares include the earlier waves, so they must grow, as in 5, 25%, 50%"
            )
    return tuple(waves if waves[-1] == THE_REST else [*waves, THE_REST])


def _includes(earlier: Wave, later: Wave) -> bool:
    if earlier == THE_REST:
        return True
    if earlier.labels or later.labels:
        return bool(earlier.labels) and earlier.labels.items() <= later.labels.items()
    if earlier.count and later.count:
        return earlier.count >= later.count
    return not (earlier.count or later.count) and earlier.percent >= later.percent


def parse_wave(text: str) -> Wave:
    if size := _SIZE.fullmatch(text):
        number = int(size[1])
        if number == 0 or (size[2] and number > 100):
            raise SailplaneError(f"the wave {text} must be from 1% to 100%, or a count from 1")
        return Wave(percent=number) if size[2] else Wave(count=number)
    pairs = [_LABEL.fullmatch(each.strip()) for each in text.split("&")]
    labels = {each[1]: each[2] for each in pairs if each}
    if len(labels) < len(pairs):
        raise SailplaneError(
            f"{text[:80]!r} is not a wave. Give a count (5), a share (25%) or labels (env=dev&zone=a), "
            "with commas between the waves"
        )
    return Wave(labels)


def _pause(text: str) -> float:
    if (seconds := parse_duration(text)) < 0:
        raise SailplaneError("it must not be negative")
    return seconds


def _timeout(text: str) -> float:
    if (seconds := parse_duration(text)) < 1:
        raise SailplaneError("it must be at least 1s")
    return seconds


def _flag(text: str) -> bool:
    if text not in ("true", "false"):
        raise SailplaneError(f'expected "true" or "false", but found {text[:80]!r}')
    return text == "true"


_PARSERS: dict[str, tuple[str, Callable[[str], object]]] = {
    WAVES: ("waves", _waves),
    PAUSE: ("pause", _pause),
    TIMEOUT: ("timeout", _timeout),
    APPROVAL: ("needs_approval", _flag),
}
