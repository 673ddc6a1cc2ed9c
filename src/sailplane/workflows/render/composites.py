"""Renders an XR."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sailplane.api.composites import Composite, CompositeType, Scope, storage_version
from sailplane.api.models.composition import CompositionSpec
from sailplane.api.objects import (
    GVK,
    Obj,
    Ref,
    annotations_of,
    controller_reference,
    dig,
    labels_of,
    name_of,
    namespace_of,
)
from sailplane.api.schemas.model_crds import Model, decode
from sailplane.api.schemas.prune import Omissions, prune_and_default
from sailplane.api.selectors import describe
from sailplane.builtin.table import COMPOSITION
from sailplane.composition.composites import status
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.composition.composites.plan import CompositePlan, decide
from sailplane.composition.composites.selection import SelectedRevision
from sailplane.composition.revisions import history_of
from sailplane.composition.root_causes import explain
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.render import output
from sailplane.workflows.render.functions import function_source
from sailplane.workflows.render.inputs import Inputs, check, only
from sailplane.workflows.render.project import with_dependencies, with_project_functions
from sailplane.workflows.render.subject import Subject, is_defined, is_for, subject_of, type_of

_ANY_STATUS = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_LEGACY_FIELDS = {
    "claimRef",
    "compositionRef",
    "compositionSelector",
    "resourceRefs",
    "writeConnectionSecretToRef",
}


class _Named(Model):
    api_version: str
    kind: str
    name: str


class _Owner(_Named):
    uid: str


class _Claim(_Named):
    namespace: str


class _Metadata(Model):
    uid: str | None = None
    finalizers: list[str] | None = None
    owner_references: list[_Owner] | None = None


class _Spec(Model):
    claim_ref: _Claim | None = None


class _Condition(Model):
    type: str = ""


class _Status(Model):
    conditions: list[_Condition] | None = None


class _Composite(Model):
    """The fields of an XR that the planning code relies on. In a cluster, the API server would validate them."""

    metadata: _Metadata
    spec: _Spec | None = None
    status: _Status | None = None


@dataclass(frozen=True, slots=True)
class Rendered:
    xr: Obj
    resources: dict[str, Obj]
    """By their names in the Composition, in order."""
    appendix: list[Obj]
    desired_status: Obj
    """The XR's status fields as the pipeline returned them, before the XRD's schema pruned them."""


async def render_composite(
    xr_path: str,
    composition_path: str | None,
    observed_path: str | None,
    xrd_path: str | None,
    inputs: Inputs,
) -> list[Obj]:
    (objects, xr_path), composition = _read_pair(xr_path, composition_path, inputs)
    xrd = inputs.read_one(xrd_path, "CompositeResourceDefinition") if xrd_path else None
    own = inputs.project.apis() if inputs.project and not (composition and xrd) else []
    definitions = [*filter(None, (xrd, composition)), *own]
    given = only(_composites_among(objects, definitions), xr_path)
    definitions = await with_dependencies(definitions, given, inputs)
    subject = subject_of(given, definitions, composition, xrd)
    rendered = await render_subject(subject, inputs.read(observed_path), inputs)
    return [rendered.xr, *rendered.resources.values(), *rendered.appendix]


def _read_pair(
    xr_path: str, composition_path: str | None, inputs: Inputs
) -> tuple[tuple[list[Manifest], str], Manifest | None]:
    """The objects and the path of the XR's file, and the Composition."""
    if composition_path is None:
        if inputs.project is None:
            raise SailplaneError("name the Composition's file too. Only in a project may it be left out")
        return (inputs.read(xr_path), xr_path), None
    files = [(inputs.read(path), path) for path in (xr_path, composition_path)]
    # Upbound's command line takes the Composition first.
    if [any(each.obj["kind"] == "Composition" for each in found) for found, _ in files] == [True, False]:
        files.reverse()
    return files[0], only(*files[1], "Composition")


def _composites_among(objects: list[Manifest], definitions: list[Manifest]) -> list[Manifest]:
    """An example often holds more than its XR: a Namespace, say, or a Secret that the XR names."""
    known = [
        each
        for each in objects
        if is_defined(each, definitions) or any(is_for(definition.obj, each) for definition in definitions)
    ]
    return known or [each for each in objects if each.gvk.group] or objects


