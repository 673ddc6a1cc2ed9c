"""What a project adds to a render: its definitions, and the functions that a pipeline calls."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from sailplane.api.kinds import CONFIGURATION, FUNCTION
from sailplane.api.objects import dig, name_of
from sailplane.builtin.table import function_called
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean
from sailplane.workflows.manifests import Location, Manifest
from sailplane.workflows.project.file import Project, find_project, load_project
from sailplane.workflows.render.inputs import Inputs
from sailplane.workflows.render.subject import is_defined, is_for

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


async def with_dependencies(definitions: list[Manifest], xr: Manifest, inputs: Inputs) -> list[Manifest]:
    """If `definitions` lack the XR's XRD, add the definitions of the Configurations that the project needs."""
    opened = inputs.project
    if opened is None or is_defined(xr, definitions):
        return definitions
    from sailplane.workflows.project.objects import implied

    has_composition = any(is_for(each.obj, xr) for each in definitions)
    try:
        await opened.kinds.crd(xr.gvk.group, xr.gvk.kind)
    except SailplaneError as error:
        if not has_composition:
            raise
        inputs.say(f"warning: {xr.title} is rendered without an XRD. {error}")
    fetched = [
        implied(opened.project, obj, need.declared.at)
        for need, package in opened.kinds.resolution.fetched.items()
        for obj in package.apis()
        # The project's own Composition for a dependency's kind is the one that its author means to try.
        if not (has_composition and is_for(obj, xr))
    ]
    return [*definitions, *fetched]


async def with_project_functions(inputs: Inputs, caller: Manifest) -> Inputs:
    """Add the Functions that a Composition or an Operation calls. Those that the user has given come first."""
    if inputs.project is None:
        return inputs
    found, calls = inputs.read(inputs.functions), dict(_calls(caller))

    def lacking() -> set[str]:
        return calls.keys() - {name_of(each.obj) for each in found if each.obj["kind"] == FUNCTION.kind}

    found += await inputs.project.functions(lacking())
    for name in sorted(lacking()):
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

    packages = [each.obj for each in dependency_objects(project)]
    known = [each.object_name for each in embedded_functions(project)]
    known += [name_of(each) for each in packages if each["kind"] == FUNCTION.kind]
    missing = f"{name} is neither a function of the project nor a dependency in {project.file}."
    if not (builtin := function_called(name)):
        cure = "Add it with `sailplane dependency add` or `sailplane function generate`."
        raise caller.error(f"{missing}{did_you_mean(name, known)} {cure}", *at)
    # A Configuration may bring the function along, and only the network could tell.
    if not any(each["kind"] == CONFIGURATION.kind for each in packages):
        hint = did_you_mean(name, (each for each in known if each.endswith(builtin)))
        cure = hint or " Add it with `sailplane dependency add`."
        inputs.say(f"warning: {caller.error(f'{missing} The built-in one is used.{cure}', *at)}")
    obj = {"apiVersion": FUNCTION.api_version, "kind": FUNCTION.kind, "metadata": {"name": name}}
    return replace(caller, obj=obj)
