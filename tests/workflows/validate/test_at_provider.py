"""A patch may read every field that upstream's `status.atProvider` has."""

import json

import pytest

from sailplane.api.objects import GVK, dig
from sailplane.builtin.providers.kafka.acls import AccessControlList
from sailplane.workflows.validate.known_kinds import open_known_kinds
from tests.support import objects as k
from tests.support.shared import shared_path
from tests.workflows.validate.files import composition, findings, sheds, write


@pytest.mark.parametrize(
    ("api_version", "kind", "field", "severities"),
    [
        ("acl.kafka.crossplane.io/v1alpha1", "AccessControlList", "id", []),
        ("acl.kafka.m.crossplane.io/v1alpha1", "AccessControlList", "id", []),
        ("acl.kafka.crossplane.io/v1alpha1", "AccessControlList", "ids", ["error"]),
        ("helm.crossplane.io/v1beta1", "Release", "ownershipTaken", []),
        ("storage.gcp.m.upbound.io/v1beta1", "BucketObject", "md5hash", []),
        ("storage.gcp.m.upbound.io/v1beta1", "BucketObject", "crc32c", []),
        ("projects.gitlab.crossplane.io/v1alpha1", "Project", "namespace.fullPath", ["warning"]),
        ("dsql.aws.m.upbound.io/v1beta1", "Cluster", "id", ["warning"]),
        ("eks.aws.upbound.io/v1beta1", "Cluster", "vpcConfig[0].controlPlaneEgressMode", ["warning"]),
    ],
)
async def test_a_patch_that_reads_the_status(tmp_path, api_version, kind, field, severities):
    patch = {"type": "ToCompositeFieldPath", "fromFieldPath": f"status.atProvider.{field}"}
    patch |= {
        "toFieldPath": "spec.tool",
        "transforms": [{"type": "convert", "convert": {"toType": "string"}}],
    }
    write(
        tmp_path,
        {"xrd.yaml": sheds(), "c.yaml": composition(patch, {"apiVersion": api_version, "kind": kind})},
    )
    assert [each.severity for each in await findings(tmp_path)] == severities


def paths_in(schema, at=()):
    yield at
    for name, inner in (schema.get("items") or schema).get("properties", {}).items():
        # Upstream declares the references to Secrets in the status too, and never sets them.
        yield from () if name.endswith("SecretRef") else paths_in(inner, (*at, name))


@pytest.mark.parametrize("family", ["aws", "gcp", "azure", "azuread"])
async def test_the_status_has_the_fields_of_upstreams_crds(family):
    def observed(schema):
        return set(paths_in(dig(schema, "properties", "status", "properties", "atProvider") or {}))

    async with open_known_kinds() as kinds:
        for crd in k.documents(*shared_path(f"upstream/{family}/crds/package/crds").glob("*.yaml")):
            for version in (each for each in crd["spec"]["versions"] if each["served"]):
                gvk = GVK(crd["spec"]["group"], version["name"], crd["spec"]["names"]["kind"])
                assert observed(version["schema"]["openAPIV3Schema"]) <= observed(await kinds.schema(gvk)), (
                    gvk
                )


def test_an_acls_id_is_its_external_name(monkeypatch):
    monkeypatch.setattr(AccessControlList, "_exists", lambda self, entry: True)
    acl, fields = AccessControlList(), {"Name": "a", "Type": "Topic", "Principal": "User:a", "Host": "*"}
    fields |= {"Operation": "Read", "PermissionType": "Allow", "PatternTypeFilter": "Literal"}
    acl.name = json.dumps({f"Resource{name}": value for name, value in fields.items()})
    assert (acl.observe().id, acl.observe().resource_type) == (acl.name, "Topic")
