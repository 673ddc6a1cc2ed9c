"""`validate` on a whole repository: other tools' files, and kinds that are defined more than once."""

import json

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump, load
from tests.support import objects as k
from tests.support.dependencies import xrd
from tests.workflows.validate.files import GROUP, composition, findings, report_on, shed, sheds, write

CHART = "apiVersion: v2\nname: sheds\nversion: 1.0.0\n"
CHAINSAW = """
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: sheds}
spec: {steps: [{try: [{apply: {file: first.yaml}}, {patch: {file: ../more/*.yaml}}, {assert: {file: seen.yaml}}]}]}
"""
TEMPLATE = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n{{- if .x }}\ntype: a\n{{- end }}\n"
OTHER_TOOLS = {
    "taskfile": {"Taskfile.yaml": "version: 3\ntasks:\n  up: {cmds: [kind create cluster]}\n"},
    "devbox": {
        "devbox.json": '{"packages": ["kind@latest"]}',
        "big.json": json.dumps({"kind": "a" * 20_000}),
    },
    "drone": {"ci/drone.yml": "kind: pipeline\ntype: docker\nsteps: []\n"},
    "broken": {"a.yaml": "tasks: [kind, apiVersion\n", "tsconfig.json": '{"kind": 1, // comment\n]'},
    "not text": {"a.yaml": b"kind\xff\xfd"},
    "list": {"playbook.yaml": "- {hosts: all, kind: a, apiVersion: b}\n"},
    "settings": {"kind.yaml": "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"},
    "kubeconfig": {"config.yaml": "apiVersion: v1\nkind: Config\nclusters: []\n"},
    "template": {"secret.yaml": TEMPLATE},
    "ytt": {"a.yml": '#@ load("@ytt:data", "data")\napiVersion: v1\nkind: Secret\nmetadata: {}\n'},
    "ytt value": {"a.yml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: #@ name()\n".encode("utf-16")},
    "simple schema": {"a.yaml": {"apiVersion": f"{GROUP}/v1", "kind": "Shed", "spec": {"tool": "[]string"}}},
    "named simple schema": {"a.yaml": shed(tool="string | required=true", size={"doors": "integer"})},
    "kustomize": {"kustomization.yaml": "patches: [{path: paint.yaml}]", "paint.yaml": shed(colour="green")},
    "templated kustomize": {"kustomization.yaml": "{% if a %}\nresources: []\n{% endif %}\n"},
    "old kustomize": {
        "overlay/Kustomization": "patchesStrategicMerge: [../paint.yaml]",
        "paint.yaml": shed() | {"$patch": "delete"},
    },
    "chart": {
        "Chart.yaml": CHART,
        "values.yaml": "kind: a\nmetadata: {}\n",
        "templates/a.yaml": shed(tool=1, colour="{{ .Values.a }}"),
    },
    "kuttl": {"e2e/00-assert.yaml": {"apiVersion": f"{GROUP}/v1", "kind": "Shed"}},
    "kuttl's errors": {"tests/a/01-errors-gone.yaml": shed(), "a/01-errors.yaml": shed()},
    "variables": {"a.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: ${NAME}}\n"},
    "chainsaw": {"a/chainsaw-test.yaml": CHAINSAW, "a/seen.yaml": shed(), "more/b.yaml": shed(tool=None)},
    "expressions": {"ready.yaml": shed() | {"status": {"(conditions[?type == 'Ready'])": []}}},
}


@pytest.mark.parametrize("name", OTHER_TOOLS)
async def test_other_tools_files_are_passed_over_and_listed(tmp_path, name):
    write(tmp_path, {"examples/xrd.yaml": sheds(), "examples/xr.yaml": shed(tool="rake")} | OTHER_TOOLS[name])
    report = await report_on(tmp_path)
    assert (report.findings, len(report.valid)) == ([], 2)
    assert set(report.passed_over) == {str(tmp_path / each) for each in OTHER_TOOLS[name]}


