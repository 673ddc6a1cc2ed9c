"""`project init`, `xrd generate`, `composition generate` and `function generate`."""

from pathlib import Path

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.yaml import load
from sailplane.workflows.project.file import find_project
from sailplane.workflows.project.generating.pipelines import step_for, with_first_step
from tests.support.generated import (
    COMPOSITION,
    EXAMPLE,
    XRD,
    add_function,
    documents,
    invoke,
    sailplane,
    set_spec,
    shed,
    start,
    try_the_example,
    write,
)

ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
STRING, INTEGER = {"type": "string"}, {"type": "integer"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")


def snapshot():
    return {path: path.read_bytes() for path in Path("..").rglob("*") if path.is_file()}


def refused(said, *arguments):
    before = snapshot()
    with pytest.raises(SailplaneError, match=said):
        sailplane(*arguments)
    assert snapshot() == before


def schema_from(source, *flags):
    if not find_project(Path()):
        sailplane("project", "init", "garden", "-d", ".")
    sailplane("xrd", "generate", write(EXAMPLE, source), "--replace", *flags)
    return load(Path(XRD).read_bytes())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]


@pytest.mark.parametrize(
    ("language", "is_upbound"),
    [
        ("go-templating", False),
        ("go-templating", True),
        *(
            pytest.param(language, is_upbound, marks=pytest.mark.integration)
            for language in ("kcl", "python")
            for is_upbound in (False, True)
        ),
        # Go fetches its SDK once.
        pytest.param("go", False, marks=pytest.mark.peer),
        pytest.param("go", True, marks=pytest.mark.peer),
    ],
)
def test_a_newcomer_gets_from_nothing_to_a_rendered_resource(language, is_upbound):
    start(is_upbound)
    add_function(language, with_example=False)
    assert [each["kind"] for each in documents(sailplane("render", EXAMPLE))] == ["Shed"]
    try_the_example(Path("functions/compose"))
    _, settings = documents(sailplane("render", EXAMPLE))
    assert (settings["kind"], settings["data"]) == ("ConfigMap", {"owner": "small"})


def test_init_names_the_repository_and_keeps_out_of_used_folders():
    sailplane("project", "init", "garden", "-r", "localhost:5000/us/", "--repository", "plots")
    assert find_project(Path("garden/apis")).repository == "localhost:5000/us/plots"
    refused("garden is not empty", "project", "init", "garden")
    refused("not valid as a project's name", "project", "init", "../Garden")
    refused("has a version", "project", "init", "other", "--repository", "a:v1")
    refused("--registry is empty", "project", "init", "other", "-r", " ")
    refused("cannot write", "project", "init", "other", "-d", "garden/.gitignore")


def test_a_schema_keeps_all_that_the_example_has():
    rooms = [{"door": {"width": 1}}, {"door": {"width": 1.5, "colour": "red"}}, {"door": None, "lit": True}]
    example = shed(rooms=rooms, tags={}, tools=[], note=None, crossplane={"compositionRef": {"name": "a"}})
    schema = schema_from(example | {"status": {"age": 3, "conditions": []}})
    door = {"type": "object", "properties": {"width": {"type": "number"}, "colour": STRING}}
    room = {"type": "object", "properties": {"door": door, "lit": {"type": "boolean"}}}
    assert schema["spec"]["properties"] == {
        "rooms": {"type": "array", "items": room},
        "tags": {"type": "object", **ANYTHING},
        "tools": {"type": "array", "items": ANYTHING},
        "note": STRING,
    }
    assert schema["status"]["properties"] == {"age": INTEGER}


def test_an_xrd_has_the_scope_of_its_example_and_replaces_no_file_unasked(monkeypatch):
    start()
    assert load(Path(XRD).read_bytes())["spec"]["scope"] == "Namespaced"
    refused("exists already. Pass --replace", "xrd", "generate", EXAMPLE)
    refused("leads out of the project", "xrd", "generate", EXAMPLE, "--path", "../../out.yaml")
    refused("leads out of the project", "xrd", "generate", write("../out.yaml", shed()))
    refused("made from", "xrd", "generate", write("apis/a.yaml", shed()), "--path", "a.yaml", "--replace")
    write("examples/big.yaml", shed(compositionRef={"name": "a"}) | {"metadata": {"name": "big"}})
    monkeypatch.chdir("examples")
    assert (
        "spec.compositionRef is left out" in invoke("xrd", "generate", "big.yaml", "--plural=Sheddery").stderr
    )
    made = load(Path("../apis/sheddery/definition.yaml").read_bytes())
    assert (made["metadata"]["name"], made["spec"]["scope"]) == ("sheddery.garden.example.org", "Cluster")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (shed(a=[1, "b"]), r"shed.yaml:7: .*spec.a has values of the types integer and string"),
        (shed() | {"apiVersion": "v1"}, "shed.yaml:1: .*a group with a dot"),
        (shed() | {"kind": "../shed"}, "shed.yaml:2: .*start with a capital"),
        (shed() | {"spec": None}, "spec must be a map"),
        (shed() | {"status": [1]}, "status must be a map"),
        (shed() | {"data": {}}, "data is not allowed"),
        ("", "must hold one object, and holds 0"),
    ],
)
def test_a_bad_example_is_refused_at_its_line(source, said):
    with pytest.raises(SailplaneError, match=said):
        schema_from(source)


