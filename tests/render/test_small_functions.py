import pytest

from sailplane.errors import SailplaneError
from tests.render.steps import by_name, observed_part, parts
from tests.support import objects as k
from tests.support.functions import rendered

ENVIRONMENT = "apiextensions.crossplane.io/environment"
EXTRA = "apiextensions.crossplane.io/extra-resources"


def patched(render, spec, patches, base=None, **more):
    resource = {"name": "p", "base": {"apiVersion": "lab.example.org/v1", "kind": "Part", "spec": base or {}}}
    return render(
        ("patch-and-transform", {"resources": [resource | {"patches": patches}]}), spec=spec, **more
    )


def test_patches_reach_odd_keys_and_keep_number_types(render):
    def times(factor):
        return {"type": "math", "math": {"type": "Multiply", "multiply": factor}}

    def to(type_):
        return {"type": "convert", "convert": {"toType": type_}}

    patches = [
        {"fromFieldPath": "spec.host", "toFieldPath": "spec.files[app.conf].host"},
        {"fromFieldPath": "spec.host", "toFieldPath": "spec.routes[*].to"},
        {"fromFieldPath": "spec.ratio", "transforms": [to("float64"), times(6)]},
        {"fromFieldPath": "spec.gib", "transforms": [times(2**30), to("string")]},
    ]
    _, part = patched(
        render, {"host": "h1", "ratio": "1.25", "gib": 20}, patches, {"routes": {"*": {"to": "old"}}}
    )
    assert part["spec"] == {
        "files": {"app.conf": {"host": "h1"}},
        "routes": {"*": {"to": "h1"}},
        "ratio": 7.5,
        "gib": "21474836480",
    }


def test_a_missing_required_source_keeps_a_live_resource(render):
    patches = [
        {
            "fromFieldPath": "status.netId",
            "toFieldPath": "spec.netId",
            "policy": {"fromFieldPath": "Required"},
        }
    ]
    xr, warning = patched(render, {}, patches, flags=["-r"])
    assert (warning["severity"], xr["status"]["conditions"][1]["status"]) == ("Warning", "False")
    assert (
        by_name(patched(render, {}, patches, observed=[observed_part("p")]))["p"]["metadata"]["name"]
        == "live-p"
    )


@pytest.mark.parametrize(("spec", "value"), [({}, "1"), ({"plan": "gold"}, "2")])
def test_an_optional_selector_matches_nothing_when_its_field_is_absent(render, spec, value):
    label = {"key": "plan", "valueFromFieldPath": "spec.plan", "fromFieldPathPolicy": "Optional"}
    sources = [
        {"ref": {"name": "common"}},
        {"type": "Selector", "selector": {"mode": "Single", "matchLabels": [label]}},
    ]
    version = "apiextensions.crossplane.io/v1alpha1"
    configs = [
        k.make(version, "EnvironmentConfig", "common", data={"a": "1"}),
        k.make(version, "EnvironmentConfig", "gold", labels={"plan": "gold"}, data={"a": "2"}),
    ]
    _, context = render(
        ("environment-configs", {"spec": {"environmentConfigs": sources}}),
        spec=spec,
        required=configs,
        flags=["-c"],
    )
    assert context["fields"][ENVIRONMENT]["a"] == value


@pytest.mark.parametrize(("tag", "found"), [("v0.3.0", {}), ("v0.4.0", {"maps": []})])
def test_the_tag_decides_between_releases(render, tag, found):
    selector = {"matchLabels": [{"type": "Value", "key": "a", "value": "b"}]}
    source = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "into": "maps",
        "type": "Selector",
        "selector": selector,
    }
    spec = {"package": f"xpkg.upbound.io/crossplane-contrib/function-extra-resources:{tag}"}
    functions = render.file(
        "functions.yaml", k.make("pkg.crossplane.io/v1", "Function", "function-extra-resources", spec=spec)
    )
    _, context = rendered(
        *render.files(("extra-resources", {"spec": {"extraResources": [source]}})), functions, "-c"
    )
    assert context["fields"][EXTRA] == found


def test_a_sequence_holds_back_only_what_does_not_exist(render):
    steps = (
        parts("a", "b-1", "b-2", "c"),
        ("sequencer", {"rules": [{"sequence": ["a", "b-.*", "c"]}], "enableDeletionSequencing": True}),
    )
    assert list(by_name(render(*steps))) == ["a"]
    assert list(by_name(render(*steps, observed=[observed_part("a")]))) == ["a", "b-1", "b-2"]
    live = [observed_part("a", ready="False"), observed_part("b-1")]
    composed = by_name(render(*steps, observed=live))
    assert list(composed) == ["a", "b-1", "b-1-a-usage"]
    assert composed["b-1-a-usage"]["spec"]["of"]["resourceRef"] == {"name": "live-a"}


@pytest.mark.parametrize(
    ("expression", "kept"),
    [
        ("observed.composite.resource.spec.size > 1.5", ["a", "b"]),
        ("has(observed.resources.a) || size(desired.resources) != 2", ["b"]),
        pytest.param(
            "observed.composite.resource.spec.tags.all(t, t == 'x')", ["b"], marks=pytest.mark.integration
        ),
    ],
)
def test_a_filter_keeps_what_its_expression_allows(render, expression, kept):
    step = "cel-filter", {"filters": [{"name": "a", "expression": expression}]}
    assert list(by_name(render(parts("a", "b"), step, spec={"size": 2, "tags": ["x", "y"]}))) == kept


@pytest.mark.parametrize(
    ("expression", "said"), [("1 +", "Syntax"), ("context.nope", "nope"), ("1", "true or false")]
)
def test_a_broken_filter_fails_and_removes_nothing(render, expression, said):
    with pytest.raises(SailplaneError, match=f"the CEL expression .* failed: .*{said}"):
        render(parts("a"), ("cel-filter", {"filters": [{"name": "a", "expression": expression}]}))
