import pytest

from tests.support import objects as k

pytestmark = pytest.mark.integration


async def test_one_without_a_spec_says_so(kube, unique):
    needs = {"Operation": "a pipeline", "CronOperation": "a schedule", "WatchOperation": "a watch"}
    bare = [k.make("ops.crossplane.io/v1alpha1", kind, unique) for kind in needs]
    await k.apply(kube, *bare)
    for obj in bare:
        await k.condition(kube, obj, "Synced", "False", f"Add a spec with {needs[obj['kind']]}")
    await k.delete(kube, *bare)
    await k.gone(kube, *bare)