async def render_subject(subject: Subject, existing: Sequence[Manifest], inputs: Inputs) -> Rendered:
    xr, composition = _composite(subject), subject.composition
    _check_compatible(xr, composition)
    inputs = await with_project_functions(inputs, composition)
    observed = [_as_composed(each, xr) for each in existing if not _is_self(each.obj, xr)]
    xr = replace(xr, obj=merged(xr.obj, xr.resource_ref_changes(set(map(Ref.of, observed)))))
    cluster = inputs.cluster(observed)
    _, revision = await history_of(composition.obj, cluster)
    async with function_source(inputs, COMPOSITION) as functions:
        selected = SelectedRevision(name_of(composition.obj), revision)
        plan = await decide(xr, cluster, functions, inputs.context(), selected)
    output.show_printed(plan.outcome, inputs)
    doubtful = _incomplete_resources(plan)
    if plan.failure or plan.problems.keys() - doubtful.keys():
        problem = plan.failure or explain("These cannot be composed", plan.problems)
        raise SailplaneError(f"{composition.where()}: {plan.outcome.redactor(problem)}")
    report = status.report(xr, plan, {}, published=False, now=output.TIME)
    by_name = doubtful | {name: apply.obj for name, apply in plan.applies.items()}
    refs = {Ref.of(apply.obj) for apply in plan.applies.values()}
    refs |= {hold.composed.ref for hold in plan.held.holds}
    shown = merged(output.header_of(xr.obj), xr.resource_ref_changes(refs))
    for move in plan.moves:
        inputs.say(f"moved: {move.message}")
    shown = merged(xr.obj if inputs.include_whole else {}, shown) | {"status": report.status}
    desired = plan.desired.composite.resource.get("status")
    fields = (
        {key: desired[key] for key in desired if key != "conditions"} if isinstance(desired, dict) else {}
    )
    appendix = output.appendix(report.events, plan.outcome, inputs)
    return Rendered(shown, dict(sorted(by_name.items())), appendix, fields)


def _incomplete_resources(plan: CompositePlan) -> dict[str, Obj]:
    """Return composed resources that are deferred or lack a kind. They are printed, as users render unfinished work."""
    return plan.deferred | {
        name: merged(item.resource, {"metadata": {"annotations": {RESOURCE_NAME: name}}})
        for name, item in plan.desired.resources.items()
        if not (item.resource.get("apiVersion") and item.resource.get("kind"))
    }


def _composite(subject: Subject) -> Composite:
    given, xrd = subject.xr, subject.xrd
    decode(given.obj, _Composite, f"{given.where()}: {given.title}")
    obj = output.with_uid(given.obj) if subject.gets_uid else merged({"metadata": {"uid": ""}}, given.obj)
    if xrd is None:
        is_legacy = _LEGACY_FIELDS & (obj.get("spec") or {}).keys()
        cluster_scope = Scope.LEGACY_CLUSTER if is_legacy else Scope.CLUSTER
        scope = Scope.NAMESPACED if namespace_of(obj) else cluster_scope
        return Composite(obj, CompositeType(given.gvk, scope, _ANY_STATUS))
    type_, crd = type_of(xrd)
    if type_.gvk != given.gvk:
        message = f"it defines {type_.gvk.with_version}, not {given.gvk.with_version}."
        raise xrd.error(message, "spec", "names")
    schema = storage_version(crd)["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec = obj.get("spec") or {}
    defaulted = prune_and_default(spec, schema, "spec", Omissions())
    return Composite(obj | {"spec": merged(spec, defaulted)}, type_)


def _check_compatible(xr: Composite, composition: Manifest) -> None:
    check(composition, CompositionSpec)
    composed = GVK.of(composition.obj["spec"]["compositeTypeRef"])
    if composed != xr.type.gvk:
        message = f"it is for {composed.with_version}, not {xr.type.gvk.with_version}."
        message += " Correct spec.compositeTypeRef, or name another Composition."
        if composed.group == xr.type.gvk.group and composed.kind != xr.type.gvk.kind:
            message += f" If {xr.type.gvk.kind} is a claim, pass its XRD with --xrd."
        raise composition.error(message, "spec", "compositeTypeRef")
    wanted = xr.machinery("compositionSelector", "matchLabels")
    if isinstance(wanted, dict) and not wanted.items() <= labels_of(composition.obj).items():
        raise composition.error(f"it lacks the labels {describe(wanted)}, which {xr} selects.", "metadata")


def _is_self(obj: Obj, xr: Composite) -> bool:
    """Whether `obj` is the XR or a Result or Context document, as when an earlier render's output is the input."""
    return Ref.of(obj) == Ref.of(xr.obj) or dig(obj, "apiVersion").startswith("render.crossplane.io/")


def _as_composed(manifest: Manifest, xr: Composite) -> Obj:
    """Return an observed resource with the name, namespace and owner that it would have in a cluster."""
    if not (name := annotations_of(manifest.obj).get(RESOURCE_NAME)):
        raise manifest.error(f"an observed resource needs the annotation {RESOURCE_NAME}.", "metadata")
    owner = controller_reference(xr.obj)
    metadata: Obj = {"name": name_of(manifest.obj) or name.lower(), "ownerReferences": [owner]}
    if namespace := namespace_of(xr.obj):
        metadata["namespace"] = namespace
    return merged(manifest.obj, {"metadata": metadata})
