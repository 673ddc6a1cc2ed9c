from dataclasses import replace
from functools import partial

from sailplane.builtin.functions.patch_and_transform.function import run
from sailplane.formats.yaml import load, read_documents
from sailplane.pipeline import run as driver
from sailplane.pipeline.contract import Item, Response, State
from sailplane.pipeline.run import Step
from tests.support.functions import builtin
from tests.support.reader import Snapshot
from tests.support.shared import shared_path

run_pipeline = partial(driver.run_pipeline, reader=Snapshot())
EXAMPLE = "upstream/functions/function-patch-and-transform/example"
NETWORK = "upstream/configurations/configuration-aws-network-v0.14.0"


def read(path):
    return load(shared_path(path).read_bytes())


def steps(path):
    return [Step(step["step"], run, step.get("input")) for step in read(path)["spec"]["pipeline"]]


async def test_the_basic_example():
    outcome = await run_pipeline(
        steps(f"{EXAMPLE}/composition.yaml"), State(Item(read(f"{EXAMPLE}/xr.yaml")))
    )
    assert outcome.desired.resources["bucket"].resource["spec"]["forProvider"]["region"] == "us-east-2"


async def test_the_multistep_example():
    async def templating(request):
        provider = {"bucketSelector": {"matchControllerRef": True}, "region": "eu-north-1"}
        resources = {**request.desired.resources, "bucketACL": Item({"spec": {"forProvider": provider}})}
        return Response(State(request.desired.composite, resources))

    first, middle, last = steps(f"{EXAMPLE}/multistep/composition.yaml")
    observed = State(Item(read(f"{EXAMPLE}/multistep/xr.yaml")))
    outcome = await run_pipeline([first, replace(middle, function=templating), last], observed)
    expected = read_documents(shared_path(f"{EXAMPLE}/multistep/expected-from-readme.yaml").read_bytes(), "")
    specs = [item.resource["spec"] for item in outcome.desired.resources.values()]
    assert specs == [document.value["spec"] for document in expected[1:]]


async def test_the_aws_network():
    pipeline = [*steps(f"{NETWORK}/apis/basic/composition.yaml"), Step("ready", builtin("auto-ready"))]
    xr = Item(read(f"{NETWORK}/examples/network-xr.yaml"))
    first = await run_pipeline(pipeline, State(xr))
    assert (first.failure, first.results, len(first.desired.resources)) == (None, [], 16)
    live = {}
    for name, item in first.desired.resources.items():
        metadata = {"name": name, "annotations": {"crossplane.io/external-name": f"id-{name}"}}
        status = {"atProvider": {"id": f"id-{name}"}, "conditions": [{"type": "Ready", "status": "True"}]}
        live[name] = Item(item.resource | {"metadata": metadata, "status": status})
    second = await run_pipeline(pipeline, State(xr, live))
    assert all(item.ready for item in second.desired.resources.values())
    status = second.desired.composite.resource["status"]
    assert (status["vpcId"], len(status["subnetIds"])) == ("id-vpc", 4)
