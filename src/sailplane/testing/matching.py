"""Compares a case's result with what the case expects."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sailplane.api.objects import Obj, dig
from sailplane.api.redaction import without_secret_data
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.formats.decoding import decode_text
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.text import did_you_mean
from sailplane.testing.cases import Case

ANYTHING = "<any>"


@dataclass(frozen=True, slots=True)
class Composed:
    """A composite resource, and its resources by their names in the Composition."""

    composite: Obj = field(default_factory=dict)
    resources: dict[str, Obj] = field(default_factory=dict)
    error: str = ""
    problems: list[str] = field(default_factory=list)
    """What the schemas refuse."""


def failures(case: Case, got: Composed) -> Iterator[str]:
    expect, where = case.spec.expect, partial(case.manifest.where, "spec", "expect")
    if got.error or expect.error:
        error = got.error or "\n".join(got.problems)
        if not (expect.error and expect.error in error):
            yield f"{where('error')}: " + (error or f"it was to fail with {expect.error!r}, and did not")
            return
    else:
        yield from got.problems
    for name, wanted in expect.resources.items():
        if name not in got.resources:
            yield f"{where('resources', name)}: {name} is not composed.{did_you_mean(name, got.resources)}"
        for path, problem in mismatches(got.resources[name], wanted) if name in got.resources else ():
            yield f"{where('resources', name, *path)}: {name}: {problem}"
    for path, problem in mismatches(got.composite, expect.composite or {}):
        yield f"{where('composite', *path)}: the composite resource: {problem}"
    for index, name in enumerate(expect.absent):
        if name in got.resources:
            yield f"{where('absent', index)}: {name} is composed, and must not be"
    if expect.count not in (None, len(got.resources)):
        yield f"{where('count')}: {len(got.resources)} resources are composed: {', '.join(got.resources)}"


def mismatches(
    found: Any, wanted: Any, at: tuple[Segment, ...] = (), is_secret: bool = False
) -> Iterator[tuple[tuple[Segment, ...], str]]:
    """Yield each difference from `wanted`. Extra keys are ignored, null means absent, and conditions match by type."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key, value in wanted.items():
            hides = is_secret or (found.get("kind") == "Secret" and key in ("data", "stringData"))
            yield from mismatches(found.get(key), value, (*at, key), hides)
    elif (
        isinstance(wanted, list)
        and isinstance(found, list)
        and wanted
        and at[-2:] == ("status", "conditions")
    ):
        for index, each in enumerate(wanted):
            same = next((item for item in found if dig(item, "type") == dig(each, "type")), None)
            yield from mismatches(same, each, (*at, index))
    elif isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
        for index, (item, each) in enumerate(zip(found, wanted, strict=True)):
            yield from mismatches(item, each, (*at, index), is_secret)
    elif (
        found is None
        if wanted == ANYTHING
        else found != wanted or isinstance(found, bool) != isinstance(wanted, bool)
    ):
        actual = "another value" if is_secret and found is not None else shown(found)
        expected = "set" if wanted == ANYTHING else shown(wanted)
        yield at, f"{format_path(at)} is {actual}, and must be {expected}"


def shown(value: Any) -> str:
    return "absent" if value is None else json.dumps(without_secret_data(value), ensure_ascii=False)[:300]


def snapshot_failures(case: Case, got: Composed, *, update: bool) -> Iterator[str]:
    if not case.spec.expect.snapshot or got.error:
        return
    file = case.file.parent / case.spec.expect.snapshot
    objects = map(without_secret_data, (got.composite, *got.resources.values()))
    text = "".join(f"---\n{yaml.dump(each, sort_keys=True)}" for each in objects)
    try:
        if update:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        stored = decode_text(file.read_bytes(), str(file))
    except FileNotFoundError:
        yield f"{case.manifest.where('spec', 'expect')}: {file} is missing. Write it with --update-snapshots"
    except OSError as error:
        raise SailplaneError(f"cannot use {file}: {error.strerror}") from None
    else:
        if difference := list(
            difflib.unified_diff(stored.splitlines(), text.splitlines(), str(file), "now", lineterm="")
        ):
            yield "\n".join([f"{file} differs. If that is right, pass --update-snapshots", *difference[:200]])
