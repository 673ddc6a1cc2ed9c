import pytest

from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Response, Severity, State, StepResult
from sailplane.pipeline.run import Step, run_pipeline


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
    outcome = await run_pipeline([Step("one", add, {"name": "a"}), Step("two", add, {"name": "b"})], State())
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
    outcome = await run_pipeline(steps, State())
    assert '"two"' in outcome.failure
    assert cause in outcome.failure
    assert "hunter2" not in outcome.failure + "".join(capsys.readouterr())
    assert outcome.desired == State()
    assert [result.message for result in outcome.results] == ["a"]
