"""Semantic versions, and ranges of them as Helm and Crossplane's packages write them: `>=1.2, <2 || ~3.1`."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from sailplane.errors import SailplaneError

_LABELS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_SUFFIXES = rf"(?:-({_LABELS}))?(?:\+({_LABELS}))?"
_VERSION = re.compile(r"v?([0-9]{1,19})(?:\.([0-9]{1,19}))?(?:\.([0-9]{1,19}))?" + _SUFFIXES)
_PART = r"([0-9]{1,19}|[xX*])"
_TERM = re.compile(
    rf"\s*(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*v?{_PART}(?:\.{_PART})?(?:\.{_PART})?{_SUFFIXES}(?:\s*,|\s+|$)"
)
_LONGEST = 512


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    prerelease: str = ""
    metadata: str = ""

    @property
    def order(self) -> tuple[Any, ...]:
        """The sort key. A release sorts after its prereleases, and numeric labels sort before alphabetic ones."""
        parts = self.prerelease.split(".")
        labels = [(0, int(part), "") if part.isdecimal() else (1, 0, part) for part in parts]
        return self.major, self.minor, self.patch, not self.prerelease, labels

    def __str__(self) -> str:
        suffixes = (self.prerelease and f"-{self.prerelease}") + (self.metadata and f"+{self.metadata}")
        return f"{self.major}.{self.minor}.{self.patch}{suffixes}"


def parse_version(text: str) -> Version:
    if len(text) > _LONGEST or not (found := _VERSION.fullmatch(text)):
        raise SailplaneError(f"{text[:60]!r} is not a version such as 1.2.3")
    major, minor, patch = (int(part or 0) for part in found.groups()[:3])
    return Version(major, minor, patch, found[4] or "", found[5] or "")


@dataclass(frozen=True, slots=True)
class _Term:
    operator: str
    version: Version
    given: int
    """How many of major, minor and patch the term spells out. The others are wildcards."""

    def allows(self, candidate: Version) -> bool:
        own, given = self.version, self.given
        is_above, is_below = candidate.order > own.order, candidate.order < own.order
        is_within = not is_below and (candidate[:given] == own[:given] if given < 3 else not is_above)
        leading = next((place for place in range(given) if own[place]), given - 1) + 1
        tests: dict[str, Callable[[], bool]] = {
            "=": lambda: is_within,
            "!=": lambda: not is_within,
            ">": lambda: is_above and not is_within,
            "<": lambda: is_below,
            ">=": lambda: not is_below,
            "<=": lambda: is_below or is_within,
            "~": lambda: not is_below and candidate[: min(given, 2)] == own[: min(given, 2)],
            "^": lambda: not is_below and candidate[:leading] == own[:leading],
        }
        return tests[self.operator]()


@dataclass(frozen=True, slots=True)
class Range:
    alternatives: tuple[tuple[_Term, ...], ...]

    def allows(self, version: Version) -> bool:
        """Whether the version is in the range. A prerelease matches only an alternative that names a prerelease."""
        return any(
            all(term.allows(version) for term in terms)
            and (not version.prerelease or any(term.version.prerelease for term in terms))
            for terms in self.alternatives
        )


def parse_range(text: str) -> Range:
    try:
        if len(text) > _LONGEST:
            raise ValueError
        spelt_out = re.sub(r"([^\s,|]+)\s+-\s+(\S+)", r">=\1, <=\2", text)
        return Range(tuple(_terms(each.strip()) for each in spelt_out.split("||")))
    except ValueError:
        raise SailplaneError(f"{text[:60]!r} is not a range of versions such as >=1.2.0, <2") from None


def _terms(text: str) -> tuple[_Term, ...]:
    terms, position = list[_Term](), 0
    while position < len(text) or not terms:
        if not (found := _TERM.match(text, position)):
            raise ValueError
        parts = found.groups()[1:4]
        given = next((place for place, part in enumerate(parts) if not (part or "").isdecimal()), 3)
        major, minor, patch = (int(part) if place < given else 0 for place, part in enumerate(parts))
        operator = {"": "=", "=>": ">=", "=<": "<=", "~>": "~"}.get(found[1], found[1])
        terms.append(_Term(operator, Version(major, minor, patch, found[5] or ""), given))
        position = found.end()
    return tuple(terms)


def release_of(tag: str) -> Version | None:
    """The version of a tag with all three numbers. A tag such as `v1` gives None, since it moves between releases."""
    with suppress(SailplaneError):
        if str(version := parse_version(tag)) == tag.removeprefix("v"):
            return version
    return None


def newest_release(tags: Iterable[str]) -> str:
    versions = {tag: version for tag in tags if (version := release_of(tag)) and not version.prerelease}
    return max(versions, key=lambda tag: versions[tag].order, default="")
