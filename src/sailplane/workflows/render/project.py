"""What a project adds to a render: its definitions, and the functions that a pipeline calls."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from sailplane.api.objects import dig, name_of
from sailplane.builtin.table import FUNCTIONS
from sailplane.formats.text import did_you_mean
from sailplane.workflows.manifests import Location, Manifest
from sailplane.workflows.project.file import Project, find_project, load_project
from sailplane.workflows.render.inputs import Inputs

_PIPELINES = (("spec", "pipeline"), ("spec", "operationTemplate", "spec", "pipeline"))


def project_for(project_file: Path | None, paths: Sequence[str | None]) -> Project | None:
    """The project that --project-file names, or else the first that holds one of `paths` or the current folder."""
    if project_file:
        return load_project(project_file)
    starts = (Path(path) for path in (*paths, ".") if path and path != "-")
    return next(filter(None, map(find_project, starts)), None)


@asynccontextmanager
async def within(project: Project | None, inputs: Inputs) -> AsyncIterator[Inputs]:
    if project is None:
        yield inputs
        return
    from sailplane.workflows.project.opening import open_project

    async with open_project(project, inputs.say, inputs.settings.registries) as opened:
        yield replace(inputs, project=opened)


async def with_project_functions(inputs: Inputs, caller: Manifest) -> Inputs:
    """Add the Functions that a Composition or an Operation calls. Those that the user has given come first."""
    if inputs.project is None:
        return inputs
    found = [each for each in inputs.read(inputs.functions) if each.obj["kind"] == "Function"]
    calls = dict(_calls(caller))
    found += await inputs.project.functions(calls.keys() - {name_of(each.obj) for each in found})
    for name in sorted(calls.keys() - {name_of(each.obj) for each in found}):
        found.append(_undeclared(name, caller, calls[name], inputs.project.project, inputs))
    source = str(inputs.project.project.file)
    return replace(inputs, functions=source, held={**inputs.held, source: found})


def _calls(caller: Manifest) -> Iterator[tuple[str, Location]]:
    for at in _PIPELINES:
        steps = dig(caller.obj, *at)
        for index, step in enumerate(steps) if isinstance(steps, list) else ():
            if isinstance(name := dig(step, "functionRef", "name"), str):
                yield name, (*at, index, "functionRef", "name")


def _undeclared(name: str, caller: Manifest, at: Location, project: Project, inputs: Inputs) -> Manifest:
    """The built-in Function that a name stands for, as outside a project. Raise if it stands for none."""
    from sailplane.workflows.project.functions import embedded_functions
    from sailplane.workflows.project.objects import dependency_objects

    embedded = {each.object_name: each for each in embedded_functions(project)}
    if name in embedded:
        problem = f"{name} comes as a built image. Run it yourself, and name it in a file of Functions."
        raise caller.error(problem, *at)
    packages = [each.obj for each in dependency_objects(project)]
    missing = f"{name} is neither a function of the project nor a dependency in {project.file}."
    builtin = next((each for each in FUNCTIONS if f"-{name}".endswith(f"-{each}")), None)
    known = [*embedded, *(name_of(each) for each in packages if each["kind"] == "Function")]
    if builtin is None:
        cure = "Add it with `sailplane dependency add` or `sailplane function generate`."
        raise caller.error(f"{missing}{did_you_mean(name, known)} {cure}", *at)
    # A Configuration may bring the function along, and only the network could tell.
    if not any(each["kind"] == "Configuration" for each in packages):
        hint = did_you_mean(name, (each for each in known if each.endswith(builtin)))
        cure = hint or " Add it with `sailplane dependency add`."
        inputs.say(f"warning: {caller.error(f'{missing} The built-in one is used.{cure}', *at)}")
    obj = {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": {"name": name}}
    return replace(caller, obj=obj)
