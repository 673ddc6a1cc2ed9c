"""The installed core CRDs accept whatever upstream's v1.20 or v2.3 do."""

import pytest

from sailplane.api.objects import CRD
from tests.support import objects as k
from tests.support.shared import shared_path

COMPARED = (
    "type",
    "default",
    "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-embedded-resource",
)
# Crossplane v1 and v2 have different defaults for these, so the CRD has none and the controller infers the value.
INFERRED = {".spec.mode default"}
# Kubernetes' own types come from the cluster, and have the fields of its version.
BORROWED = (".spec.deploymentTemplate.spec.", ".spec.volumes[].", ".spec.affinity.")


def differences(theirs, ours, path=""):
    if ours is None:
        yield f"{path} is missing"
        return
    for key in COMPARED:
        if key in theirs and theirs[key] != ours.get(key):
            yield f"{path} {key}"
    if set(ours.get("required", ())) - set(theirs.get("required", ())):
        yield f"{path} requires more"
    if "enum" in ours and not set(theirs.get("enum", [None])) <= set(ours["enum"]):
        yield f"{path} enum"
    for name, inner in theirs.get("properties", {}).items():
        yield from differences(inner, ours.get("properties", {}).get(name), f"{path}.{name}")
    for key in ("items", "additionalProperties"):
        if isinstance(theirs.get(key), dict):
            yield from differences(theirs[key], ours.get(key), f"{path}[]")


@pytest.mark.parametrize("release", ["v1.20", "v2.3"])
async def test_every_core_crd(kube, release):
    files = sorted(shared_path(f"upstream/core/crds-{release}").rglob("*.crossplane.io_*.yaml"))
    found = []
    for theirs in k.documents(*(file for file in files if not file.name.startswith("meta."))):
        name = theirs["metadata"]["name"]
        ours = (await kube.get(CRD, name))["spec"]
        assert (ours["scope"], ours["names"]) == (theirs["spec"]["scope"], theirs["spec"]["names"])
        versions = {version["name"]: version for version in ours["versions"]}
        for version in theirs["spec"]["versions"]:
            own = versions[version["name"]]
            assert own["storage"] == version["storage"]
            assert own.get("subresources", {}).keys() >= version.get("subresources", {}).keys()
            columns = [
                {c["name"] for c in each.get("additionalPrinterColumns", ())} for each in (version, own)
            ]
            # Crossplane v2.4 has renamed this column.
            assert {{"RUNTIME": "RUNTIME-HEALTHY"}.get(each, each) for each in columns[0]} <= columns[1]
            schemas = (each["schema"]["openAPIV3Schema"] for each in (version, own))
            found += [
                f"{name} {d}"
                for d in differences(*schemas)
                if d not in INFERRED and not d.startswith(BORROWED)
            ]
    assert len(files) > 15 and not found
