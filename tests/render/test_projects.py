"""`render` in a project."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.yaml import load
from tests.render.shop import COMPOSITION, PROJECT, TEMPLATE, XR, XRD, enter_shop
from tests.render.steps import template
from tests.support import objects as k
from tests.support.dependencies import dependency_server, package, stream_of
from tests.support.functions import rendered

EXAMPLE = "examples/corner.yaml"
PREMIUM = COMPOSITION.replace("{name: shop}", "{name: premium, labels: {tier: top}}")


@pytest.fixture
def add(tmp_path, monkeypatch):
    return enter_shop(tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "arguments",
    [
        [EXAMPLE],
        [EXAMPLE, "apis/composition.yaml"],
        ["apis/composition.yaml", EXAMPLE, "--xrd=apis/definition.yaml", "--quiet", "--max-concurrency=2"],
    ],
)
def test_a_project_gives_the_functions_the_xrd_and_the_composition(add, arguments):
    before = sorted(Path().rglob("*"))
    _, settings = rendered(*arguments, command=("composition", "render"))
    assert settings["data"] == {"size": "small"}
    assert sorted(Path().rglob("*")) == before


def test_an_example_may_hold_other_objects_but_not_two_xrs(add):
    add(
        {EXAMPLE: stream_of([k.make("v1", "Namespace", "shops"), XR, k.make("other.org/v1", "Login", "ada")])}
    )
    assert rendered(EXAMPLE)[0]["kind"] == "XShop"
    add({EXAMPLE: stream_of([XR, XR])})
    with pytest.raises(SailplaneError, match="must hold one object, but holds XShop, XShop"):
        rendered(EXAMPLE)


def test_the_project_is_found_from_outside(add, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("xr.yaml").write_text(Path("my shop", EXAMPLE).read_text())
    assert rendered(f"my shop/{EXAMPLE}") == rendered("xr.yaml", "-f", "my shop/crossplane-project.yaml")
    with pytest.raises(SailplaneError, match="Only in a project may it be left out"):
        rendered("xr.yaml")


def test_sources_go_to_the_cache_that_is_named(add, tmp_path):
    rendered(EXAMPLE, "--cache-dir", tmp_path / "other")
    assert list((tmp_path / "other").rglob("settings.yaml.gotmpl"))


def test_a_function_that_is_not_called_is_not_read(add):
    add({"functions/broken/notes.txt": "in no language"})
    assert len(rendered(EXAMPLE)) == 2


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_a_claim_renders_as_its_xr(add, version):
    spec = {"size": "large", "compositeDeletePolicy": "Foreground"}
    add({EXAMPLE: XR | {"apiVersion": f"acme.example.org/{version}", "kind": "Shop", "spec": spec}})
    xr, settings = rendered(EXAMPLE, "-x")
    assert (xr["apiVersion"], xr["kind"], xr["metadata"]["name"][:-5]) == (
        XR["apiVersion"],
        "XShop",
        "corner-",
    )
    assert xr["spec"]["claimRef"]["namespace"] == "default" and "compositeDeletePolicy" not in xr["spec"]
    assert settings["data"] == {"size": "large"}
    assert settings["metadata"]["labels"]["crossplane.io/claim-name"] == "corner"


@pytest.mark.parametrize(
    ("in_xr", "in_xrd"),
    [
        ({"compositionRef": {"name": "premium"}}, ""),
        ({"compositionSelector": {"matchLabels": {"tier": "top"}}}, "defaultCompositionRef: {name: shop}"),
        ({}, "defaultCompositionRef: {name: premium}"),
        ({"compositionRef": {"name": "shop"}}, "enforcedCompositionRef: {name: premium}"),
    ],
)
def test_the_composition_is_chosen_as_in_a_cluster(add, in_xr, in_xrd):
    add({"apis/premium.yaml": PREMIUM.replace("shopcompose", "shopcount")})
    add({EXAMPLE: XR | {"spec": in_xr}, "apis/definition.yaml": f"{XRD}  {in_xrd}\n"})
    assert rendered(EXAMPLE)[1]["metadata"]["name"] == "stock"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"apis/premium.yaml": PREMIUM}, r"corner.yaml:\d+: .*2 Compositions suit it.*apis/premium.yaml:1"),
        (
            {EXAMPLE: XR | {"spec": {"compositionRef": {"name": "shp"}}}},
            "Composition shp, .*Did you mean shop",
        ),
        ({EXAMPLE: XR | {"kind": "XShip"}}, "no Composition here is for .*Did you mean XShop?"),
        ({EXAMPLE: XR | {"apiVersion": "acme.example.org/v2"}}, "does not serve v2. Use v1 or v1beta1"),
        (
            {"apis/composition.yaml": COMPOSITION.replace("shopcompose", "shop-compose")},
            "composition.yaml:9: .*Did you mean acme-shopcompose?.*sailplane dependency add",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(add, files, said):
    add(files)
    with pytest.raises(SailplaneError, match=said):
        rendered(EXAMPLE)


def test_a_built_in_function_that_is_no_dependency_runs_with_a_warning(add):
    add({"crossplane-project.yaml": PROJECT.partition("  dependencies")[0]})
    result = CliRunner().invoke(app, ["render", EXAMPLE])
    assert result.exit_code == 0
    assert "composition.yaml:11" in result.stderr and "sailplane dependency add" in result.stderr


def test_a_file_of_functions_comes_before_the_project(add):
    package = "xpkg.crossplane.io/crossplane-contrib/function-auto-ready:v0.5.0"
    function = {"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "spec": {"package": package}}
    add({"functions.yaml": function | {"metadata": {"name": "acme-shopcompose"}}})
    assert len(rendered(EXAMPLE, "apis/composition.yaml", "functions.yaml")) == 1


def test_a_dependency_gives_the_definitions_of_its_own_kinds_and_is_fetched_only_then(add):
    steps = [
        {"step": "compose", "functionRef": {"name": "function-go-templating"}, "input": template(TEMPLATE)[1]}
    ]
    composition = merged(load(COMPOSITION.replace("XShop", "XStall")), {"spec": {"pipeline": steps}})
    xrd = load(XRD.replace("Shop", "Stall").replace("shops", "stalls"))
    with dependency_server() as server:
        meta = k.make("meta.pkg.crossplane.io/v1", "Configuration", "stalls", spec={})
        server.push("acme/stalls:v1.0.0", meta, xrd, composition)
        project = load(PROJECT)
        project["spec"]["dependencies"].append(
            package("Configuration", f"{server.host}/acme/stalls", "v1.0.0")
        )
        add({"crossplane-project.yaml": project, "examples/stall.yaml": XR | {"kind": "Stall"}})
        assert len(rendered(EXAMPLE)) == 2 and not server.calls
        xr, settings = rendered("examples/stall.yaml")
    assert (xr["kind"], settings["data"]) == ("XStall", {"size": "small"})
    assert rendered("examples/stall.yaml") == [xr, settings]


def test_an_operation_calls_an_embedded_function(add):
    _, stock = rendered("operations/stocktake/operation.yaml", command=("operation", "render"))
    assert stock["data"] == {"counted": "yes"}


def test_the_flags_that_choose_a_crossplane_are_refused(add):
    with pytest.raises(SailplaneError, match="starts no Crossplane"):
        rendered(EXAMPLE, "--crossplane-version=v2.4.0")
