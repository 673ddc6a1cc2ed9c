"""Chooses an XR's Composition, and turns it into steps that can run."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from sailplane.api.composites import Composite
from sailplane.api.kinds import COMPOSITION, FUNCTION, FUNCTION_REVISION
from sailplane.api.objects import GVK, Obj, dig, labels_of, name_of
from sailplane.api.reads import Index, Reader
from sailplane.builtin.table import function_for
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.pipeline.contract import Function
from sailplane.pipeline.run import Step

FunctionSource: TypeAlias = Callable[[str, Reader], Awaitable[Function]]
"""Finds the function that a step names, or raises SailplaneError."""


def _type_name(gvk: GVK) -> str:
    return f"{gvk.kind} in {gvk.api_version}"


def _composed_type(composition: Obj) -> str:
    ref = dig(composition, "spec", "compositeTypeRef") or {}
    return _type_name(GVK.parse(ref.get("apiVersion", ""), ref.get("kind", "")))


_BY_TYPE = Index("compositeTypeRef", lambda composition: [_composed_type(composition)])


async def select_composition(xr: Composite, reader: Reader) -> Obj:
    _refuse_revisions(xr)
    labels = xr.machinery("compositionSelector", "matchLabels")
    name = xr.type.enforced_composition or xr.machinery("compositionRef", "name")
    if not name and labels is None:
        name = xr.type.default_composition
    return await (_named(xr, name, reader) if name else _matching(xr, labels, reader))


def _refuse_revisions(xr: Composite) -> None:
    """Following the newest Composition would do the opposite of what these fields ask for."""
    if xr.machinery("compositionUpdatePolicy") == "Manual":
        field = xr.machinery_field("compositionUpdatePolicy")
        raise SailplaneError(f"Composition revisions are not supported yet. Set {field} to Automatic.")
    if xr.machinery("compositionRevisionSelector") or xr.type.default_revision_selector:
        raise SailplaneError(
            "Composition revisions are not supported yet. Remove "
            f"{xr.machinery_field('compositionRevisionSelector')}, and any default for it from the XRD."
        )


async def _named(xr: Composite, name: str, reader: Reader) -> Obj:
    composition = await reader.get(COMPOSITION, name)
    if composition is None:
        raise SailplaneError(f"The Composition {name} does not exist. Create it, or name another.")
    if _composed_type(composition) != _type_name(xr.type.gvk):
        raise SailplaneError(
            f"The Composition {name} is for {_composed_type(composition)}, "
            f"not for {_type_name(xr.type.gvk)}. Name another, or correct its spec.compositeTypeRef."
        )
    return composition


async def _matching(xr: Composite, labels: Obj | None, reader: Reader) -> Obj:
    kind = _type_name(xr.type.gvk)
    candidates = await reader.lookup(COMPOSITION, _BY_TYPE, kind)
    if not candidates:
        raise SailplaneError(f"No Composition is for {kind}. Create one with that spec.compositeTypeRef.")
    names = some_of(map(name_of, candidates))
    if labels is None and len(candidates) > 1:
        raise SailplaneError(
            f"Several Compositions are for {kind}: {names}. Choose one with "
            f"{xr.machinery_field('compositionRef')}, or with the XRD's spec.defaultCompositionRef."
        )
    wanted = (labels or {}).items()
    for candidate in candidates:
        if wanted <= labels_of(candidate).items():
            return candidate
    selector = ",".join(f"{key}={value}" for key, value in sorted(wanted))
    raise SailplaneError(f"No Composition for {kind} has the labels {selector}. There are: {names}.")


async def steps_of(composition: Obj, reader: Reader, functions: FunctionSource) -> list[Step]:
    spec, subject = composition["spec"], f"The Composition {name_of(composition)}"
    if (spec.get("mode") or ("Resources" if spec.get("resources") else "Pipeline")) == "Resources":
        raise SailplaneError(
            f"{subject} has mode Resources, which is not supported yet. "
            "Use mode Pipeline with function-patch-and-transform."
        )
    if spec.get("environment"):
        raise SailplaneError(f"{subject} has spec.environment, which is not supported yet.")
    if not spec.get("pipeline"):
        raise SailplaneError(f"{subject} has no steps. Add one to spec.pipeline.")
    steps = []
    for step in spec["pipeline"]:
        where = f'Step "{step["step"]}" of the Composition {name_of(composition)}'
        for field in ("credentials", "requirements"):
            if step.get(field):
                raise SailplaneError(f"{where} has {field}, which are not supported yet.")
        try:
            function = await functions(step["functionRef"]["name"], reader)
        except SailplaneError as error:
            raise SailplaneError(f"{where} cannot run: {error}") from error
        steps.append(Step(step["step"], function, step.get("input")))
    return steps


async def installed_function(name: str, reader: Reader) -> Function:
    package = await reader.get(FUNCTION, name)
    if package is None:
        raise SailplaneError(f"the Function {name} is not installed. Create a Function of that name.")
    current = dig(package, "status", "currentRevision")
    revision = await reader.get(FUNCTION_REVISION, current) if current else None
    if revision is None or dig(revision, "spec", "desiredState") == "Inactive":
        raise SailplaneError(f"the Function {name} has no active revision. Its conditions say why.")
    image = revision["spec"]["image"]
    function = function_for(image)
    if function is None:
        raise SailplaneError(
            f"the Function {name} is {image}, and only built-in functions are supported yet."
        )
    return function