async def test_a_folder_that_is_generated_is_not_entered(tmp_path):
    write(tmp_path, {"xrd.yaml": sheds(), "_output/a.yaml": shed(), "node_modules/a/b.yaml": shed()})
    assert await findings(tmp_path) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("apiversion: v1\nkind: Secret\nmetadata: {name: a}\n", "apiVersion is missing"),
        ("apiVersion: v1\nknid: Secret\n", "kind is missing"),
        ("kind: Secret\nmetadata: {name: a}\n", "apiVersion is missing"),
        ("apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n---\ntype: Opaque\n", "apiVersion is missing"),
        ("apiVersion: v1\nkind: Secret\nmetadata:\n\tname: a\n", "indent with spaces"),
        ("apiVersion: v1\nkind: Secret\nstringData:\n  a: |\n    {{ b }}\n c: d\n", "invalid YAML"),
        ("apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${NAME}\n namespace: a-${B:=c}\n", "invalid YAML"),
        (dump(composition()).replace("apiextensions.", "apiextension."), "Did you mean the group"),
        ('{"apiVersion": "v1", "kind": "Secret" "metadata": {}}', "invalid YAML"),
        ("apiVersion: v1\nkind: Secret\n  a: b\n".encode("utf-16"), "invalid YAML"),
        (b"apiVersion: v1\nkind: Secret\n# caf\xe9\n", "save it as UTF-8"),
        (
            "kind: Composition\nspec:\n  apiVersion: gotemplating.fn.crossplane.io/v1beta1\n  a: |\n{{ end }}\n",
            "YAML",
        ),
    ],
)
async def test_what_looks_like_a_manifest_with_a_mistake_is_an_error(tmp_path, text, said):
    write(tmp_path, {"a.yaml": text})
    (found,) = await findings(tmp_path)
    assert found.is_error and said in found.message


async def test_a_file_about_errors_is_an_assertion_only_among_tests(tmp_path):
    write(tmp_path, {"xrd.yaml": sheds(), "site/404-error.yaml": shed(), "site/01-shed.yaml": shed()})
    assert [each.field for each in await findings(tmp_path)] == ["spec", "spec"]


async def test_a_misspelt_type_is_blamed_on_its_schema(tmp_path):
    write(tmp_path, {"xrd.yaml": (text := dump(sheds(properties={"tool": {"type": "strng"}})))})
    (found,) = await findings(tmp_path)
    assert "strng" in text.splitlines()[found.line - 1] and "must be one of array, " in found.message


async def test_a_file_that_is_named_is_never_passed_over(tmp_path):
    write(tmp_path, OTHER_TOOLS["taskfile"] | OTHER_TOOLS["kustomize"] | {"xrd.yaml": sheds()})
    found = await findings(tmp_path, tmp_path / "Taskfile.yaml", tmp_path / "paint.yaml")
    assert [each.message[:18] for each in found] == ["apiVersion is miss", "spec.tool is missi"]


async def test_a_folder_without_manifests_is_an_error_that_says_what_it_holds(tmp_path):
    write(tmp_path, {"Chart.yaml": CHART})
    with pytest.raises(
        SailplaneError, match=r"there is no object in .*\nPassed over, as parts of a Helm chart"
    ):
        await findings(tmp_path)


async def test_a_charts_plain_manifests_are_checked(tmp_path):
    write(tmp_path, {"Chart.yaml": CHART, "crds/xrd.yaml": sheds(), "templates/xr.yaml": shed()})
    assert [each.field for each in await findings(tmp_path)] == ["spec"]


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({"kustomization.yaml": "patches: [{path: p.yaml}]", "p.yaml": shed(tool="rake")}, ["spec.size"]),
        ({"kustomization.yaml": "patches: [{target: {kind: Shed}, patch: '- {op: add}'}]"}, ["spec.size"]),
        (
            {"kustomization.yaml": "patches: [{path: p.yaml}]", "p.yaml": shed(colour="a")},
            ["spec", "spec.size"],
        ),
        ({"00-assert.yaml": shed()}, ["spec.size"]),
    ],
)
async def test_an_object_may_lack_only_what_another_tool_adds(tmp_path, files, fields):
    write(tmp_path, {"xrd.yaml": sheds(), "00-shed.yaml": shed(size=1)} | files)
    assert [each.field for each in await findings(tmp_path)] == fields