def test_a_simple_schema_has_types_markers_and_custom_types():
    source = shed(
        name='string | required=true description="Its \\"name\\", or a|b" pattern="^\\w+$" maxLength=9',
        size="integer | default=2 minimum=1 enum=1,2 immutable=true",
        roof={"slope": "float | default=0.5", "tiled": "boolean"},
        tools='[]string | default=["a b", "c]"] uniqueItems=true',
        doors="[]Door | listType=map listMapKey=side",
        extra='map[string]object | validation="size(self) < 3"',
    )
    source |= {"customTypes": {"Door": {"side": "Side"}, "Side": "string | required=true"}}
    schema = schema_from(source | {"status": {"id": "${a.status.id}"}}, "--from=simpleschema")
    door = {"type": "object", "properties": {"side": STRING}, "required": ["side"]}
    fixed = {"x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "it cannot be changed"}]}
    roof = {"slope": {"type": "number", "default": 0.5}, "tiled": {"type": "boolean"}}
    assert schema["spec"]["required"] == ["name"] and "default" not in schema["spec"]
    assert schema["spec"]["properties"] == {
        "name": STRING | {"description": 'Its "name", or a|b', "pattern": "^\\w+$", "maxLength": 9},
        "size": INTEGER | {"default": 2, "minimum": 1, "enum": [1, 2]} | fixed,
        "roof": {"type": "object", "properties": roof, "default": {}},
        "tools": {
            "type": "array",
            "items": STRING,
            "default": ["a b", "c]"],
            "x-kubernetes-list-type": "set",
        },
        "doors": {"type": "array", "items": door}
        | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["side"]},
        "extra": {"type": "object", "additionalProperties": {"type": "object", **ANYTHING}}
        | {"x-kubernetes-validations": [{"rule": "size(self) < 3"}]},
    }
    assert schema["status"]["properties"] == {"id": ANYTHING}


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("text", "shed.yaml:7: .*spec.a: 'text' is not a type"),
        ("string | requird=true", "Did you mean required"),
        ("string | required", "has no value"),
        ('string | default="a', "lacks its other half"),
        ("[]string | default=[1", "not closed"),
        ("integer | default=1.5", "must be of the type integer"),
        ("integer | minimum=1e999", "must be of the type number"),
        ("integer | default=0 minimum=1", "the default of spec.a is invalid"),
        ("integer | maxLength=1", "is for the type string"),
        ("string | pattern=(", "not a regular expression"),
        ("[]string | listMapKey=a", "needs listType=map"),
        ("[]string | uniqueItems=true listType=map", "one listType"),
        ("[]" * 500 + "string", "nested more than"),
        ("Loop", "customTypes.Loop.again: the type Loop holds itself"),
        ("T30", "more than 50000 fields"),
        (3, "expected a type"),
        ("[]Fixed", "uses oldSelf"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_simple_schema_is_refused_at_its_field(field, said):
    doubling = {f"T{n + 1}": {"a": f"T{n}", "b": f"T{n}"} for n in range(30)} | {"T0": "string"}
    with pytest.raises(SailplaneError, match=said):
        types = {"customTypes": {"Loop": {"again": "[]Loop"}, "Fixed": "string | immutable=true", **doubling}}
        schema_from(shed(a=field) | types, "--from=simpleschema")


def test_a_composition_uses_the_auto_ready_function_that_the_project_has():
    start(is_upbound=True)
    project = Path("upbound.yaml")
    project.write_text(
        project.read_text().replace("xpkg.crossplane.io/crossplane-contrib", "example.org/mirror")
    )
    before = project.read_text()
    sailplane("composition", "generate", XRD, "--name", "wood")
    made = load(Path("apis/sheds/composition-wood.yaml").read_bytes())
    assert made["metadata"]["name"] == "wood.sheds.garden.example.org"
    assert made["spec"]["pipeline"][0]["functionRef"] == {"name": "mirror-function-auto-ready"}
    assert project.read_text() == before
    refused("exists already", "composition", "generate", XRD, "--path", COMPOSITION)
    refused("must hold one CompositeResourceDefinition", "composition", "generate", EXAMPLE)
    refused("not valid as a Composition's name", "composition", "generate", XRD, "--name", "../a")


def test_a_function_that_is_refused_leaves_nothing_behind():
    start()
    add_function("go-templating")
    refused("is not empty", "function", "generate", "compose")
    refused("not valid as a function's name", "function", "generate", "../a")
    refused("there is no file", "function", "generate", "other", "apis/none.yaml")
    refused("must hold one Composition or Operation", "function", "generate", "other", XRD)
    refused(
        "calls another function",
        "function",
        "generate",
        "crossplane-contrib-function-auto-ready",
        COMPOSITION,
    )
    set_spec(schemas={"languages": ["json"]}, repository=f"example.org/{'a' * 55}")
    refused("needs kcl in spec.schemas.languages", "function", "generate", "other", "-l", "kcl")
    refused("would both be installed as", "function", "generate", "compose-more")


def test_a_function_that_the_project_does_not_list_is_pointed_out():
    start()
    add_function("go-templating")
    set_spec(functions=[{"source": "Directory", "directory": {"name": "compose"}}])
    assert "directory: {name: other}" in invoke("function", "generate", "other").stderr


HEAD = "# Café ☕\napiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata: {name: a}\n"
CRON = "apiVersion: ops.crossplane.io/v1alpha1\nkind: CronOperation\nspec:\n  operationTemplate:\n    spec:\n"
FLOW = '{"step": "new", "functionRef": {"name": "f"}}'


def block(indent):
    return "".join(f"{' ' * indent}{line}\n" for line in ("- step: new", "  functionRef:", "    name: f"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "added", "after"),
    [
        (HEAD + "spec:\n  pipeline:  # Why.\n", block(2), "  # The old - one.\n  - step: 'old'  # So.\n"),
        (HEAD + "spec:\n    pipeline:\n", block(8), "\n        -   step: old\n"),
        (HEAD + "spec:\n  pipeline: [", f"{FLOW}, ", "{step: old}]\n"),
        (HEAD + "spec:\n  pipeline:  # None yet.\n", block(2), "  mode: Pipeline\n"),
        (
            HEAD + "spec:\n  mode: Pipeline\n",
            "  pipeline:\n" + block(2),
            "# End.\n---\napiVersion: v1\nkind: A\n",
        ),
        (
            "---\n---\napiVersion: v1\nkind: A\n---\n" + CRON + "      pipeline:\n",
            block(6),
            "      - step: old",
        ),
        (
            '{"apiVersion": "ops.crossplane.io/v1alpha1", "kind": "Operation", "spec": {"pipeline": [',
            f"{FLOW}, ",
            '{"step": "old"}]}}',
        ),
    ],
)
def test_a_step_is_added_and_all_other_text_stays(before, added, after, newline):
    (file := Path("a.yaml")).write_bytes((before + after).replace("\n", newline).encode())
    edited = with_first_step(file, step_for("new", "f"), print)
    assert edited == (before + added + after).replace("\n", newline)
    file.write_bytes(edited.encode())
    assert with_first_step(file, step_for("new", "f"), print) is None


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("spec:\n  pipeline: &p\n  - step: old\n  same: *p\n", "cannot be edited safely"),
        ("base: &b {pipeline: [{step: old}]}\nspec:\n  <<: *b\n", "cannot be edited safely"),
        ("spec:\n  resources: [{name: a}]\n", "in place of a pipeline"),
        ("spec:\n  pipeline: 3\n", "must be a list"),
    ],
)
def test_a_pipeline_that_cannot_take_a_step_is_refused(spec, said):
    with pytest.raises(SailplaneError, match=rf"a.yaml:\d+: .*{said}"):
        with_first_step(write("a.yaml", HEAD + spec), step_for("new", "f"), print)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_edited_composition_keeps_its_encoding(encoding):
    start()
    Path(COMPOSITION).write_text("# Café\n" + Path(COMPOSITION).read_text(), encoding)
    mark = Path(COMPOSITION).read_bytes()[:3]
    add_function("go-templating")
    assert Path(COMPOSITION).read_bytes()[:3] == mark
    assert "name: my-org-gardencompose" in Path(COMPOSITION).read_text(encoding)


def test_replacing_an_xrd_loses_no_other_object_of_its_file():
    start()
    write(XRD, text := f"{Path(XRD).read_text()}---\n{Path(COMPOSITION).read_text()}")
    with pytest.raises(SailplaneError, match=r"definition.yaml:\d+: Composition .*a file of its own"):
        sailplane("xrd", "generate", EXAMPLE, "--replace")
    assert Path(XRD).read_text() == text
