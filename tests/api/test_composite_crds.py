import pytest

from sailplane.api.composites import Scope
from sailplane.api.xrd.crds import composite_crd
from sailplane.errors import SailplaneError
from tests.composition.widgets import STRING, definition, stored, version


def root_schema(schema, scope="LegacyCluster"):
    generated = composite_crd(stored(definition(scope, versions=[version(schema=schema)])))
    return generated.obj["spec"]["versions"][0]["schema"]["openAPIV3Schema"], generated.ignored


@pytest.mark.parametrize(
    ("scope", "crd_scope", "path"),
    [
        ("LegacyCluster", "Cluster", ".spec"),
        ("Cluster", "Cluster", ".spec.crossplane"),
        ("Namespaced", "Namespaced", ".spec.crossplane"),
    ],
)
def test_the_scope_places_the_machinery(scope, crd_scope, path):
    xrd = definition(scope, versions=[version("v0", referenceable=False), version()])
    crd = composite_crd(stored(xrd)).obj
    old, new = crd["spec"]["versions"]
    assert (crd["spec"]["scope"], old["storage"], new["storage"]) == (crd_scope, False, True)
    assert crd["spec"]["names"]["categories"] == ["composite"]
    assert crd["metadata"]["ownerReferences"][0]["apiVersion"] == "apiextensions.crossplane.io/v1"
    assert new["additionalPrinterColumns"][2]["jsonPath"] == f"{path}.compositionRef.name"
    machinery = new["schema"]["openAPIV3Schema"]
    for key in path.split(".")[1:]:
        machinery = machinery["properties"][key]
    fields = machinery["properties"]
    assert ("claimRef" in fields) == ("writeConnectionSecretToRef" in fields) == (scope == "LegacyCluster")
    assert ("namespace" in fields["resourceRefs"]["items"]["properties"]) == (scope != "Namespaced")


def test_a_missing_scope_is_the_default_of_the_version():
    assert Scope.of(definition() | {"spec": {}}) is Scope.LEGACY_CLUSTER
    assert Scope.of(definition("Cluster") | {"spec": {}}) is Scope.NAMESPACED


def test_every_validation_keyword_is_kept():
    rules = {
        "oneOf": [{"required": ["disk"]}],
        "anyOf": [{"required": ["cpu"]}],
        "allOf": [{"required": ["ram"]}],
        "not": {"required": ["tape"]},
        "minProperties": 0,
        "x-kubernetes-validations": [{"rule": "true"}],
    }
    name = {"type": "string", "pattern": "^w-", "maxLength": 20}
    root, _ = root_schema(
        rules | {"properties": {"spec": rules, "status": rules, "metadata": {"properties": {"name": name}}}}
    )
    for schema in (root, root["properties"]["spec"], root["properties"]["status"]):
        assert rules.items() <= schema.items()
    assert root["properties"]["metadata"]["properties"]["name"] == name


def test_what_upstream_forgives_is_forgiven_and_reported():
    size = {"Type": "integer", "default": 0, "requird": True, "nullable": False}
    spec = {"default": {}, "additionalProperties": False, "properties": {"size": size, "type": STRING}}
    root, ignored = root_schema({"required": ["status", "size"], "properties": {"spec": spec}})
    assert root["required"] == ["spec"]
    assert set(root["properties"]["spec"]) == {"type", "properties"}
    assert root["properties"]["spec"]["properties"]["size"] == {"type": "integer", "default": 0}
    assert ignored == ["spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.size.requird"]


def nested(depth):
    return {"items": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"versions": [version(schema={"properties": ["oops"]})]}, "properties is a list, but must be a map"),
        ({"versions": [version(schema={"properties": {"spec": 1}})]}, "spec is a number, but must be a map"),
        ({"versions": [version(schema={"required": [{}]})]}, r"required\[0\] is a map"),
        ({"versions": [version(schema=nested(101))]}, "more than 100 levels"),
        ({"versions": [version(schema=None)]}, "openAPIV3Schema is missing"),
        ({"versions": [version(), version("v2")]}, "has 2 referenceable versions"),
        ({"versions": [version() | {"served": False}]}, "set served: true"),
        ({"names": {"kind": "Widget", "plural": "gadgets"}}, "must be gadgets.lab.example.org"),
    ],
)
def test_a_broken_definition_names_its_fault(spec, message):
    with pytest.raises(SailplaneError, match=message):
        composite_crd(stored(definition(**spec)))
