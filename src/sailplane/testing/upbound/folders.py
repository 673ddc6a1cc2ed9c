"""Finds the folders of a project's tests that are programs, and runs each to get the tests that it describes."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sailplane.api.objects import dig
from sailplane.builtin.function_lookup import Functions
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.yaml import Document
from sailplane.formats.yaml.documents import Place
from sailplane.testing.bench import Bench
from sailplane.testing.upbound.spec import E2E_KIND, GROUP, KINDS, MODELS
from sailplane.workflows.manifests import Manifest, objects_in
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.sources import source_files

E2E_REASON = "an E2ETest would reach a real cloud"
_MARKERS = {"kcl": ("kcl.mod", "main.k"), "python": ("main.py", "pyproject.toml"), "go": ("go.mod",)}
_SUFFIXES = {"kcl": (".k",), "python": (".py",), "go": (".go",), "templates": (".gotmpl", ".tmpl")}


class NotRun(Exception):
    """Why a folder's program is left alone."""


@dataclass(frozen=True, slots=True)
class Program:
    folder: Path
    language: str


def programs_in(project: Project) -> Iterator[Program]:
    def below(parent: Path, above: frozenset[Path]) -> Iterator[Program]:
        for folder in sorted(parent.iterdir()):
            if (
                folder.name.startswith(".")
                or not folder.is_dir()
                or (real := project.inside(folder)) in above
            ):
                continue
            if language := _language_of(folder):
                yield Program(folder, language)
            else:
                yield from below(folder, above | {real})

    try:
        if (tests := project.folder("tests")).is_dir():
            yield from below(tests, frozenset({project.inside(tests)}))
    except OSError as error:
        raise SailplaneError(f"cannot read {error.filename}: {error.strerror}") from None


def _language_of(folder: Path) -> str | None:
    """Source files without their language's marker count too, so that their tests fail rather than go unseen."""
    names = [each.name for each in folder.iterdir() if not each.name.startswith(".")]
    marked = (language for language, markers in _MARKERS.items() if {*markers} & {*names})
    unmarked = (key for key in ("kcl", "templates") if any(name.endswith(_SUFFIXES[key]) for name in names))
    return next(marked, None) or next(unmarked, None)


async def tests_of(program: Program, bench: Bench) -> list[Manifest]:
    assert bench.project
    files = source_files(bench.project.project, program.folder)
    texts = {
        str(program.folder / name): decode_text(data, str(program.folder / name))
        for name, data in sorted(files.items())
        if name.endswith(_SUFFIXES[program.language])
    }
    named = {kind for kind in KINDS if any(kind in text for text in texts.values())}
    # The program of an E2ETest often reads a cloud's credentials.
    if named == {E2E_KIND}:
        raise NotRun(E2E_REASON)
    # The folder may belong to another tool, or hold a case's input. A Go program would run unconfined.
    unrelated = NotRun(f"it has no {' or '.join(MODELS)}")
    if not (named or (program.language == "kcl" and _may_import_tests("\n".join(texts.values())))):
        raise unrelated
    items = await _evaluate(program, texts, bench)
    # A Python program yields every model that it has given a name, also those that are only parts of a test.
    strays = [each for each in items if not _is_test(each)]
    items = [each for each in items if _is_test(each)]
    if not (named or items):
        raise unrelated
    for each in strays if program.language != "python" else ():
        bench.say(
            f"warning: {program.folder} yields a {dig(each, 'kind') or 'value'} that is no test, and is not used"
        )
    if not items:
        raise SailplaneError(f"{program.folder} yields no test. Its program must list them under `items`.")
    return [each for item in items for each in objects_in(item, _located(item, program, texts), ())]


def _may_import_tests(kcl: str) -> bool:
    """Whether a module has items, which a shared module could make tests of, and takes no function's request."""
    return bool(re.search(r"(?m)^items\b", kcl)) and not re.search(r"option\(\s*.params", kcl)


def _is_test(item: Any) -> bool:
    """Also true of a test whose apiVersion or kind is misspelt, so that it fails."""
    kind, api_version = (str(dig(item, key)) for key in ("kind", "apiVersion"))
    return kind in KINDS or api_version.startswith(GROUP) or dig(item, "spec", "assertResources") is not None


async def _evaluate(program: Program, texts: dict[str, str], bench: Bench) -> list[Any]:
    assert bench.project
    opened, folder = bench.project, program.folder
    if program.language == "go":
        from sailplane.workflows.project.languages import go

        return await go.test_objects(opened.project, folder, opened.models, opened.registries, bench.say)
    functions = Functions(bench.function_settings)
    try:
        if program.language == "python":
            from sailplane.workflows.project.languages import python

            sandbox = functions.host.sandbox
            return await python.test_objects(
                opened.project, folder, opened.models, sandbox, opened.registries, bench.say
            )
        if program.language == "kcl":
            from sailplane.workflows.project.languages import kcl

            return await kcl.evaluate(opened.project, folder, opened.models, functions.host)
        from sailplane.builtin.functions.go_templating import execute

        job = {"program": asdict(execute.Program(tuple(texts.items()))), "request": {}}
        objects, *_ = await functions.host.sandbox.run(execute.__name__, job)
        return _items([obj for _, obj in objects])
    finally:
        await functions.close()


def _items(documents: list[Any]) -> list[Any]:
    """A document is a test, or lists tests under `items`."""
    items = []
    for each in documents:
        listed = dig(each, "items")
        items += listed if isinstance(listed, list) else [each] if dig(each, "kind") else []
    return items


def _located(item: Any, program: Program, texts: dict[str, str]) -> Document:
    """A program's output has no lines, so its errors point to where the source has the test's name."""
    name = re.escape(str(dig(item, "metadata", "name")))
    for pattern in (rf"[nN]ame\b.{{0,12}}(?<![\w-]){name}(?![\w-])", rf"[\"']{name}[\"']", "|".join(KINDS)):
        for file, text in texts.items():
            if found := re.search(pattern, text):
                return Document(item, file, Place(text.count("\n", 0, found.start()) + 1, {}))
    return Document(item, next(iter(texts), str(program.folder)), Place(1, {}))
