import socket

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load, read_documents
from sailplane.workflows.render import functions
from tests.render.steps import PART, by_name, parts, template
from tests.support import objects as k
from tests.support.functions import rendered
from tests.support.shared import shared_path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_are_taken_as_people_save_them(render, encoding):
    files = render.files(
        template(PART + "spec: {{ toJson .observed.composite.resource.spec.a }}"), spec={"a": "é"}
    )
    for file in files:
        file.write_bytes(f"# note\n---\n{file.read_text()}---\n".replace("\n", "\r\n").encode(encoding))
    assert by_name(rendered(*files))["p"]["spec"] == "é"


@pytest.mark.parametrize("name", ["lf", "crlf", "bom", "bom-crlf"])
def test_a_stream_gives_its_three_objects(name):
    documents = read_documents(shared_path(f"cases/yaml/stream-{name}.yaml").read_bytes(), name)
    assert [each.value["metadata"]["name"] for each in documents] == ["one", "two", "three"]
    assert documents[0].value["spec"]["text"] == "a\n---\nb\n"


def test_scalars_come_out_as_they_went_in(render):
    spec = load(shared_path("cases/yaml/scalars.yaml").read_bytes())["spec"]
    spec |= {"texts": ["012345678901", "y", "1e3", "0o17"]}
    assert rendered(*render.files(parts("a"), spec=spec), "-x")[0]["spec"].items() >= spec.items()


def test_its_own_output_serves_as_the_observed_resources(render):
    first = render(parts("a"), flags=["-rc"])
    assert render(parts("a"), flags=["-rc"], observed=first)[1] == first[1]


def test_an_xrd_gives_defaults_and_scope(render):
    schema = {
        "type": "object",
        "properties": {"spec": {"type": "object", "properties": {"size": {"type": "integer", "default": 3}}}},
    }
    versions = [{"name": "v1", "served": True, "referenceable": True, "schema": {"openAPIV3Schema": schema}}]
    spec = {
        "group": "lab.example.org",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": versions,
    }
    xrd = k.make(
        "apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "widgets.lab.example.org", spec=spec
    )
    xr, part = render(
        template(PART + "spec: {{ .observed.composite.resource.spec.size }}"),
        flags=["--xrd", render.file("xrd.yaml", xrd)],
    )
    assert (part["spec"], xr["spec"]["resourceRefs"][0]["kind"]) == (3, "Part")


def test_credentials_reach_a_step_and_no_message(render):
    secret = k.make("v1", "Secret", "login", "lab", stringData={"password": "hunter2-hunter2"})
    credentials = {
        "credentials": [
            {"name": "db", "source": "Secret", "secretRef": {"namespace": "lab", "name": "login"}}
        ]
    }
    step = *template('{{ (getCredentialData . "db").password | toString | fail }}'), credentials
    with pytest.raises(SailplaneError, match=r"fail: \(redacted\)|: \(redacted\)") as failure:
        render(step, flags=["--function-credentials", render.file("secret.yaml", secret)])
    assert "hunter2" not in str(failure.value)


def test_a_watch_operation_gets_its_resource(render):
    text = """
    {{- $seen := (index (getExtraResources . "ops.crossplane.io/watched-resource") 0).resource }}
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: copy-of-{{ $seen.metadata.name }}, annotations: { {{ setResourceNameAnnotation "copy" }} }}
    """
    pipeline = [
        {"step": "copy", "functionRef": {"name": "function-go-templating"}, "input": template(text)[1]}
    ]
    spec = {"operationTemplate": {"spec": {"mode": "Pipeline", "pipeline": pipeline}}}
    watch = render.file(
        "watch.yaml", k.make("ops.crossplane.io/v1alpha1", "WatchOperation", "copier", spec=spec)
    )
    seen = render.file("seen.yaml", k.make("v1", "ConfigMap", "a", "lab"))
    operation, copy = rendered(watch, "-w", seen, command=("operation", "render"))
    assert operation["status"]["appliedResourceRefs"][0]["name"] == copy["metadata"]["name"] == "copy-of-a"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("kind: Widget", "kind: Gadget", r"composition.yaml:\d+: Composition widgets: it is for Gadget"),
        (
            "step: step-0",
            "stage: step-0",
            r"composition.yaml:\d+: .*spec.pipeline\[0\].step: This field is required",
        ),
        ("function-patch-and-transform", "function-mine", "function-mine is not built in"),
        ("kind: Composition", "kind: Other", "must hold one Composition, but holds Other"),
    ],
)
def test_a_wrong_composition_is_explained(render, old, new, said):
    xr, composition = render.files(parts("a"))
    composition.write_text(composition.read_text().replace(old, new))
    with pytest.raises(SailplaneError, match=said):
        rendered(xr, composition)


def test_a_built_in_stands_in_only_at_the_default_address(render, monkeypatch):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setattr(functions, "_DEFAULT_TARGET", address := f"127.0.0.1:{bound.getsockname()[1]}")
        flags = ["-a", "render.crossplane.io/runtime=Development"]
        assert list(by_name(render(parts("a"), flags=flags))) == ["a"]
        with pytest.raises(SailplaneError, match=f"the function at {address} cannot be reached"):
            render(
                parts("a"), flags=[*flags, "-a", f"render.crossplane.io/runtime-development-target={address}"]
            )


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"spec": {"claimRef": 1}}, "spec.claimRef"),
        ({"status": {"conditions": [{"type": {}}]}}, "status.conditions"),
    ],
)
def test_an_xr_that_no_cluster_would_store_is_refused(render, fields, said):
    with pytest.raises(SailplaneError, match=rf"xr.yaml:1: Widget w: {said}"):
        render(parts("a"), **fields)
