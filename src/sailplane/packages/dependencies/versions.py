"""Chooses the version of a dependency."""

import re
from collections.abc import Sequence
from contextlib import suppress

from sailplane.errors import SailplaneError
from sailplane.formats.images import is_digest, is_tag
from sailplane.formats.versions import parse_range, parse_version, release_of

_FAR_AHEAD = "9999.0.0"


def allows(constraint: str, tag: str) -> bool:
    with suppress(SailplaneError):
        return parse_range(constraint).allows(parse_version(tag))
    return False


def pinned(constraints: Sequence[str]) -> str:
    """The digest that all the constraints name, or "" if they do not."""
    return constraints[0] if is_digest(constraints[0]) and len(set(constraints)) == 1 else ""


def fitting(constraints: Sequence[str], tags: Sequence[str]) -> list[str]:
    """The release tags that satisfy all the constraints, oldest first."""
    versions = {tag: version for tag in tags if (version := release_of(tag))}
    allowed = (tag for tag in versions if all(allows(each, tag) for each in constraints))
    return sorted(allowed, key=lambda tag: versions[tag].order)


def nearest(candidates: Sequence[str], installed: str, *, downgrades: bool) -> str:
    """The smallest upgrade among the candidates or, if there is none and `downgrades`, the smallest downgrade."""
    current = release_of(installed)
    above = [tag for tag in candidates if current is None or parse_version(tag).order > current.order]
    return above[0] if above else candidates[-1] if candidates and downgrades else ""


def builtin_tags(constraints: Sequence[str]) -> list[str]:
    """Candidate tags for a built-in package: each version that a constraint names, and the next patch."""
    tags, ranges = [], " ".join(each for each in constraints if not is_digest(each))
    for named in re.findall(r"\d+(?:\.\d+){0,2}", ranges):
        major, minor, patch, *_ = parse_version(named)
        tags += [f"v{major}.{minor}.{patch + step}" for step in (0, 1)]
    return tags


def builtin_tag(constraints: Sequence[str]) -> str:
    """The tag to install a built-in package at: the exact one asked for, `latest` if unbounded, else the oldest fit."""
    ranges = [each for each in constraints if not is_digest(each)]
    if len(set(ranges)) == 1 and is_tag(ranges[0]) and allows(ranges[0], ranges[0]):
        return ranges[0]
    if all(allows(each, _FAR_AHEAD) for each in ranges):
        return "latest"
    return next(iter(fitting(ranges, builtin_tags(ranges))), "latest")
