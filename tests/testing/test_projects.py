"""`sailplane test` in a project: our own cases, and the tests written for Upbound's command line."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump, load
from tests.render.shop import COMPOSITION, COUNT, OPERATION, TEMPLATE, XR, XRD, enter_shop
from tests.testing.running import command, failures

PATHS = {
    "xrPath": "examples/corner.yaml",
    "compositionPath": "apis/composition.yaml",
    "xrdPath": "apis/definition.yaml",
}
FUNCTION = "functions/compose/settings.yaml.gotmpl"
CASE = {
    "apiVersion": "test.sailplane.dev/v1alpha1",
    "kind": "CompositionTest",
    "metadata": {"name": "ours"},
    "spec": {"composite": "../examples/corner.yaml", "expect": {"count": 1}},
}


def settings(size="small", **fields):
    return {"apiVersion": "v1", "kind": "ConfigMap", "data": {"size": size}, **fields}


def upbound(*wanted, kind="CompositionTest", **fields):
    spec = (PATHS if kind == "CompositionTest" else {}) | {"assertResources": list(wanted)} | fields
    return {
        "apiVersion": "meta.dev.upbound.io/v1alpha1",
        "kind": kind,
        "metadata": {"name": "theirs"},
        "spec": spec,
    }


@pytest.fixture
def add(tmp_path, monkeypatch):
    return enter_shop(tmp_path, monkeypatch)


@pytest.fixture
def run(add):
    def run(test, **options):
        add({"tests/one/test.yaml": test})
        return failures(**options)

    return run


def test_all_of_a_project_runs_and_an_e2e_test_is_named(add, monkeypatch, tmp_path):
    add({"tests/case.yaml": CASE, "tests/one/test.yaml": {"items": [upbound(settings())]}})
    add({"tests/e2e/main.k": "items = [E2ETest {}]", "tests/cloud/test.yaml": upbound(kind="E2ETest")})
    add({"tests/terratest/go.mod": "module other", "tests/terratest/main.go": "package main"})
    result = command("--junit", str(tmp_path / "report.xml"))
    assert result.exit_code == 0 and result.stdout.endswith("2 passed, 0 failed, 3 not run\n")
    assert "e2e is not run: an E2ETest would reach a real cloud" in result.stdout
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//skipped")) == 3
    report = json.loads(command("-o", "json", "-k", "theirs").stdout)
    assert [len(report[key]) for key in ("cases", "notRun")] == [1, 1]
    with pytest.raises(SailplaneError, match="no test was run"):
        command("tests/e2e/main.k")
    for folder in (Path("functions").absolute(), tmp_path):
        monkeypatch.chdir(folder)
        assert command().stdout.endswith("2 passed, 0 failed, 3 not run\n")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", "[project]"),
        ("input.gotmpl", "{{ fail 1 }}"),
        ("main.k", 'items = [option("params").oxr]'),
    ],
)
def test_a_folder_with_other_sources_is_named_and_left_alone(add, file, text):
    add({"tests/case.yaml": CASE, f"tests/other/{file}": text})
    assert command().stdout.startswith("--   other is not run: it has no CompositionTest")


def test_outside_a_project_a_case_needs_its_setup(add):
    add({"tests/case.yaml": CASE, "tests/one/test.yaml": upbound()})
    Path("crossplane-project.yaml").unlink()
    theirs, ours = failures()
    assert "it is in no project" in theirs and "spec.setup is missing" in ours


def test_a_failure_has_the_file_the_nearest_resource_and_the_field(run):
    (failure,) = run(upbound(settings(), settings("large")))
    first, second = failure.split("\n")
    assert first.startswith(
        "tests/one/test.yaml:17: assertResources[1]: no ConfigMap fits. The nearest is settings ("
    )
    assert second == '  data.size is "small", and must be "large"'


@pytest.mark.parametrize(
    "test",
    [
        upbound(settings("unset"), xrdPath=None),
        upbound(settings(), xrdPath=None, compositionPath=None),
        upbound(settings(status={})),
        upbound(settings(), **{key: f"../../{path}" for key, path in PATHS.items()}),
        upbound(settings("large"), xrPath="", xr=XR | {"spec": {"size": "large"}}),
        upbound(settings("large"), xrdPath="", xrd=load(XRD.replace("default: small", "default: large"))),
        upbound(settings(), compositionPath="", composition=load(COMPOSITION), context=[]),
        upbound(
            XR | {"spec": {"size": "small"}, "status": {"conditions": [{"type": "Ready", "status": "False"}]}}
        ),
        upbound(
            settings(metadata={"generateName": "corner-", "ownerReferences": [{"name": "corner", "uid": ""}]})
        ),
        upbound(
            {"apiVersion": "render.crossplane.io/v1beta1", "kind": "Context", "fields": {"a": 1}},
            context={"a": 1},
        ),
    ],
)
def test_what_passes(run, test):
    assert run(test) == []


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (upbound(assertResource=[settings("large")]), "Did you mean assertResources?"),
        (upbound() | {"assertResources": [settings("large")]}, "Does it belong in spec?"),
        (upbound() | {"kind": "CompositonTest"}, "kind must be one of"),
        (upbound() | {"apiVersion": "meta.dev.upbound.io/v2"}, "apiVersion must be"),
        (upbound() | {"spec": None}, "spec must be a map"),
        (upbound({"data": {}}), "needs an apiVersion and a kind"),
        (upbound(settings(**{"($x)": 1})), "cannot be evaluated"),
        (upbound(settings(apiVersion="v2")), 'apiVersion is "v1"'),
        (upbound(XR | {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}), 'is "False"'),
        (upbound(context=[{"a": 1}]), "spec.context must be a map"),
        (upbound(timeoutSeconds="soon"), "spec.timeoutSeconds"),
        (upbound(xrPath="", xr=XR | {"kind": "Other"}), "apis/definition.yaml:6: "),
        (upbound(xr=XR), "are both set"),
        (upbound(xrPath=None), "are both missing"),
        (upbound(xrPath="examples/none.yaml"), "there is no file examples/none.yaml"),
        (upbound(xrPath="../../../secret.yaml"), "leads out of the project"),
    ],
)
def test_what_is_not_understood_or_not_true_fails(run, test, said):
    (failure,) = run(test)
    assert failure.startswith("tests/one/test.yaml:") and said in failure


def test_observed_and_extra_resources_and_credentials_reach_the_function(add, run):
    more = """\
  seen: {{ .observed.resources.settings.resource.data.seen }}
  extra: {{ (index (getExtraResources . "prices") 0).resource.data.tea }}
  user: {{ (getCredentialData . "login").user | toString }}