async def test_observed_state_may_be_incomplete(tmp_path):
    observed = {
        "apiVersion": "ec2.aws.upbound.io/v1beta1",
        "kind": "VPC",
        "status": {"atProvider": {"id": "a"}},
    }
    write(tmp_path, {"vpc.yaml": observed})
    assert await findings(tmp_path) == [] and len(await findings(tmp_path / "vpc.yaml")) == 2


async def test_a_placeholder_is_no_value_to_blame(tmp_path):
    package = k.make("pkg.crossplane.io/v1", "Provider", "a", spec={"package": "example.org/a:${version}"})
    write(
        tmp_path, {"a.yaml": k.make("v1", "Secret", "a", data={"a": "${TOKEN}", "b": "!"}), "b.yaml": package}
    )
    assert [each.field for each in await findings(tmp_path)] == ["data.b"]


async def test_each_object_is_checked_against_the_nearest_of_two_definitions(tmp_path):
    write(tmp_path, {"a/xrd.yaml": sheds(), "a/xr.yaml": shed(tool="rake"), "xr.yaml": shed(roof="flat")})
    write(tmp_path, {"b/xrd.yaml": xrd(GROUP, "Shed", "roof"), "b/xr.yaml": shed(roof="a", tool="b")})
    write(
        tmp_path, {"b/composition.yaml": composition({"fromFieldPath": "spec.roof", "toFieldPath": "data.a"})}
    )
    clash, wrong = await findings(tmp_path)
    assert not clash.is_error and clash.file.endswith("a/xrd.yaml") and "b/xrd.yaml:1" in clash.message
    assert (wrong.file, wrong.field) == (str(tmp_path / "b/xr.yaml"), "spec.tool")


async def test_an_object_that_fits_only_a_farther_definition_gets_a_warning(tmp_path):
    write(tmp_path, {"a/apis/xrd.yaml": sheds(), "b/xrd.yaml": xrd(GROUP, "Shed", "roof")})
    write(tmp_path, {"a/examples/xr.yaml": shed(roof="flat")})
    _, found = await findings(tmp_path)
    assert not found.is_error and "but not the nearer one" in found.message


async def test_two_definitions_clash_in_one_file_and_copies_do_not(tmp_path):
    write(tmp_path, {"a/xrd.yaml": sheds(), "b/xrd.yaml": sheds()})
    assert await findings(tmp_path) == []
    write(tmp_path, {"c.yaml": f"{dump(sheds())}---\n{dump(xrd(GROUP, 'Shed', 'roof'))}"})
    (found,) = await findings(tmp_path / "c.yaml")
    assert found.is_error and "c.yaml:1 defines the kind Shed.garden.example.org differently" in found.message


async def test_a_name_may_be_required_twice(tmp_path):
    write(
        tmp_path, {"xrd.yaml": sheds(required=["tool", "tool"]), "a.yaml": shed(tool="a"), "b.yaml": shed()}
    )
    assert [(each.file[-6:], each.message) for each in await findings(tmp_path)] == [
        ("b.yaml", "spec.tool is missing. Add it")
    ]


async def test_a_schema_that_the_api_server_would_refuse_is_an_error_at_its_line(tmp_path):
    text = dump(sheds(**{"x-kubernetes-validations": [{"rule": "self.tol != ''"}]}))
    write(tmp_path, {"xrd.yaml": text})
    (found,) = await findings(tmp_path)
    assert "self.tol" in text.splitlines()[found.line - 1] and found.message.endswith("Did you mean tool?")


