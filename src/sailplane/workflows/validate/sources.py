"""Finds mistakes in the source of an embedded function. Nothing of it is run."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from sailplane.api.objects import Obj, dig
from sailplane.builtin.functions.go_templating.execute import Program, as_folder, check_syntax
from sailplane.builtin.functions.kcl.kcl_mod import MOD_FILE, ModFile, import_name
from sailplane.builtin.functions.kcl.program import is_run
from sailplane.errors import SailplaneError
from sailplane.programs import children
from sailplane.sandbox.pool import Sandbox
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction
from sailplane.workflows.project.languages import go, kcl, python, templates
from sailplane.workflows.project.languages.python_checks import check_start
from sailplane.workflows.project.languages.wheels import OF_THE_SDK
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import origin_of, source_files, texts_of
from sailplane.workflows.validate.findings import Finding, from_message

_KCL_WORKER = "sailplane.workflows.validate.kcl_syntax"
_SERVED = {"models", "model", "k8s"}
_CODE = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)


async def syntax_errors(
    project: Project, function: EmbeddedFunction, inputs: Sequence[Obj], sandbox: Sandbox
) -> list[Finding]:
    """`inputs` are those of the steps that call the function. Python is parsed by `gather`, as for a run."""
    try:
        match function.language:
            case "templates":
                return list(_in_templates(_texts(project, function, *templates.SUFFIXES), inputs))
            case "go":
                return await _in_go(_texts(project, function, ".go"), function.folder)
            case "kcl":
                return await _in_kcl(project, function, inputs, sandbox)
        return []
    except SailplaneError as error:
        return [from_message(str(error), str(function.folder))]


async def gather(project: Project, function: EmbeddedFunction, models: Models) -> None:
    """Gather the files and the models that a run would need, and raise what a run would. Nothing is built."""
    match function.language:
        case "go":
            await go.source_of(project, function.folder, models)
        case "python":
            source = await python.source_of(project, function.folder, models)
            # Only installing a requirement would show which modules it has.
            has_more = any(each.name not in OF_THE_SDK for each in source.requirements)
            check_start(
                source, origin_of(project, function.folder), lambda name: has_more or bool(find_spec(name))
            )
        case "kcl":
            await kcl.files(project, function.folder, models)
        case _:
            await templates.files(project, function.folder, models)


def _texts(project: Project, function: EmbeddedFunction, *suffixes: str) -> dict[str, str]:
    texts = texts_of(source_files(project, function.folder), str(function.folder), suffixes)
    used = (name for name in texts if {"vendor", "testdata"}.isdisjoint(name.split("/")))
    return {str(function.folder / name): texts[name] for name in used}


def _error(file: str, line: int, message: str) -> Finding:
    return Finding("error", file, line, "", "", message)


def _in_templates(texts: Mapping[str, str], inputs: Sequence[Obj]) -> Iterator[Finding]:
    """The files are parsed as one text, as they are run, so an action may end in a later file."""
    pairs = {tuple(str(dig(each, "delims", side) or "") for side in ("left", "right")) for each in inputs}
    for left, right in (pairs or {("", "")}) if texts else ():
        try:
            check_syntax(Program(as_folder(list(texts.items())), left, right, in_project=True))
        except SailplaneError as error:
            yield from_message(str(error), next(iter(texts)))


async def _in_kcl(
    project: Project, function: EmbeddedFunction, inputs: Sequence[Obj], sandbox: Sandbox
) -> list[Finding]:
    texts, mod_file = _texts(project, function, ".k"), str(function.folder / MOD_FILE)
    errors, imports = await sandbox.run(_KCL_WORKER, texts)
    if found := [_error(file, *each) for file, each in errors.items()]:
        return found
    mod = ModFile(_texts(project, function, MOD_FILE).get(mod_file, ""), mod_file)
    declared = set(map(import_name, mod.dependencies))
    # Another module may bring its own dependencies along, and a step may name more or another program.
    if declared - _SERVED or any(
        dig(each, "spec", key) for each in inputs for key in ("dependencies", "source")
    ):
        return found
    if not any(_CODE.search(text) for name, text in texts.items() if is_run(Path(name).name)):
        problem = "the program returns nothing. Assign its resources to `items`, or write `items = []`"
        found.append(_error(str(function.folder / "main.k"), 1, problem))
    known = {*declared, import_name(mod.name), "models"}
    known |= {
        part.removesuffix(".k") for name in texts for part in Path(name).relative_to(function.folder).parts
    }
    return found + [
        _error(file, line, f"there is no module {name}. Name it in {mod_file}")
        for file, line, name in imports
        if name not in known and is_run(Path(file).name) and Path(file).parent == function.folder
    ]


async def _in_go(texts: Mapping[str, str], folder: Path) -> list[Finding]:
    go = shutil.which("go")
    gofmt = shutil.which("gofmt") or (go and shutil.which("gofmt", path=Path(go).resolve().parent))
    if not gofmt:
        return [
            from_message(
                "Its syntax is not checked, as gofmt is not on PATH. Install Go.",
                str(folder),
                is_warning=True,
            )
        ]
    found = []
    for file, text in texts.items():
        # On its standard input, gofmt accepts a fragment of a file.
        if not text.strip():
            found.append(_error(file, 1, "the file is empty. Start it with `package main`, or remove it"))
        finished = await children.run([gofmt, "-l"], env={}, stdin=text.encode(), timeout=20)
        if place := re.match(r"<standard input>:(\d+):\d+: (.*)", finished.stderr.decode(errors="replace")):
            found.append(_error(file, int(place[1]), place[2]))
    return found
