"""A Widget whose Server takes values from a Disk that is still to be created."""

from sailplane.api.objects import controller_reference
from sailplane.api.xrd.crds import composite_crd
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.formats.patches import merged
from tests.composition.widgets import composition, definition, stored, version
from tests.support import objects as k
from tests.support.definitions import ESTABLISHED
from tests.support.registry import installing
from tests.workflows.plan.cluster import API, READY, fields, manifest

STRING = {"type": "string"}
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
OBSERVED = {
    **dict.fromkeys(("id", "arn", "url", "state", "zone", "handle"), STRING),
    "port": {"type": "integer"},
    "encrypted": {"type": "boolean"},
    "paths": {"type": "array", "items": STRING},
    "tags": {"type": "object", "additionalProperties": STRING},
    "mounts": {"type": "array", "items": {"type": "object", "properties": {"host": STRING}}},
}
STATUS = OPEN | {"properties": {"count": {"type": "integer", "minimum": 1}, "paths": OBSERVED["paths"]}}
XRD = definition(
    versions=[version(schema={"type": "object", "properties": {"spec": OPEN, "status": STATUS}})]
)
WIDGET = k.make(API, "Widget", "w", spec={})
_FUNCTIONS = (
    "patch-and-transform",
    "go-templating",
    "kcl",
    "python",
    "cel-filter",
    "auto-ready",
    "sequencer",
)


def prepare(cluster):
    for each in (
        *cluster.cloud.crds,
        *(each for each in cluster.objects if "foreign" in each["metadata"]["name"]),
    ):
        schema = each["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        schema["properties"] |= {"apiVersion": STRING, "kind": STRING}
        if each["spec"]["names"]["kind"] != "Server":
            schema["properties"]["status"]["properties"]["atProvider"]["properties"] = OBSERVED
    cluster.add(
        *(installing("Function", each, f"crossplane-contrib/function-{each}:v1") for each in _FUNCTIONS)
    )
    return cluster


def pipeline(*steps):
    return composition(
        pipeline=[
            {"step": f"step-{at}", "functionRef": {"name": function}, "input": given}
            for at, (function, given) in enumerate(steps)
        ]
    )


def resource(name, kind, *patches, spec=None, **more):
    base = {"apiVersion": API, "kind": kind, "spec": {"forProvider": {}, **(spec or {})}}
    return {"name": name, "base": base, "patches": list(patches), **more}


def patching(*resources, **more):
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": list(resources)}
    return "patch-and-transform", given | more


DISK = patching(resource("disk", "Disk"))


def templating(text):
    """The template has the XR as `$xr`, and the Disk's `status.atProvider` as `$disk`."""
    start = """{{ $xr := .observed.composite.resource }}
{{ $disk := dig "resources" "disk" "resource" "status" "atProvider" dict .observed }}
"""
    given = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", "source": "Inline"}
    return "go-templating", given | {"inline": {"template": start + text}}


def server(parameters, name="server"):
    """A template's document. `parameters` are lines of YAML."""
    metadata = (
        f"metadata:\n  annotations:\n    gotemplating.fn.crossplane.io/composition-resource-name: {name}"
    )
    body = "".join(f"    {line}\n" for line in ["size: 1", *parameters.splitlines()])
    return f"---\napiVersion: {API}\nkind: Server\n{metadata}\nspec:\n  forProvider:\n{body}"


def with_server(cluster, name="server", **parameters):
    """A ready XR that has composed only a Server so far."""
    spec = {"resourceRefs": [{"apiVersion": API, "kind": "Server", "name": "w-server"}]}
    spec["compositionRef"] = {"name": "plain"}
    xr = stored(merged(WIDGET, {"spec": spec, "status": {"conditions": READY}}), "w-uid")
    xrd = stored(XRD, "xrd-uid")
    cluster.add(xrd, stored(composite_crd(xrd).obj) | ESTABLISHED, xr)
    cluster.reconciled(
        manifest("Server", "w-server", size=1, **parameters),
        annotations={RESOURCE_NAME: name},
        ownerReferences=[controller_reference(xr)],
    )


async def planned(cluster, *steps):
    return await cluster.plan(XRD, pipeline(*steps), WIDGET)


def of_server(plan):
    """The parameters that the Server gets, in a plan that is complete and shows no marker."""
    assert not plan.unknown
    assert "known-after-apply" not in repr(plan)
    (found,) = [each for each in plan.changes if each.kind == "Server"]
    return {path: after for path, (_, after) in fields(found.fields).items()}
