"""`validate` sums up what it could not check, and keeps its findings for what may be a mistake."""

import pytest

from sailplane.formats.yaml import dump
from tests.support import objects as k
from tests.workflows.validate.files import GROUP, composition, findings, report_on, shed, sheds, write

RENDERED = shed(resourceRefs=[]) | {"status": {"conditions": [{"type": "Ready"}]}}


def configuration(*dependencies):
    spec = {"dependsOn": [each | {"version": ">=v0.1.0"} for each in dependencies]}
    return k.make("meta.pkg.crossplane.io/v1", "Configuration", "garden", spec=spec)


async def test_other_tools_kinds_and_uncached_packages_are_summed_up(tmp_path):
    mirrored = "example.org/copies/provider-helm"
    function = "xpkg.upbound.io/crossplane-contrib/function-kcl"
    write(tmp_path, {f"{name}.yaml": k.make("pets.example.net/v1", "Cat", name) for name in "ab"})
    write(tmp_path, {"crossplane.yaml": configuration({"provider": mirrored}, {"provider": function})})
    kinds, packages, hint, total = (await report_on(tmp_path)).lines(only_findings=True)
    assert kinds == "Not checked, for want of a schema: Cat.pets.example.net (2)"
    assert packages == f"Not in the cache: {mirrored}. To check their kinds, pass --update-cache."
    assert "SAILPLANE_MIRRORS" in hint and total.endswith("Without a schema: 2. Errors: 0. Warnings: 0.")
    assert [each.severity for each in await findings(tmp_path / "a.yaml")] == ["warning"]
    assert [each.severity for each in await findings(tmp_path, needs_schemas=True)] == ["error"] * 2


@pytest.mark.parametrize(
    ("api_version", "kind", "ending"),
    [
        (f"{GROUP}/v1", "Sheds", "Did you mean Shed?"),
        (f"{GROUP}/v1", "Pond", "not checked."),
        ("gardens.example.org/v1", "Shed", f"Did you mean the group {GROUP}?"),
        ("s3.aws.upbond.io/v1beta1", "Bucket", "Did you mean the group s3.aws.upbound.io?"),
        ("network.k8s.io/v1", "Ingress", "Did you mean the group networking.k8s.io?"),
        ("garden/v1", "Pond", "not checked."),
    ],
)
async def test_an_unknown_kind_that_may_be_a_mistake_is_a_finding(tmp_path, api_version, kind, ending):
    write(tmp_path, {"xrd.yaml": sheds(), "a.yaml": k.make(api_version, kind, "a")})
    (finding,) = await findings(tmp_path)
    assert finding.message.endswith(ending)


async def test_an_uncached_package_may_add_to_a_known_group(tmp_path):
    package = configuration({"configuration": "example.org/garden/ponds"})
    write(
        tmp_path,
        {"xrd.yaml": sheds(), "a.yaml": k.make(f"{GROUP}/v1", "Pond", "a"), "crossplane.yaml": package},
    )
    assert await findings(tmp_path) == []


@pytest.mark.parametrize(
    ("value", "warnings"), [('"rake!"', 1), (".observed.composite.resource.spec.tool", 0)]
)
async def test_a_value_that_only_an_xr_can_give_is_not_blamed(tmp_path, value, warnings):
    given = composition(function="function-go-templating")
    given["spec"]["pipeline"][0]["input"] = {
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": f"\n{{{{ $text := {value} | toString | b64dec }}}}"},
    }
    write(tmp_path, {"xrd.yaml": sheds(), "a.yaml": given})
    assert len(await findings(tmp_path)) == warnings


@pytest.mark.parametrize("log", ["", "Building functions ...\nBuilt\n"])
async def test_a_saved_render_lacks_the_spec_and_its_resources_are_checked(tmp_path, log):
    secret = k.make("v1", "Secret", "a", dat={})
    write(tmp_path, {"xrd.yaml": sheds(), "saved.yaml": f"{log}---\n{dump(RENDERED)}---\n{dump(secret)}"})
    for paths in ([tmp_path], [tmp_path / "xrd.yaml", tmp_path / "saved.yaml"]):
        assert [each.field for each in await findings(*paths)] == ["dat"]


async def test_text_before_any_other_object_is_a_mistake(tmp_path):
    write(tmp_path, {"xrd.yaml": sheds(), "a.yaml": f"My shed\n---\n{dump(shed(tool='a'))}"})
    assert [each.line for each in await findings(tmp_path)] == [1]


@pytest.mark.parametrize(("runtime", "errors"), [("Development", 0), ("Docker", 1)])
async def test_a_function_that_the_user_runs_needs_no_package(tmp_path, runtime, errors):
    function = k.make("pkg.crossplane.io/v1", "Function", "f")
    function["metadata"]["annotations"] = {"render.crossplane.io/runtime": runtime}
    write(tmp_path, {"functions.yaml": function})
    assert (await report_on(tmp_path)).errors == errors


@pytest.mark.parametrize(("folder", "warnings"), [("other/", 0), ("", 1)])
async def test_a_package_lists_the_functions_only_of_its_own_compositions(tmp_path, folder, warnings):
    package = configuration({"function": "xpkg.upbound.io/crossplane-contrib/function-auto-ready"})
    write(tmp_path, {"xrd.yaml": sheds(), "a.yaml": composition(), f"{folder}crossplane.yaml": package})
    assert len(await findings(tmp_path)) == warnings


@pytest.mark.parametrize("tool", ["string", "a #@ b", "#@ load()\nname: #@ name\n"])
async def test_a_value_that_looks_like_a_template_is_still_checked(tmp_path, tool):
    write(tmp_path, {"xrd.yaml": sheds(), "a.yaml": shed(tool=tool)})
    assert "Shed north" in (await report_on(tmp_path)).valid
