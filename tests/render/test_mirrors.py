"""A built-in function at another address: on GitHub's registry, or in a private mirror."""

import pytest

from sailplane.builtin.table import builtin_function, provider_package_for
from sailplane.errors import SailplaneError
from sailplane.workflows import function_images
from sailplane.workflows.mirrors import Mirrors, mirror_hint
from sailplane.workflows.render.image_annotations import ImageAnnotations
from tests.support.definitions import changed
from tests.support.dependencies import package, project_in
from tests.support.functions import rendered
from tests.support.registry import image_config, installing

NAME, CONTRIB, COPIES = (
    "function-go-templating",
    "xpkg.crossplane.io/crossplane-contrib",
    "registry.invalid/copies",
)
DOCKER = "render.crossplane.io/runtime-docker-"
TEMPLATE = """\
apiVersion: v1
kind: ConfigMap
metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: notes}}
"""
INPUT = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate"}
STEP = "go-templating", INPUT | {"source": "Inline", "inline": {"template": TEMPLATE}}


@pytest.fixture(autouse=True)
def no_image_runs(monkeypatch):
    async def refuse(_):
        raise SailplaneError("no image runs here")

    monkeypatch.setattr(function_images.FunctionImages, "_uses_docker", refuse)


def composed(render, owner, *beside, flags=(), step=STEP, annotations=None):
    function = changed(installing("Function", NAME, f"{owner}/{NAME}:v0.11.0"), annotations=annotations)
    return rendered(*render.files(step), render.file("functions.yaml", function, *beside), *flags)[1]["kind"]


def test_a_function_on_githubs_registry_is_built_in(render):
    assert composed(render, "ghcr.io/crossplane-contrib") == "ConfigMap"
    assert provider_package_for("ghcr.io/crossplane-contrib/provider-aws-s3:v2.0.0").family.name == "aws"


@pytest.mark.parametrize(
    "owner",
    [
        "ghcr.io/stranger",
        "ghcr.io/upbound",
        "ghcr.io/stranger/crossplane-contrib",
        "ghcr.io/crossplane-contrib/stranger",
        "ghcr.io.example.org/crossplane-contrib",
        "docker.io/crossplane-contrib",
        "quay.io/upbound",
    ],
)
def test_the_same_name_elsewhere_is_not(owner):
    assert not builtin_function(f"{owner}/{NAME}") and not provider_package_for(f"{owner}/provider-helm")


def test_the_error_names_the_address_and_a_setting_that_works(render, monkeypatch):
    with pytest.raises(SailplaneError, match=f"is built in, but not at the address {COPIES}") as raised:
        composed(render, COPIES)
    monkeypatch.setenv(*str(raised.value).rpartition(" set ")[2].rstrip(".").split("=", 1))
    assert composed(render, COPIES) == "ConfigMap"
    with pytest.raises(SailplaneError, match="no image runs here"):
        composed(render, f"{COPIES}-of-a-stranger")


@pytest.mark.parametrize(("match", "rewrite"), [(CONTRIB, COPIES), (COPIES, CONTRIB)])
def test_an_image_config_among_the_files_maps_it(render, match, rewrite):
    config = image_config("mirror", match, rewriteImage={"prefix": rewrite})
    assert composed(render, COPIES, config) == "ConfigMap"
    assert composed(render, COPIES, flags=["-e", render.file("e.yaml", config)]) == "ConfigMap"
    project_in(render.folder, package("Function", f"{COPIES}/{NAME}", "v0"), imageConfigs=[config])
    xr, composition = render.files(STEP)
    composition.write_text(composition.read_text().replace(NAME, f"copies-{NAME}"))
    assert rendered(xr, composition)[1]["kind"] == "ConfigMap"


def test_a_mirror_is_pulled_from_and_its_other_packages_are_never_looked_for_in_public(monkeypatch):
    monkeypatch.setenv(
        "SAILPLANE_MIRRORS", f" xpkg.crossplane.io/={COPIES} , other.example.org=127.0.0.1:5000,"
    )
    mirrors, own = Mirrors(), f"{COPIES}/team/function-mine:v1"
    assert (
        mirrors.pulled_from("team/function-mine:v1")
        == mirrors.pulled_from(own)
        == mirrors.original(own)
        == own
    )
    assert mirrors.pulled_from("xpkg.crossplane.io.example.org/a") == "xpkg.crossplane.io.example.org/a"
    assert Mirrors(mirrors.image_configs).pulled_from("other.example.org/a") == "127.0.0.1:5000/a"
    assert not mirror_hint(own) and "=registry.invalid/upbound" in mirror_hint(
        "registry.invalid/upbound/provider-aws"
    )


@pytest.mark.parametrize(
    "text", ["registry.invalid", "a.example.org=", "a.example.org=https://ada:secret@b.example.org"]
)
def test_a_bad_variable_is_refused(monkeypatch, text):
    monkeypatch.setenv("SAILPLANE_MIRRORS", text)
    with pytest.raises(SailplaneError, match="must be ORIGINAL=MIRROR") as raised:
        Mirrors()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    "annotations", [{"sailplane.dev/runtime": "image"}, {f"{DOCKER}image": "patched:v1"}]
)
def test_an_annotation_runs_an_image_in_place_of_the_built_in(render, annotations):
    with pytest.raises(SailplaneError, match="no image runs here"):
        composed(render, CONTRIB, annotations=annotations)


def test_a_built_in_gets_the_variables_of_its_container(render):
    step = "go-templating", INPUT | {"source": "Environment", "environment": {"key": "NOTES"}}
    assert (
        composed(render, CONTRIB, step=step, annotations={f"{DOCKER}env": f"NOTES={TEMPLATE}"}) == "ConfigMap"
    )


def test_annotations_that_have_no_effect_say_why():
    given = {f"{DOCKER}cleanup": "Remove", f"{DOCKER}name": "kept", f"{DOCKER}env": "A=1, B=2,C"}
    annotations = ImageAnnotations("f", given)
    name, env = annotations.warnings()
    assert "name of f is not used, since" in name and "not NAME=VALUE" in env
    assert annotations.variables == {"A": "1", "B": "2"}
    with pytest.raises(SailplaneError, match="pull-policy of f must be one of IfNotPresent, Always, Never"):
        list(ImageAnnotations("f", {f"{DOCKER}pull-policy": "never"}).warnings())
