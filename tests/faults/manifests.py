"""The platform that every run uses, and the manifests of each `Thing` (see stories.py)."""

from tests.composition import widgets
from tests.faults import stores
from tests.support import objects as k
from tests.support.aws import NAMESPACE, resource

BROKEN = "broken"
_TEMPLATE = """
{{ $xr := .observed.composite.resource }}
{{ $name := dig "crossplane.io/claim-name" $xr.metadata.name ($xr.metadata.labels | default dict) }}
{{ if eq $xr.spec.note "broken" }}{{ fail "the user has broken it" }}{{ end }}
apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata: {annotations: { {{ setResourceNameAnnotation "vpc" }} }}
spec:
  forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16, tags: {Name: {{ $name }}, note: {{ $xr.spec.note }} }}
{{ range $n := until (int $xr.spec.size) }}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {annotations: { {{ setResourceNameAnnotation (print "subnet-" $n) }} }}
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.0.{{ $n }}.0/24
    vpcIdSelector: {matchControllerRef: true}
    tags: {Name: {{ $name }}-{{ $n }}, note: {{ $xr.spec.note }} }
{{ end }}
"""
_INPUT = {
    "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
    "kind": "GoTemplate",
    "source": "Inline",
    "inline": {"template": _TEMPLATE},
}
FUNCTIONS = ("function-go-templating", "function-auto-ready")
PLATFORM = (
    stores.definition(),
    widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}),
    widgets.composition(
        pipeline=[
            {"step": "render", "functionRef": {"name": FUNCTIONS[0]}, "input": _INPUT},
            {"step": "ready", "functionRef": {"name": FUNCTIONS[1]}},
        ]
    ),
)
SECRET_MARK = "hush-hush"


def secret_value(thing, wish):
    return f"{SECRET_MARK}-{thing.name}-{wish.note}"


def objects_of(thing, wish):
    """The manifests that give `thing` the state `wish`. The thing's own object comes last."""
    name, tags = thing.name, {"Name": thing.name, "note": wish.note}
    if thing.form == "store":
        return stores.objects_of(name, wish)
    if thing.is_network:
        kind, namespace = ("Gadget", "default") if thing.form == "claim" else ("Widget", "")
        spec = {"size": wish.size, "note": BROKEN if wish.is_broken else wish.note}
        return [k.make(f"{widgets.GROUP}/v1", kind, name, namespace, spec=spec)]
    if thing.form != "parameter":
        spec = {"deletionPolicy": "Orphan" if thing.form == "orphan" else "Delete"}
        spec["managementPolicies"] = ["Observe", "Create", "Update", "Delete", "LateInitialize"]
        return [resource("VPC.ec2", name, cidrBlock="10.0.0.0/16", tags=tags, spec=spec)]
    return [
        k.make("v1", "Secret", name, NAMESPACE, stringData={"value": secret_value(thing, wish)}),
        resource(
            "Parameter.ssm",
            name,
            type="SecureString",
            valueSecretRef={"namespace": NAMESPACE, "name": name, "key": "value"},
            tags=tags,
            spec={"writeConnectionSecretToRef": {"namespace": "default", "name": name}},
        ),
    ]


def object_of(thing):
    return objects_of(thing, thing.steps[0].wish)[-1]
