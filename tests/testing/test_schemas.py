"""A case also fails if the schemas refuse what it renders."""

from pathlib import Path

import pytest

from tests.render.shop import TEMPLATE, XR, XRD, enter_shop
from tests.testing.running import failures

TYPOS = Path(__file__).with_name("typos")
NAMED = """---
apiVersion: {}
kind: {}
metadata:
  annotations:
    gotemplating.fn.crossplane.io/composition-resource-name: {}
"""
PART = NAMED.format("acme.example.org/v1", "Till", "till")
TILL = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "tills.acme.example.org"},
    "spec": {
        "group": "acme.example.org",
        "scope": "Cluster",
        "names": {"kind": "Till", "plural": "tills"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {
                        "type": "object",
                        "properties": {
                            "spec": {
                                "type": "object",
                                "required": ["number"],
                                "properties": {"number": {"type": "integer"}},
                            }
                        },
                    }
                },
            }
        ],
    },
}
READY_SETTINGS = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"annotations": {"crossplane.io/composition-resource-name": "settings"}},
    "status": {"conditions": [{"type": "Ready", "status": "True"}]},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a case in the project, whose function writes `more` too. Gives its failures and its warnings."""
    add = enter_shop(tmp_path, monkeypatch)

    def run(more="", files=None, **fields):
        spec = {"composite": XR, "setup": [TILL], "expect": {"absent": ["nothing"]}} | fields
        case = {"apiVersion": "test.sailplane.dev/v1alpha1", "kind": "CompositionTest", "spec": spec}
        add({"functions/compose/settings.yaml.gotmpl": TEMPLATE + more, **(files or {})})
        add({"tests/case.yaml": case | {"metadata": {"name": "one"}}})
        said = []
        return failures(say=said.append), said

    return run


def test_a_misspelt_field_and_a_wrong_type_fail_a_case():
    misspelt, mistyped = failures(TYPOS / "case.yaml")
    assert "composition.yaml:1: db: spec.forProvider.skipFinalSnapshott is not a field" in misspelt
    assert "Did you mean skipFinalSnapshot?" in misspelt
    assert "queue: spec.forProvider.delaySeconds" in mistyped


def test_the_fixture_checks_the_schemas_too(sailplane_render):
    with pytest.raises(pytest.fail.Exception, match="skipFinalSnapshott"):
        sailplane_render("typos/xr.yaml", "typos/platform")
    assert len(sailplane_render("typos/xr.yaml", "typos/platform", validate=False).resources) == 2


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("imutable: true\n", "settings: imutable is not a field"),
        ("  count: 3\n", "settings: data.count"),
        (PART + "spec: {number: one}", "till: spec.number"),
        (PART + "spec: {number: 1, colour: {{ .nothing }} }", "till: spec.colour is not a field"),
        (NAMED.format("acme.example.org/v2", "Till", "till"), "has no version v2"),
        (NAMED.format("apps/v1", "Deploymnet", "web"), "Did you mean Deployment?"),
        (NAMED.format("acme.example.org/v1", "XShop", "branch") + "spec: {size: huge}", "branch: spec.size"),
        (
            "---\napiVersion: acme.example.org/v1\nkind: XShop\nstatus: {tils: 1}",
            "status.tils is not a field",
        ),
        ("---\napiVersion: acme.example.org/v1\nkind: XShop\nstatus: {tills: two}", "resource: status.tills"),
    ],
)
def test_what_a_cluster_would_refuse_fails(run, more, said):
    (failure,), _ = run(more)
    assert said in failure
    assert run(more, validate=False)[0] == []


def test_the_composite_is_checked_and_its_refusal_can_be_expected(run):
    wrong = XR | {"spec": {"size": "huge"}}
    (failure,), _ = run(composite=wrong)
    assert "case.yaml:" in failure and "spec.size" in failure
    assert run(composite=wrong, expect={"error": "spec.size"}) == ([], [])
    (failure,), _ = run(composite=wrong, expect={"error": "spec.size", "count": 99})
    assert "resources are composed" in failure


@pytest.mark.parametrize(
    "spec", ["{}", "\n  number: {{ .observed.resources.settings.resource.status.number }}"]
)
def test_a_missing_value_fails_only_once_nothing_can_bring_it(run, spec):
    failed, (warning,) = run(f"{PART}spec: {spec}")
    assert not failed and "till: spec" in warning and "until a later run" in warning
    (failure,), _ = run(f"{PART}spec: {spec}", observed=[READY_SETTINGS])
    assert "till: spec" in failure


def test_a_broken_definition_in_the_setup_is_named(run):
    broken = {
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "CompositeResourceDefinition",
        "spec": "x",
    }
    (failure,), _ = run(setup=[broken | {"metadata": {"name": "tills"}}])
    assert "case.yaml:" in failure and "tills" in failure


def test_a_kind_without_a_schema_is_named(run):
    failed, (warning,) = run(PART + "spec: {number: one}", setup=[])
    assert not failed and "no schema for" in warning


def test_the_setup_replaces_what_the_project_has(run):
    larger = {"tests/larger.yaml": XRD.replace("default: small", "default: large")}
    expect = {"resources": {"settings": {"data": {"size": "large"}}}}
    assert run(files=larger, setup=["larger.yaml"], expect=expect) == ([], [])
