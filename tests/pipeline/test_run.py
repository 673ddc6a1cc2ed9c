import asyncio

import pytest

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import (
    Item,
    LimitExceeded,
    Requirements,
    Response,
    Selector,
    Severity,
    State,
    StepResult,
)
from sailplane.pipeline.run import Step, run_pipeline
from tests.support.reader import Snapshot


async def add(request):
    name = request.input["name"]
    desired = State(resources={**request.desired.resources, name: Item()})
    context = {"seen": request.context.get("seen", "") + name}
    return Response(desired, context, [StepResult(Severity.NORMAL, name)])


async def fatal(request):
    return Response(request.desired, results=[StepResult(Severity.FATAL, "no luck")])


async def refuse(request):
    raise SailplaneError("no luck")


async def crash(request):
    raise KeyError("hunter2")


async def test_each_step_builds_on_the_last():
    outcome = await run_pipeline(
        [Step("one", add, {"name": "a"}), Step("two", add, {"name": "b"})], State(), Snapshot()
    )
    assert (list(outcome.desired.resources), outcome.context, outcome.failure) == (
        ["a", "b"],
        {"seen": "ab"},
        None,
    )
    assert [(result.step, result.message) for result in outcome.results] == [("one", "a"), ("two", "b")]


@pytest.mark.parametrize(
    ("function", "cause"), [(fatal, "no luck"), (refuse, "no luck"), (crash, "KeyError")]
)
async def test_a_failure_names_its_step_and_desires_nothing(function, cause, capsys):
    steps = [Step("one", add, {"name": "a"}), Step("two", function), Step("three", add, {"name": "c"})]
    outcome = await run_pipeline(steps, State(), Snapshot())
    assert '"two"' in outcome.failure
    assert cause in outcome.failure
    assert "hunter2" not in outcome.failure + "".join(capsys.readouterr())
    assert outcome.desired == State()
    assert [result.message for result in outcome.results] == ["a"]


MAP = GVK("", "v1", "ConfigMap")


def config_map(name, **data):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": "a"},
        "data": data,
    }


async def test_a_function_is_called_until_it_requires_nothing_new():
    seen = []

    async def follow(request):
        seen.append({name: len(found) for name, found in request.resources.items()})
        wanted = {"first": Selector(MAP, "first", namespace="a")}
        for found in request.resources.get("first", ()):
            wanted["next"] = Selector(MAP, found["data"]["next"], namespace="a")
        return Response(State(), requirements=Requirements(wanted), ttl=30)

    given = Requirements({"all": Selector(MAP)})
    cluster = Snapshot([config_map("first", next="absent"), config_map("other")])
    outcome = await run_pipeline([Step("one", follow, requirements=given)], State(), cluster)
    assert seen == [{"all": 2}, {"all": 2, "first": 1}, {"all": 2, "first": 1, "next": 0}]
    assert (outcome.failure, outcome.ttl) == (None, 30)


async def test_a_function_that_never_settles_or_never_answers_fails():
    async def restless(request):
        return Response(
            State(), requirements=Requirements({"x" + max(request.resources, default=""): Selector(MAP)})
        )

    async def silent(request):
        await asyncio.Event().wait()

    assert "each of 6 calls" in (await run_pipeline([Step("a", restless)], State(), Snapshot())).failure
    outcome = await run_pipeline([Step("a", silent)], State(), Snapshot(), timeout=0.01)
    assert "did not answer" in outcome.failure and outcome.is_transient


async def test_credentials_are_given_and_then_hidden():
    async def blab(request):
        raise SailplaneError(f"cannot use {request.credentials['db']['password'].decode()}")

    outcome = await run_pipeline(
        [Step("a", blab, credentials={"db": {"password": b"hunter22"}})], State(), Snapshot()
    )
    assert outcome.redactor(outcome.failure).endswith("cannot use (redacted)")


async def test_a_program_that_overruns_is_tried_again_much_later():
    async def endless(request):
        raise LimitExceeded("it was stopped")

    outcome = await run_pipeline([Step("s", endless)], State(), Snapshot())
    assert (outcome.failure, outcome.is_transient, outcome.ttl) == (
        'pipeline step "s" failed: it was stopped',
        False,
        300,
    )
