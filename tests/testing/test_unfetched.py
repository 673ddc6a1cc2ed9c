"""A test whose render needs no dependency does not fail for one that cannot be fetched."""

from tests.render.shop import PROJECT, TEMPLATE, XR, enter_shop
from tests.support.dependencies import dependency_server
from tests.testing.running import failures

TILL = """---
apiVersion: tills.example.org/v1
kind: Till
metadata:
  annotations: {gotemplating.fn.crossplane.io/composition-resource-name: till}
"""


def test_its_kinds_are_left_unchecked_with_a_warning(tmp_path, monkeypatch):
    add, said = enter_shop(tmp_path, monkeypatch), []
    case = {
        "apiVersion": "test.sailplane.dev/v1alpha1",
        "kind": "CompositionTest",
        "metadata": {"name": "one"},
    }
    add({"tests/case.yaml": case | {"spec": {"composite": XR, "expect": {"resources": {"till": {}}}}}})
    add({"functions/compose/settings.yaml.gotmpl": TEMPLATE + TILL})
    with dependency_server() as server:
        package = (
            f"apiVersion: pkg.crossplane.io/v1, kind: Configuration, package: '{server.host}/acme/tills'"
        )
        add(
            {
                "crossplane-project.yaml": f"{PROJECT}  - {{type: xpkg, xpkg: {{{package}, version: v1.0.0}}}}\n"
            }
        )
        assert failures(say=said.append) == []
    reason, result = (each for each in said if each.startswith("warning"))
    assert "acme/tills v1.0.0 cannot be fetched" in reason and "no schema for Till" in result
