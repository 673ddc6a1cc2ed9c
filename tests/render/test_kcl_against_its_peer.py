"""The built-in function-kcl returns what the real one does, for programs of our own and for random strings."""

import json
import random

import pytest

from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.functions.inputs import TOLERATED
from sailplane.builtin.table import COMPOSITION
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Request, Severity, State
from tests.render.kcl_programs import LAST_VALUES, STRINGS, program
from tests.support import objects as k
from tests.support.functions import serving
from tests.support.shared import peer_program

pytestmark = pytest.mark.peer
XR = k.make("lab.example.org/v1", "Widget", "w", spec={"z": 2.5, "a": "<\u2028é\n"})
PIECES = [
    *"\n\n\n  aé\t\r#:-'\"\\|\u2028\x85\xa0\ufeff\U0001f600",
    "---",
    "...",
    "yes",
    "1e3",
    "0_1",
    "~",
    "<<",
]
SPECIAL = 'items = [{apiVersion = "meta.krm.kcl.dev/v1alpha1", %s}]'
PLAIN = 'items = [{metadata = {name = "a", annotations = {b = None}}, z = "z\\n", a = option("params").more}]'
INPUTS = [
    *({"source": program(last, *STRINGS)} for last in LAST_VALUES),
    {
        "source": 'import manifests\nmanifests.yaml_stream([{metadata.name = n, a = "a\\n"} for n in ["a", "b"]])'
    },
    {"source": program('"a\\n"') + "later = 1"},
    {"source": 'items = [{metadata.annotations = {"krm.kcl.dev/composition-resource-name" = "a\\n"}}]'},
    {"source": program('str(option("params"))')},
    {"source": 'items = [{apiVersion = "lab.example.org/v1", kind = "Widget", status.a = "a\\n"}, None]'},
    {"source": SPECIAL % 'kind = "Context", data.a.b = 4 / 2'},
    {"source": SPECIAL % 'kind = "CompositeConnectionDetails", data.a = "YQ=="'},
    {"source": SPECIAL % 'kind = "Conditions", conditions = [{condition = {type = "A", status = "True"}}]'},
    {"source": SPECIAL % 'kind = "Events", events = [{event = {type = "Warning", message = "a\\n"}}]'},
    {"source": "a = reduce(lambda a, b { a + b }, [1, 2])"},
    {"source": PLAIN, "params": {"more": {"z": 1, "a": [None]}}},
    {"source": PLAIN, "config": {"sortKeys": True, "disableNone": True}},
    {"source": PLAIN, "config": {"settings": ["absent.yaml"], "arguments": ["alone"]}},
    {"source": PLAIN, "config": {"unknown": True}},
    *({"source": PLAIN, "target": each} for each in ("Resources", "XR", "PatchDesired", "Unknown")),
]


@pytest.fixture(scope="module")
def address():
    with serving(peer_program("function-kcl")) as address:
        yield address


@pytest.fixture
async def compare(address, tmp_path):
    functions = Functions(FunctionSettings(source_dir=tmp_path))

    async def outcome(function, spec):
        try:
            response = await function(Request(State(Item(XR)), State(), {"spec": spec}))
        except SailplaneError:
            return "failed"
        if any(each.severity is Severity.FATAL for each in response.results):
            return "failed"
        results = [each for each in response.results if each.reason != TOLERATED]
        return response.desired, dict(response.context), list(response.conditions), results

    async def compare(spec, theirs=None):
        ours = await outcome(functions.builtin("crossplane-contrib/function-kcl", COMPOSITION), spec)
        assert ours == await outcome(functions.remote(address), theirs or spec), spec
        return ours

    yield compare
    await functions.close()


@pytest.mark.parametrize("spec", INPUTS)
async def test_an_input(compare, spec):
    await compare(spec)


async def test_random_strings_inline_and_in_a_module(compare, tmp_path):
    chance = random.Random(0)

    def string():
        text = "".join(chance.choices(PIECES, k=chance.randrange(6))) + chance.choice(["", "\n", "\n"])
        return json.dumps(text, ensure_ascii=False)

    (module := tmp_path / "module").mkdir()
    (module / "kcl.mod").write_text('[package]\nname = "module"\n')
    for number in range(200):
        source = program(string(), string(), string())
        if number % 2:
            assert await compare({"source": source}) != "failed"
        else:
            (module / "main.k").write_text(source)
            assert await compare({"source": "./module"}, {"source": str(module)}) != "failed"
