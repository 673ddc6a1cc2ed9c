"""An empty object can be a setting, and then its coming or going is a change."""

import pytest

from sailplane.workflows.plan.results import differences
from tests.support import objects as k
from tests.workflows.plan.cluster import actions, fields, manifest


@pytest.mark.parametrize("kind", ["Foreign", "Disk"])
async def test_a_choice_between_empty_objects_is_a_change(cluster, kind):
    allowing = manifest(kind, "wall", rules=[{"action": {"allow": {}}}])
    cluster.reconciled(allowing)
    plan = await cluster.plan(manifest(kind, "wall", rules=[{"action": {"block": {}}}]), refresh=False)
    assert actions(plan) == [("update", f"{kind} wall")]
    assert fields(plan.changes[0].fields)["rules[0].action.block"] == (None, {})
    assert not (await cluster.plan(allowing, refresh=False)).has_changes


async def test_empty_maps_that_the_api_server_drops_are_no_change(cluster):
    stored = k.make("v1", "ConfigMap", "c", "default")
    cluster.add(stored)
    given = stored | {"metadata": stored["metadata"] | {"labels": {}}, "data": {}, "a": {"limits": {}}}
    assert not (await cluster.plan(given)).has_changes


@pytest.mark.parametrize(
    ("before", "after", "paths"),
    [
        ({"ingress": []}, {"ingress": [{}]}, ["spec.ingress[0]"]),
        ({"to": [{"a": 1}]}, {"to": [{"a": 1, "namespaceSelector": {}}]}, ["spec.to[0].namespaceSelector"]),
        ({"resources": {}}, {"nodeSelector": {}, "ports": []}, []),
    ],
)
def test_in_kubernetes_own_kinds_only_items_and_selectors_count(before, after, paths):
    assert [each.path for each in differences(before, after, ("spec",), keeps_empty=False)] == paths
