"""Gets one object of a test past the webhooks that guard definitions, to test what stands behind them."""

from sailplane.api.admission import CONFIGURATION, VALIDATION
from sailplane.api.errors import Forbidden
from tests.support import objects as k
from tests.support.waiting import eventually

# A CRD inherits no label of this domain from its XRD, and so stays guarded however the two writes fall.
UNGUARDED = "test.sailplane.dev/unguarded"


async def bypass_the_guards(kube, obj):
    selector = {"matchExpressions": [{"key": UNGUARDED, "operator": "DoesNotExist"}]}
    webhooks = (await kube.get(CONFIGURATION, VALIDATION))["webhooks"]
    changes = [
        {"op": "add", "path": f"/webhooks/{index}/objectSelector", "value": selector}
        for index, each in enumerate(webhooks)
        if each["name"].startswith("definition-")
    ]
    await kube.patch(CONFIGURATION, VALIDATION, "", changes)
    await k.patch(kube, obj, metadata={"labels": {UNGUARDED: "true"}})


async def delete_past_the_guards(kube, obj, propagation="Background"):
    async def is_deleted():
        try:
            await k.delete(kube, obj, propagation=propagation)
        except Forbidden:  # The API server takes a moment to notice a change to its webhooks.
            return False
        return True

    await bypass_the_guards(kube, obj)
    await eventually(is_deleted)