@pytest.mark.parametrize(
    ("base", "target", "said"),
    [
        ({"apiVersion": "apps/v1", "kind": "Deployment"}, "spec.template.metadata.labels[a]", None),
        ({"apiVersion": "v1", "kind": "Pod"}, "spec.containers[0].resources.limits.cpu", None),
        ({"apiVersion": "apps/v1", "kind": "Deployment"}, "spec.replicas", "writes the type string"),
        ({"apiVersion": "v1", "kind": "Secret"}, "stringdata.a", "Did you mean stringData?"),
        ({"apiVersion": "v1", "kind": "Service", "spec": {"port": 1}}, "spec.type", "Did you mean ports?"),
        ({"apiVersion": "batch/v1beta1", "kind": "CronJob"}, "spec.schedule", "Kubernetes 1.25 removed"),
    ],
)
async def test_kubernetes_kinds_are_checked_as_bases_and_targets(tmp_path, base, target, said):
    patch = {"fromFieldPath": "spec.tool", "toFieldPath": target}
    write(tmp_path, {"xrd.yaml": sheds(), "composition.yaml": composition(patch, base)})
    assert [said in each.message for each in await findings(tmp_path)] == ([True] if said else [])


@pytest.mark.parametrize(
    ("name", "severity"),
    [
        ("owner-function-auto-redy", "error"),
        ("function-auto-ready", "error"),
        ("owner-function-kcl", "warning"),
    ],
)
async def test_only_a_name_close_to_a_known_function_is_an_error(tmp_path, name, severity):
    spec = {"package": "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0"}
    write(
        tmp_path,
        {"f.yaml": k.make("pkg.crossplane.io/v1", "Function", "owner-function-auto-ready", spec=spec)},
    )
    write(tmp_path, {"xrd.yaml": sheds(), "composition.yaml": composition(function=name)})
    assert [each.severity for each in await findings(tmp_path)] == [severity]


@pytest.mark.parametrize(("tag", "severity"), [("v0.3.0", "warning"), ("v0.9.0", "error")])
async def test_an_unknown_field_of_an_input_counts_as_it_does_in_that_release(tmp_path, tag, severity):
    spec = {"package": f"xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:{tag}"}
    write(
        tmp_path, {"f.yaml": k.make("pkg.crossplane.io/v1", "Function", "f", spec=spec), "xrd.yaml": sheds()}
    )
    write(tmp_path, {"c.yaml": composition({"fromFieldPath": "spec.tool", "toFieldPath": "data.a", "x": 1})})
    assert [each.severity for each in await findings(tmp_path)] == [severity]


async def test_a_package_that_is_not_cached_is_named_only_if_a_kind_is_unknown(tmp_path):
    write(
        tmp_path,
        {"p.yaml": k.make("pkg.crossplane.io/v1", "Provider", "a", spec={"package": "example.org/a:v1"})},
    )
    assert (await report_on(tmp_path)).uncached == []
    write(tmp_path, {"xr.yaml": shed()})
    assert (await report_on(tmp_path)).data()["notCached"] == ["example.org/a:v1"]


@pytest.mark.parametrize("output", ["json", "yaml"])
def test_the_data_has_the_keys_of_crossplanes_command(tmp_path, output):
    write(tmp_path, {"xrd.yaml": sheds(), "all/a.yaml": shed(tool="a", tol="b"), "all/b.json": "{}"})
    write(tmp_path, {"all/c.yaml": k.make("example.org/v1", "Barn", "c")})
    paths = [str(tmp_path / "xrd.yaml"), str(tmp_path / "all")]
    done = CliRunner().invoke(app, ["resource", "validate", *paths, "-o", output])
    data = load(done.stdout)
    assert done.exit_code == 1 and data["summary"] == {
        "total": 2,
        "valid": 0,
        "invalid": 1,
        "missingSchemas": 1,
    }
    invalid, unknown = data["resources"]
    assert [(each["type"], each["field"]) for each in invalid["errors"]] == [("unknownField", "spec.tol")]
    assert unknown == {"apiVersion": "example.org/v1", "kind": "Barn", "name": "c", "status": "missingSchema"}
    assert data["passedOver"] == [{"file": str(tmp_path / "all/b.json"), "reason": "not manifests"}]
