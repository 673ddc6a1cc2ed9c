import pytest

from tests.render.examples import BUILT_IN, examples
from tests.render.steps import NAME
from tests.support import objects as k
from tests.support.functions import rendered

pytestmark = pytest.mark.integration

# These READMEs show another example's output, or that of an earlier version of their own.
STALE = (
    "/function_ctx/",
    "/events/",
    "/pass_data/",
    "/read_ocds_resource/",
    "/loop/",
    "/network/",
    "-extra-resources/",
)


def essence(documents):
    """Each composed resource's kind and spec, by name. Secrets are left out, since the READMEs predate them."""
    composed = [each for each in documents[1:] if "metadata" in each and each.get("kind") != "Secret"]
    return {each["metadata"]["annotations"][NAME]: (each.get("kind"), each.get("spec")) for each in composed}


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_an_example_renders_what_its_readme_shows(example):
    documents = rendered(example.xr, example.composition, example.functions, BUILT_IN, *example.flags)
    assert documents[0]["status"]["conditions"]
    readme = example.composition.with_name("expected-from-readme.yaml")
    if readme.exists() and not any(part in example.name for part in STALE):
        assert essence(documents) == essence(k.documents(readme))
