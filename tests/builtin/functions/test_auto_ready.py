import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load
from sailplane.pipeline.contract import Item, Request, State
from tests.support.functions import builtin

run = builtin("auto-ready")


def holds(condition):
    return f"conditions: [{{type: {condition}, status: 'True'}}]"


async def readiness(obj, decided=None):
    desired = State(resources={"r": Item(ready=decided), "unborn": Item()})
    response = await run(Request(State(resources={"r": Item(obj), "unwanted": Item(obj)}), desired))
    assert desired.resources["r"].ready is decided
    assert response.desired.resources.keys() == {"r", "unborn"}
    assert response.desired.resources["unborn"].ready is None
    return response.desired.resources["r"].ready


@pytest.mark.parametrize(
    ("type_", "spec", "status"),
    [
        ("lab.example.org/v1 Secret", "", holds("Ready")),
        ("v1 Pod", "", "phase: Succeeded"),
        ("v1 PersistentVolumeClaim", "", "phase: Bound"),
        ("v1 Service", "type: LoadBalancer", "loadBalancer: {ingress: [{ip: a}]}"),
        ("networking.k8s.io/v1 Ingress", "", "loadBalancer: {ingress: [{ip: a}]}"),
        (
            "apps/v1 Deployment",
            "replicas: 2",
            f"updatedReplicas: 2, availableReplicas: 2, {holds('Available')}",
        ),
        ("apps/v1 Deployment", "replicas: 0", holds("Available")),
        (
            "apps/v1 StatefulSet",
            "",
            "readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: a",
        ),
        ("apps/v1 ReplicaSet", "", "availableReplicas: 1"),
        (
            "apps/v1 DaemonSet",
            "",
            "desiredNumberScheduled: 1, numberReady: 1, updatedNumberScheduled: 1, numberAvailable: 1",
        ),
        ("batch/v1 Job", "", holds("Complete")),
        (
            "batch/v1 CronJob",
            "",
            "lastScheduleTime: 2025-01-01T00:00:00Z, lastSuccessfulTime: 2025-01-01T00:00:05Z",
        ),
        ("autoscaling/v2 HorizontalPodAutoscaler", "", holds("ScalingActive")),
    ],
)
async def test_ready_only_once_the_status_says_so(type_, spec, status):
    api_version, kind = type_.split()
    obj = {"apiVersion": api_version, "kind": kind, "spec": load(f"{{{spec}}}")}
    assert await readiness(obj) is None
    assert await readiness(obj | {"status": load(f"{{{status}}}")}) is True


async def test_an_earlier_decision_stands():
    config_map = {"apiVersion": "v1", "kind": "ConfigMap"}
    assert await readiness(config_map) is True
    assert await readiness(config_map, decided=False) is False


async def test_a_cel_expression_decides_for_its_kind():
    observed = State(
        resources={
            name: Item({"apiVersion": "a.org/v1", "kind": "Part", **fields})
            for name, fields in (("up", {"n": 1}), ("down", {"n": 0}), ("odd", {}))
        }
    )
    desired = State(resources={name: Item() for name in observed.resources})
    context = {"checks": {"a.org_v1_Part": "object.n > 0"}}
    response = await run(Request(observed, desired, {"celHealthCheckCustomizationFrom": "checks"}, context))
    assert [item.ready for item in response.desired.resources.values()] == [True, False, None]
    assert "odd: the CEL expression `object.n > 0` failed" in response.results[0].message


@pytest.mark.parametrize(
    ("input_", "message"),
    [({"ttl": "soon"}, "not a duration"), ({"celHealthCheckCustomization": {"a": 1}}, "must be a string")],
)
async def test_refused_inputs(input_, message):
    with pytest.raises(SailplaneError, match=message):
        await run(Request(State(), State(), input_))
