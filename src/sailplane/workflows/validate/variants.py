"""Kinds that the files define more than once, as a repository does that keeps variants in separate folders."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sailplane.api.objects import GVK, Obj
from sailplane.formats.text import some_of
from sailplane.workflows.project.file import Project
from sailplane.workflows.schemas.catalog import kind_of
from sailplane.workflows.validate.findings import Finding, found_in
from sailplane.workflows.validate.survey import Found, real_path

_MOST_TRIED = 8


@dataclass(frozen=True, slots=True)
class Variant:
    found: Found
    crd: Obj


@dataclass(frozen=True, slots=True)
class Choice:
    """The definitions of one kind that an object may be meant for, the nearest first."""

    near: list[Variant]
    far: list[Variant]


class Variants:
    def __init__(self, project_of: Callable[[Path], Project | None]) -> None:
        self._project_of = project_of
        self._by_kind: dict[str, list[Variant]] = {}
        self._clashing: set[str] = set()

    def add(self, found: Found, crds: list[Obj]) -> None:
        for crd in crds:
            (variants := self._by_kind.setdefault(kind_of(crd), [])).append(Variant(found, crd))
            if crd["spec"] != variants[0].crd["spec"]:
                self._clashing.add(kind_of(crd))

    def choices(self, found: Found) -> Iterator[Choice]:
        """A choice for each kind with variants that the object has, or names as a Composition does."""
        for kind in sorted(self._clashing & set(_kinds_in(found.manifest.obj))) if self._clashing else ():
            ranked = sorted(
                ((self._nearness(found, each.found), each) for each in self._by_kind[kind]),
                key=lambda each: each[0],
                reverse=True,
            )
            best, nearest = ranked[0]
            is_settled = best[0] or found.path.is_relative_to(nearest.found.path.parent)
            near = [each for nearness, each in ranked if nearness == best]
            far = [] if is_settled else [each for nearness, each in ranked if nearness != best]
            yield Choice(_distinct(near), _distinct(far))

    def _nearness(self, found: Found, definition: Found) -> tuple[bool, int, bool, bool]:
        project = self._project_of(found.path)
        shared = Path(os.path.commonpath([found.path.parent, definition.path.parent]))
        return (
            project is not None and self._packaged_in(definition) is project,
            len(shared.parts),
            found.path.parent == definition.path.parent,
            found.path == definition.path,
        )

    def _packaged_in(self, definition: Found) -> Project | None:
        project = self._project_of(definition.path)
        return (
            project if project and definition.path.is_relative_to(real_path(project.folder("apis"))) else None
        )

    def clashes(self) -> Iterator[Finding]:
        """An error for two definitions that are installed together, and else one warning for the kind."""
        for kind in sorted(self._clashing):
            firsts: dict[Path, Variant] = {}
            for each in self._by_kind[kind]:
                project = self._packaged_in(each.found)
                first = firsts.setdefault(project.root if project else each.found.path, each)
                if first.crd["spec"] != each.crd["spec"]:
                    message = f"{first.found.manifest.where()} defines the kind {kind} differently. Keep one."
                    yield found_in(each.found.manifest, message, "spec", "names")
            first, *others = firsts.values()
            places = [each.found.manifest.where() for each in others if each.crd["spec"] != first.crd["spec"]]
            if places and not all(self._packaged_in(each.found) for each in firsts.values()):
                message = (
                    f"The kind {kind} is defined differently in {some_of(places)}. "
                    "A cluster can hold only one definition, so each object is checked against the nearest."
                )
                yield found_in(first.found.manifest, message, "spec", "names", is_warning=True)


def _distinct(variants: list[Variant]) -> list[Variant]:
    kept: list[Variant] = []
    for each in variants:
        if len(kept) < _MOST_TRIED and all(each.crd["spec"] != other.crd["spec"] for other in kept):
            kept.append(each)
    return kept


def _kinds_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict) and all(isinstance(value.get(each), str) for each in ("apiVersion", "kind")):
        yield str(GVK.of(value))
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _kinds_in(item)
