"""Whether a field that the files drop goes depends on who applies them."""

import pytest

from tests.workflows.plan.cluster import manifest


@pytest.mark.parametrize(("is_for_apply", "action"), [(False, "update"), (True, "none")])
async def test_a_field_of_a_gitops_tool_goes_only_if_that_tool_may_apply(cluster, is_for_apply, action):
    owned = {"f:spec": {"f:forProvider": {"f:zone": {}}}}
    disk = manifest("Foreign", "d", size=1, zone="a")
    disk["metadata"]["managedFields"] = [
        {"manager": "argocd-controller", "operation": "Apply", "fieldsV1": owned}
    ]
    cluster.add(disk)
    plan = await cluster.plan(manifest("Foreign", "d", size=1), is_for_apply=is_for_apply)
    assert [each.action for each in plan.changes] == [action]
