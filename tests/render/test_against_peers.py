"""Each example renders the same output with the built-in functions as with the real ones."""

import re
from contextlib import ExitStack
from functools import cache

import pytest

from sailplane.formats.images import parse_image
from sailplane.formats.yaml import dump
from tests.render.examples import examples
from tests.support import objects as k
from tests.support.functions import rendered, serving
from tests.support.sampling import sampled
from tests.support.shared import peer_program

pytestmark = pytest.mark.peer
FLAGS = {"function-auto-ready": ["--feature-gates=CELHealthcheckCustomizations=true"]}


@pytest.fixture(scope="module")
def address_of():
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(serving(peer_program(name), *FLAGS.get(name, ()))))


def comparable(documents, is_random):
    """The output without what may differ. Sailplane words results differently, so only their severities count."""
    for condition in documents[0]["status"]["conditions"]:
        condition["message"] = condition.get("message", "").partition("Pipeline step")[0]
    documents = [each["severity"] if each.get("kind") == "Result" else each for each in documents]
    return (
        re.sub(r"\b(foo|bar|baz)\b", "", dump(documents, sort_keys=True)).splitlines()
        if is_random
        else documents
    )


@pytest.mark.parametrize("example", sampled(examples()), ids=lambda example: example.name)
def test_an_example_renders_as_with_the_real_functions(example, address_of, tmp_path):
    if example.name == "function-python/example/composition/composition":
        pytest.skip("the real function refuses its own example's `ready = True`")
    steps = {step["functionRef"]["name"] for step in k.documents(example.composition)[0]["spec"]["pipeline"]}
    ours, theirs = [], []
    for function in k.documents(example.functions):
        if (name := function["metadata"]["name"]) not in steps:
            continue
        # The peers are built from the latest source, and the examples' images are often placeholders.
        program = re.search(
            r"function-[a-z-]+", parse_image(function["spec"]["package"]).repository + " " + name
        )[0]
        ours.append(
            k.make(
                "pkg.crossplane.io/v1", "Function", name, spec={"package": f"crossplane-contrib/{program}"}
            )
        )
        annotations = {
            "render.crossplane.io/runtime": "Development",
            "render.crossplane.io/runtime-development-target": address_of(program),
        }
        theirs.append(function | {"metadata": {"name": name, "annotations": annotations}})
    results = []
    for functions in (ours, theirs):
        (tmp_path / "functions.yaml").write_text("---\n".join(map(dump, functions)))
        documents = rendered(
            example.xr, example.composition, tmp_path / "functions.yaml", "-rc", *example.flags
        )
        results.append(comparable(documents, "randomChoice" in example.composition.read_text()))
    assert dump(results[0], sort_keys=True) == dump(results[1], sort_keys=True)
