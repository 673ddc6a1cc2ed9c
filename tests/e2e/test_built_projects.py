"""What `project build` and `project push` make installs and runs, on Sailplane and on Crossplane."""

import asyncio
import shutil
from contextlib import aclosing
from pathlib import Path

import pytest

from sailplane.api.kinds import COMPOSITION as COMPOSITION_KIND
from sailplane.api.kinds import FUNCTION
from sailplane.api.objects import GVK, dig
from sailplane.formats.images import dns_label, parse_image
from sailplane.formats.yaml import load
from sailplane.oci import building
from sailplane.oci.client import PLATFORM, Registries
from sailplane.oci.settings import RegistrySettings
from tests.support import objects as k
from tests.support.crossplane import Crossplane
from tests.support.generated import (
    COMPOSITION,
    EXAMPLE,
    XRD,
    add_function,
    documents,
    sailplane,
    set_spec,
    start,
    take_bases_from,
    write,
)
from tests.support.peers import base_image
from tests.support.registry import installing
from tests.support.shared import peer_program
from tests.support.waiting import eventually

EMPTY = {"architecture": PLATFORM.architecture, "os": "linux"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


async def pushed_project(registry, unique, language, base, is_module=False):
    """Returns the Configuration to apply. Only the embedded function is needed, so that no other registry is."""
    await registry.push_image(f"{unique}/base:v1", base)

    def make():
        start(group=f"{unique[:8]}.example.org")
        composition = load(Path(COMPOSITION).read_bytes())
        write(COMPOSITION, composition | {"spec": composition["spec"] | {"pipeline": []}})
        set_spec(dependencies=[], architectures=[PLATFORM.architecture])
        take_bases_from({language: f"{registry.host}/{unique}/base:v1"})
        add_function(language)
        if is_module:
            as_module(Path("functions/compose"))
        sailplane("project", "build", repository := f"--repository={registry.host}/{unique}/garden")
        return sailplane("project", "push", repository, "--tag=v1.0.0").partition("@")[0]

    return installing("Configuration", unique, await asyncio.to_thread(make))


def as_module(folder):
    """Change the function to Upbound's layout, and have it use a model and a library."""
    shutil.rmtree(folder)
    write(folder / "requirements.txt", "idna==3.10\n")
    group = ".".join(reversed(load(Path(XRD).read_bytes())["spec"]["group"].split(".")))
    main = f"""import idna
from crossplane.function import resource
from .model.{group}.shed import v1alpha1

def compose(req, rsp):
    xr = v1alpha1.Shed(**resource.struct_to_dict(req.observed.composite.resource))
    data = {{"owner": idna.decode(xr.metadata.name)}}
    resource.update(rsp.desired.resources["settings"], {{"apiVersion": "v1", "kind": "ConfigMap", "data": data}})
"""
    write(folder / "main.py", main)


async def is_installed(kube, configuration, unique):
    await k.condition(kube, configuration, "Healthy")
    await k.condition(kube, load(Path(XRD).read_bytes()), "Established")
    composition = await kube.get(COMPOSITION_KIND, f"sheds.{unique[:8]}.example.org")
    (step,) = composition["spec"]["pipeline"]
    assert step["functionRef"]["name"] == dns_label(f"{unique}/garden_compose")
    function = await k.condition(kube, await kube.get(FUNCTION, step["functionRef"]["name"]), "Installed")
    assert parse_image(function["spec"]["package"]).digest
    return function


async def composes_what_render_does(kube):
    (_, rendered) = documents(await asyncio.to_thread(sailplane, "render", EXAMPLE))
    await k.apply(kube, xr := load(Path(EXAMPLE).read_bytes()))
    live = await k.holds(kube, xr, lambda each: dig(each, "spec", "crossplane", "resourceRefs"))
    (reference,) = live["spec"]["crossplane"]["resourceRefs"]
    composed = await eventually(lambda: kube.get(GVK.of(reference), reference["name"], "default"))
    assert (composed["kind"], composed["data"]) == (rendered["kind"], rendered["data"])
    assert composed["data"] == {"owner": "small"}
    await k.delete(kube, xr)


def base_for(language, tmp_path):
    if language == "python":
        return building.LocalImage(EMPTY).with_layer(building.Layer.of(peer_program("python-root.tar.gz")))
    if language in ("go-templating", "kcl"):
        return base_image(peer_program(f"function-{language}"), tmp_path)
    return building.LocalImage(EMPTY).with_layer(building.layer_with("empty", b"", tmp_path / "layer"))


async def test_a_built_project_installs_on_sailplane(kube, registry, unique, server_image):
    configuration = await pushed_project(registry, unique, "go-templating", server_image)
    await k.apply(kube, configuration)
    function = await is_installed(kube, configuration, unique)
    await k.delete(kube, configuration, function)


@pytest.mark.peer
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(("language", "is_module"), [("go", False), ("python", False), ("python", True)])
async def test_a_built_function_composes_on_sailplane(kube, registry, unique, tmp_path, language, is_module):
    configuration = await pushed_project(registry, unique, language, base_for(language, tmp_path), is_module)
    await k.apply(kube, configuration)
    function = await is_installed(kube, configuration, unique)
    await composes_what_render_does(kube)
    await k.delete(kube, configuration, function)


@pytest.mark.peer
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("language", ["go", "python", "go-templating", "kcl"])
async def test_a_built_project_installs_and_composes_on_crossplane(
    own_plane, registry, unique, tmp_path, language
):
    peer_program("crossplane")
    configuration = await pushed_project(registry, unique, language, base_for(language, tmp_path))
    image = parse_image(f"{registry.host}/{unique}/garden_compose:v1.0.0")
    async with aclosing(Registries(RegistrySettings(cache=tmp_path / "pulled"))) as registries:
        peer = Crossplane(
            own_plane, tmp_path, await registries.root_file_system(image.at(await registries.digest(image)))
        )
    own_plane.up(bare=True)
    async with own_plane.client() as kube, peer.running(kube, configuration):
        await is_installed(kube, configuration, unique)
        await composes_what_render_does(kube)
