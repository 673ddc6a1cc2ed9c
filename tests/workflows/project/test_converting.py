"""`xrd convert`, `xr generate` and `xr patch`."""

import json
import re
from pathlib import Path

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.json_schema import violations
from sailplane.formats.yaml import dump, load
from tests.support.dependencies import xrd
from tests.support.generated import documents, invoke, sailplane, shed, write

CLAIMS = {"claimNames": {"kind": "Hut", "plural": "huts"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_xrd_with_claims_gives_two_crds_that_need_no_owner():
    crds = documents(sailplane("xrd", "convert", given=dump(xrd("a.example", "Shed", "size", **CLAIMS))))
    assert [(each["metadata"], each["spec"]["scope"]) for each in crds] == [
        ({"name": "sheds.a.example"}, "Cluster"),
        ({"name": "huts.a.example"}, "Namespaced"),
    ]
    sailplane(
        "xrd", "convert", write("xrd.yaml", xrd("a.example", "Shed", "size", **CLAIMS)), "--output-dir=out"
    )
    assert load(Path("out/huts.a.example.yaml").read_bytes()) == crds[1]
    assert "Pass --output-dir" in invoke("xrd", "convert", "xrd.yaml", "--format=jsonschema").stderr
    assert "not both" in invoke("xrd", "convert", "xrd.yaml", "-o", "a", "--output-dir=b").stderr


def test_a_json_schema_accepts_a_valid_xr_and_no_unknown_field():
    sailplane(
        "xrd",
        "convert",
        write("xrd.yaml", xrd("a.example", "Shed", "size")),
        "--format=jsonschema",
        "--output-dir=.",
    )
    schema = json.loads(Path("a.example_v1_shed.json").read_text())
    assert violations(shed(size="s"), schema) == []
    assert "sise" in violations(shed(sise="s"), schema)[0]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (shed(), "must hold one CompositeResourceDefinition"),
        (xrd("a.example", "Shed") | {"spec": {"versions": 3}}, "xrd.yaml:5"),
        (xrd("a.example/../..", "Shed"), "may not hold a '/'"),
    ],
)
def test_a_bad_xrd_is_refused(given, said):
    with pytest.raises(SailplaneError, match=said):
        sailplane("xrd", "convert", write("xrd.yaml", given), "--output-dir=out")


def test_an_xr_refers_to_its_claim_unless_it_is_direct():
    claim = dump(shed(size="s"))
    bound = load(sailplane("xr", "generate", "--gen-uid", given=claim))
    assert re.fullmatch(r"small-\w{5}", bound["metadata"]["name"]) and bound["metadata"]["uid"]
    assert bound["metadata"]["labels"]["crossplane.io/claim-namespace"] == "default"
    assert (bound["kind"], bound["spec"]["claimRef"]["kind"]) == ("XShed", "Shed")
    sailplane("xr", "generate", "-", "--direct", "--kind=Big", "--name=one", "-o", "xr.yaml", given=claim)
    assert load(Path("xr.yaml").read_bytes()) == shed(size="s") | {"kind": "Big", "metadata": {"name": "one"}}


def test_patching_adds_defaults_and_drops_nothing():
    definition = xrd("a.example", "Shed")
    door = {"type": "object", "properties": {"side": {"type": "string", "default": "left"}}}
    spec = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    spec["properties"] = {
        "doors": {"type": "array", "items": door},
        "size": {"type": "integer", "default": 2},
    }
    given = shed(doors=[{"odd": 1}], size=None, odd=2) | {"apiVersion": "a.example/v1"}
    patched = load(sailplane("xr", "patch", "--xrd", write("xrd.yaml", definition), given=dump(given)))
    assert patched == given | {"spec": {"doors": [{"odd": 1, "side": "left"}], "size": 2, "odd": 2}}
    with pytest.raises(SailplaneError, match=r"does not define .*v1alpha1.*, but Shed in a.example, at v1"):
        sailplane("xr", "patch", "--xrd", "xrd.yaml", given=dump(shed()))


@pytest.mark.parametrize(
    "command", ["xrd convert a.yaml", "xr generate a.yaml", "xr patch xr.yaml --xrd a.yaml"]
)
def test_the_output_does_not_replace_an_input_of_another_kind(command):
    write("xr.yaml", shed() | {"apiVersion": "a.example/v1"})
    before = write("a.yaml", xrd("a.example", "Shed", "size")).read_text()
    with pytest.raises(SailplaneError, match="Give -o another file"):
        sailplane(*command.split(), "-o", Path("a.yaml").absolute())
    assert Path("a.yaml").read_text() == before