"""
    step = """\
    credentials: [{name: login, source: Secret, secretRef: {namespace: shops, name: login}}]
    requirements: {requiredResources: [{requirementName: prices, apiVersion: v1, kind: ConfigMap, name: prices}]}
"""
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "namespace": "shops"}}
    add({FUNCTION: TEMPLATE + more, "login.yaml": secret | {"stringData": {"user": "ada"}}})
    add({"apis/composition.yaml": COMPOSITION.replace("  - step: ready", f"{step}  - step: ready")})
    named = {"annotations": {"crossplane.io/composition-resource-name": "settings"}}
    test = upbound(
        settings(data={"seen": "before", "extra": "cheap", "user": "ada"}),
        observedResources=[settings(metadata=named, data={"seen": "before"})],
        extraResources=[settings(metadata={"name": "prices"}, data={"tea": "cheap"})],
        functionCredentialsPath="login.yaml",
    )
    assert run(test) == []


@pytest.mark.parametrize(("validate", "failed", "warned"), [(True, 1, 0), (None, 0, 1), (False, 0, 0)])
def test_validate_says_whether_the_schemas_count(add, run, validate, failed, warned):
    add({FUNCTION: TEMPLATE + "imutable: true\n"})
    said = []
    assert (len(run(upbound(settings(), validate=validate), say=said.append)), len(said)) == (failed, warned)


def test_a_test_may_count_on_an_xr_with_or_without_a_uid(add, run):
    add({FUNCTION: TEMPLATE + '  id: {{ .observed.composite.resource.metadata.uid | default "none" }}\n'})
    assert run(upbound(settings(data={"id": "none"}))) == []
    assert run(upbound(settings(data={"(length(id))": 36}))) == []
    assert run(upbound(settings(data={"id": "none"}), settings(data={"(length(id))": 36})))
    with_uid = XR | {"metadata": {"name": "corner", "uid": "its-own"}}
    assert run(upbound(settings(data={"id": "none"}), xrPath="", xr=with_uid))


def test_a_function_that_goes_wrong_once_there_is_a_uid_fails(add, run):
    add(
        {FUNCTION: TEMPLATE + "  mode: {{ if .observed.composite.resource.metadata.uid }}off-{{ end }}safe\n"}
    )
    (failure,) = run(upbound(settings(data={"mode": "safe"})))
    assert 'is "off-safe"' in failure


def test_an_xr_is_the_first_object_of_its_file(add, run):
    add({"examples/corner.yaml": f"{dump(XR)}---\n{dump(settings())}"})
    assert run(upbound(settings())) == []


def test_an_operation_test(add, run):
    watched = '(index (getExtraResources . "ops.crossplane.io/watched-resource") 0).resource.data.size'
    add({"functions/count/stock.yaml.gotmpl": COUNT.replace('"yes"', f"{{{{ {watched} }}}} ")})
    given = {"kind": "OperationTest", "watchedResource": settings("tiny", metadata={"name": "shelf"})}
    wanted = settings(data={"counted": "tiny"})
    assert run(upbound(wanted, operation=load(OPERATION), **given)) == []
    (failure,) = run(upbound(settings(), operationPath="operations/stocktake/operation.yaml", **given))
    assert "data.size is absent" in failure


def in_kcl(size):
    return f"""\
