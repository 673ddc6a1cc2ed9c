"""APIs and objects for the page to show."""

import asyncio
import json

from sailplane.api.composites import children_of
from sailplane.api.objects import annotations_of
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.managed import crd_parts as parts
from tests.support import objects as k
from tests.support.providers import EXAMPLES

FUNCTION = k.make(
    "pkg.crossplane.io/v1",
    "Function",
    "function-go-templating",
    spec={"package": "xpkg.crossplane.io/crossplane-contrib/function-go-templating:v0.11.0"},
)
SELDOM = {"crossplane.io/poll-interval": "1h"}
"""Keeps the controller from repairing drift before the page has shown it."""
_XRD = "apiextensions.crossplane.io/v1"


def composed(name, obj):
    """A document of a template, which counts as ready from the start."""
    marks = {"composition-resource-name": name, "ready": "True"}
    annotations = {f"gotemplating.fn.crossplane.io/{key}": value for key, value in marks.items()}
    metadata = {key: value for key, value in obj["metadata"].items() if value}
    return json.dumps(obj | {"metadata": metadata | {"annotations": {**annotations_of(obj), **annotations}}})


def config_map(unique, name, **data):
    return composed(name, k.make("v1", "ConfigMap", f"{unique}-{name}", "default", data=data))


def composition(unique, *documents, annotations=None):
    template = {"source": "Inline", "inline": {"template": "\n---\n".join(documents)}}
    given = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", **template}
    spec = {
        "compositeTypeRef": {"apiVersion": f"{unique}.example.org/v1", "kind": "XApp"},
        "mode": "Pipeline",
        "pipeline": [{"step": "all", "functionRef": {"name": "function-go-templating"}, "input": given}],
    }
    return k.make(_XRD, "Composition", unique, annotations=annotations, spec=spec)


async def define(kube, unique, *documents, annotations=None):
    """Define the kind XApp and its claim App, composed by these documents. Returns an XApp to apply."""
    group, schema = f"{unique}.example.org", {"openAPIV3Schema": parts.record({"spec": parts.ANY_OBJECT})}
    spec = {
        "group": group,
        "names": {"kind": "XApp", "plural": "xapps"},
        "claimNames": {"kind": "App", "plural": "apps"},
        "versions": [{"name": "v1", "served": True, "referenceable": True, "schema": schema}],
    }
    xrd = k.make(_XRD, "CompositeResourceDefinition", f"xapps.{group}", spec=spec)
    await k.apply(kube, FUNCTION, xrd, composition(unique, *documents, annotations=annotations))
    return k.make(f"{group}/v1", "XApp", unique, spec={})


async def example_network(kube, unique):
    """Apply the example's API and its Network, under a name and a group of the test's."""
    folder = EXAMPLES / "network"
    files = (
        folder / "platform/definition.yaml",
        folder / "platform/composition.yaml",
        folder / "network.yaml",
    )
    text = json.dumps(k.documents(*files)).replace("example.org", f"{unique}.example.org")
    xrd, made_of, network = json.loads(text)
    for each in made_of["spec"]["pipeline"][0]["input"]["resources"]:
        each["base"].setdefault("metadata", {})["annotations"] = SELDOM
    network["metadata"]["name"] = unique
    function = k.documents(folder / "platform/packages.yaml")[-1]
    return (await k.apply(kube, function, xrd, made_of, network))[-1]


async def resources_of(kube, xr):
    """By the names that they have in the Composition."""
    found = await asyncio.gather(*(k.read(kube, each) for each in children_of(await k.read(kube, xr))))
    return {annotations_of(each)[RESOURCE_NAME]: each for each in found}


def inert_kind(kind, category):
    """The CRD of a kind that no controller serves, so that a test writes its objects' statuses itself."""
    version = parts.version("v1", parts.ANY_OBJECT, parts.ANY_OBJECT, [])
    del version["subresources"]
    return parts.crd("inert.example.org", kind, f"{kind.lower()}s", [category], [version], namespaced=False)


def inert(kind, name, spec=None, error="", *, labels=None, annotations=None, **observed):
    conditions = [
        {"type": "Ready", "status": "True", "reason": "Available"},
        {
            "type": "Synced",
            "status": str(not error),
            "reason": "ReconcileError" if error else "ReconcileSuccess",
        },
    ]
    conditions[1] |= {"message": error} if error else {}
    status = {"conditions": conditions, "atProvider": observed}
    return k.make(
        "inert.example.org/v1",
        kind,
        name,
        labels=labels,
        annotations=annotations,
        spec=spec or {},
        status=status,
    )


async def fleet(kube, trees, size=10):
    """Store trees of `size` objects, in which each resource refers to the one before. One tree in a hundred fails."""
    await k.apply(kube, inert_kind("Stack", "composite"), inert_kind("Part", "managed"))
    for tree in range(trees):
        name, resources = f"stack-{tree:04}", []
        for at in range(size - 1):
            marks = {RESOURCE_NAME: f"part-{at}", "crossplane.io/external-name": f"id-{tree:04}-{at:04}"}
            given = {"size": "large", **({"afterRef": {"name": f"{name}-{(at - 1) // 3:04}"}} if at else {})}
            error = "The quota of parts is used up." if tree % 100 == 7 and at == 4 else ""
            observed = {f"field{n}": f"value-{n}-of-{tree}-{at}" for n in range(20)}
            resources.append(
                inert("Part", f"{name}-{at:04}", {"forProvider": given}, error, annotations=marks, **observed)
            )
        refs = [
            {key: each[key] for key in ("apiVersion", "kind")} | {"name": each["metadata"]["name"]}
            for each in resources
        ]
        objects = [inert("Stack", name, {"resourceRefs": refs}), *resources]
        for start in range(0, size, 50):
            await asyncio.gather(*(k.apply(kube, each) for each in objects[start : start + 50]))
