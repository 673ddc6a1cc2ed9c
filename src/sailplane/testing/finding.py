"""Finds the tests in files and folders: our own cases, and those written for Upbound's command line."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sailplane.api.objects import dig
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents
from sailplane.testing.bench import RunSettings
from sailplane.testing.cases import API_VERSION, GROUP, KIND, Case, case_of
from sailplane.testing.upbound import spec
from sailplane.testing.upbound.folders import Program, programs_in
from sailplane.workflows.manifests import Location, Manifest, contents_of, objects_in
from sailplane.workflows.project.file import FILE_NAMES, Project, load_project, project_file_in

_GROUPS = (GROUP, spec.GROUP)


@dataclass(slots=True)
class Found:
    cases: list[Case] = field(default_factory=list)
    upbound: list[Manifest | Program] = field(default_factory=list)


def find_tests(paths: Sequence[str], settings: RunSettings) -> Found:
    """With no path, the tests in the current folder or, if it has none, in its whole project."""
    found = _under(paths or ["."], settings)
    if not (paths or found.cases or found.upbound) and (project := settings.project_at(Path())):
        found = _under([str(project.root)], settings)
    if not (found.cases or found.upbound):
        where = ", ".join(paths or ["."])
        raise SailplaneError(
            f"there is no {KIND} (apiVersion {API_VERSION}) in {where}. Write one, or name its file"
        )
    return found


def _under(paths: Sequence[str], settings: RunSettings) -> Found:
    found, seen = Found(), set()
    for path in dict.fromkeys(paths):
        programs = list(_programs(Path(path), settings)) if os.path.lexists(path) else []
        found.upbound += [each for each in programs if each not in found.upbound]
        is_source = programs and Path(path).is_file() and not path.endswith((".yaml", ".yml", ".json"))
        for source, data in () if is_source else contents_of(path):
            if (real := _real(Path(source))) in seen:
                continue
            seen.add(real)
            for test in _tests_in(source, data):
                if test.gvk.group != spec.GROUP:
                    found.cases.append(case_of(test))
                # A test.yaml beside a program is what some earlier run of that program wrote.
                elif real.name != "test.yaml" or all(_real(each.folder) != real.parent for each in programs):
                    found.upbound.append(test)
    return found


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _programs(path: Path, settings: RunSettings) -> Iterator[Program]:
    """The programs within `path`, or the one that it is part of."""
    real = _real(path)
    for project in {_real(each.root): each for each in _projects(path, settings)}.values():
        for program in programs_in(project):
            if _real(program.folder).is_relative_to(real) or real.is_relative_to(_real(program.folder)):
                yield program


def _projects(path: Path, settings: RunSettings) -> Iterator[Project]:
    if project := settings.project_at(path):
        yield project
    for folder, subfolders, _ in () if settings.project_file else os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if file := project_file_in(Path(folder)):
            yield load_project(file)


def _tests_in(source: str, data: bytes) -> Iterator[Manifest]:
    """A file that names no kind or group of tests is not parsed: it may be broken on purpose."""
    text = data.replace(b"\0", b"")
    if Path(source).name in FILE_NAMES or not any(each.encode() in text for each in (*_GROUPS, *spec.MODELS)):
        return
    for document in read_documents(data, source):
        items = dig(document.value, "items")
        places: list[Location] = (
            [("items", at) for at in range(len(items))] if isinstance(items, list) else [()]
        )
        for at, value in zip(places, items if isinstance(items, list) else [document.value], strict=True):
            group, kind = str(dig(value, "apiVersion")).partition("/")[0], str(dig(value, "kind"))
            if kind in spec.MODELS or (group in _GROUPS and kind != "Project"):
                yield from objects_in(value, document, at)
