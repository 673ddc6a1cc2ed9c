"""What Crossplane's end-to-end tests assert of Operations."""

from datetime import UTC, datetime

from sailplane.api.objects import dig
from tests.support import objects as k
from tests.support.waiting import eventually
from tests.upstream.scenario import MAIN

OPERATION = ("ops.crossplane.io/v1alpha1", "Operation")
COMPLETE = ("Succeeded", "True", "PipelineSuccess")


async def started(scenario, folder, file="operation.yaml"):
    s = scenario(MAIN, f"ops/{folder}")
    await s.set_up()
    return s, *await s.apply(file)


async def advances(s, obj, field, since=""):
    live = await k.holds(
        s.kube, obj, lambda live: (dig(live, "status", field) or "") > since, timeout=100, interval=0.5
    )
    return live["status"][field]


async def test_an_operation_applies_what_it_returns(scenario):
    s, operation = await started(scenario, "operations/simple")
    assert (await s.reaches(operation, *COMPLETE))["status"]["appliedResourceRefs"][0]["name"] == "cool-map"
    await s.has(k.make("v1", "ConfigMap", "cool-map", s.token), {"data.coolData": "I'm cool!"})
    await s.delete("operation.yaml", "setup/*.yaml")


async def test_an_operation_gives_up_at_its_limit(scenario):
    s, operation = await started(scenario, "operations/retry")
    await s.reaches(operation, "Succeeded", "False", "PipelineError")
    assert (await s.reaches(operation, "Synced", "True", "ReconcileSuccess"))["status"]["failures"] == 3
    await s.delete("operation.yaml", "setup/*.yaml")


async def test_each_step_adds_resources_and_an_output(scenario):
    s, operation = await started(scenario, "operations/pipeline")
    status = (await s.reaches(operation, *COMPLETE))["status"]
    for index, letter in enumerate("ab"):
        name, data = (
            f"multi-step-configmap-{letter}",
            {"step": f"{index + 1}", "content": f"Created by step {index + 1}"},
        )
        await s.has(k.make("v1", "ConfigMap", name, s.token), {"data": data})
        step = status["pipeline"][index]
        assert status["appliedResourceRefs"][index]["name"] == name
        assert step["step"] == step["output"]["stepName"] == f"create-configmap-{letter}"
        assert step["output"]["resourcesCreated"] == 1
    assert step["output"]["totalPipelineResources"] == 2
    await s.delete("operation.yaml", "setup/*.yaml")


async def test_a_schedule_makes_one_operation_after_another(scenario):
    s, cron = await started(scenario, "cronoperations/scheduling", "cronoperation.yaml")
    await s.reaches(cron, "Scheduling", "True", "ScheduleActive")
    scheduled = succeeded = ""
    for _ in range(2):
        scheduled = await advances(s, cron, "lastScheduleTime", scheduled)
        succeeded = await advances(s, cron, "lastSuccessfulTime", succeeded)
    await s.reaches(cron, "Synced", "True", "ReconcileSuccess")
    assert len(await s.listed(*OPERATION, f"ops.crossplane.io/cronoperation={s.name('basic-cronop')}")) == 2
    await s.delete("cronoperation.yaml", "setup/*.yaml")


async def test_each_change_of_a_watched_object_makes_an_operation(scenario):
    s, watch = await started(scenario, "watchoperations/resource-changes", "watchoperation.yaml")
    await s.reaches(watch, "Watching", "True", "WatchActive")
    scheduled = ""
    for act, suffix, count in (
        (s.apply, "", 1),
        (s.apply, "-updated", 1),
        (s.apply, "-second", 2),
        (s.delete, "", 1),
    ):
        # lastScheduleTime has whole seconds, so a change within the same second would not advance it.
        await eventually(lambda last=scheduled: f"{datetime.now(UTC):%FT%TZ}" > last)
        await act(f"test-configmap{suffix}.yaml")
        scheduled = await advances(s, watch, "lastScheduleTime", scheduled)
        await advances(s, watch, "lastSuccessfulTime")
        await s.has(watch, {"status.watchingResources": count})
    assert len(await s.listed(*OPERATION, f"ops.crossplane.io/watchoperation={s.name('basic-watchop')}")) == 4
    await s.delete("watchoperation.yaml", "setup/*.yaml")