import models.io.upbound.dev.meta.v1alpha1 as meta

items = [meta.CompositionTest {{
    metadata.name = "theirs"
    spec = {{
        xrPath = "examples/corner.yaml"
        assertResources = [{{apiVersion = "v1", kind = "ConfigMap", data.size = "{size}"}}]
    }}
}}]
"""


def in_python(size):
    return f"""\
from .model.io.upbound.dev.meta.compositiontest import v1alpha1 as meta
from .model.org.example.acme.xshop import v1 as shop

part = shop.XShop(metadata={{"name": "corner"}}, spec={{}})
test = meta.CompositionTest(
    metadata={{"name": "theirs"}},
    spec=meta.Spec(xrPath="examples/corner.yaml", timeoutSeconds=60, assertResources=[{settings(size)}]),
)
"""


def in_go(size):
    printed = json.dumps(json.dumps({"items": [upbound(settings(size))]}))
    return f'package main\n\nimport "fmt"\n\nfunc main() {{ fmt.Print({printed}) }}\n'


def in_templates(size):
    return dump({"items": [upbound(settings("SIZE"))]}).replace("SIZE", f'{{{{ lower "{size.upper()}" }}}}')


@pytest.mark.integration
@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("main.k", in_kcl),
        ("main.py", in_python),
        ("test.yaml.gotmpl", in_templates),
        pytest.param(
            "main.go",
            in_go,
            marks=[pytest.mark.service, pytest.mark.skipif(not shutil.which("go"), reason="no Go")],
        ),
    ],
)
def test_a_test_may_be_a_program(add, file, source):
    add({f"tests/{size}/{file}": source(size) for size in ("small", "large")})
    add({f"tests/broken/{file}": source("small").replace("theirs", 'a" {{ b')})
    module = '[package]\nname = "test"\n[dependencies]\nmodels = { path = "./model" }\n'
    marker = {"main.k": {"kcl.mod": module}, "main.go": {"go.mod": "module test\n\ngo 1.19\n"}}.get(file, {})
    add({f"tests/{name}/{key}": marker[key] for name in ("small", "large", "broken") for key in marker})
    broken, untrue = failures()
    assert f"tests/broken/{file}" in broken
    assert untrue.startswith(f"tests/large/{file}:") and 'must be "large"' in untrue


@pytest.mark.parametrize(
    "fields",
    [
        {"composite": "link.yaml"},
        {"setup": ["../.."]},
        {"observed": ["."]},
        {"expect": {"snapshot": "../../out.yaml"}},
    ],
)
def test_a_case_reads_and_writes_nothing_outside_its_project(add, tmp_path_factory, fields):
    add({"tests/case.yaml": CASE | {"spec": CASE["spec"] | fields}})
    Path("tests/link.yaml").symlink_to(
        shutil.copy("examples/corner.yaml", tmp_path_factory.mktemp("outside"))
    )
    (failure,) = failures("tests/case.yaml", update_snapshots=True)
    assert "leads out of the project" in failure and not Path("../out.yaml").exists()
