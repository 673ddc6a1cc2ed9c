"""A plan shows that an XR stops after an upgrade of KCL, as the controller would stop it."""

import pytest

from sailplane.api.backups import STAMP
from sailplane.composition.composites.naming import FINALIZER, RESULTS
from sailplane.composition.composites.removal.kcl_upgrade import APPROVE_RESULTS
from sailplane.formats.patches import merged
from tests.workflows.plan.cluster import READY, actions, unknown
from tests.workflows.plan.test_composites import DISK, composing, widget, with_widget


def upgraded(cluster, composed, annotations=None):
    """The step counts as KCL, though a function that needs no worker runs it."""
    with_widget(
        cluster, annotations={STAMP: "w-uid", **(annotations or {})}, finalizers=[FINALIZER], generation=1
    )
    changes = {
        "Widget": {"status": {"conditions": [READY[0] | {"observedGeneration": 1}]}},
        "Composition": {"spec": composing(composed)["spec"]},
    }
    cluster.objects = [merged(each, changes.get(each["kind"], {})) for each in cluster.objects]


@pytest.fixture(autouse=True)
def _all_steps_are_kcl(monkeypatch):
    monkeypatch.setattr("sailplane.composition.composites.removal.kcl_upgrade._is_kcl", lambda step: True)


OTHER = merged(DISK, {"patches": [], "base": {"spec": {"forProvider": {"size": 7}}}})


async def test_other_results_show_as_the_stop(cluster):
    upgraded(cluster, OTHER)
    plan = await cluster.plan(widget(2))
    assert "would change in spec.forProvider.size" in unknown(plan) and APPROVE_RESULTS in unknown(plan)
    assert ("update", "Disk w-disk") not in actions(plan)


@pytest.mark.parametrize(
    ("composed", "live", "given"),
    [(OTHER, {}, {APPROVE_RESULTS: "true"}), (OTHER, {RESULTS: "2"}, {}), (DISK, {}, {})],
    ids=["approved in the files", "checked before", "only the edit"],
)
async def test_what_the_controller_would_apply_is_shown(cluster, composed, live, given):
    upgraded(cluster, composed, live)
    plan = await cluster.plan(widget(2, annotations=given))
    assert not plan.unknown and ("update", "Disk w-disk") in actions(plan)
    assert RESULTS not in str(plan.changes)
