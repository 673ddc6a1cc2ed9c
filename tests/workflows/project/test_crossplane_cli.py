"""Crossplane's own command line, as `crossplane-cli` in SAILPLANE_PEER_BIN, on the same projects."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

from sailplane.formats.yaml import load
from sailplane.oci import building, xpkg
from sailplane.oci.building import LocalImage
from sailplane.oci.manifests import digest_of
from tests.support.generated import (
    COMPOSITION,
    EXAMPLE,
    XRD,
    add_function,
    documents,
    sailplane,
    set_spec,
    shed,
    start,
    take_bases_from,
    write,
)
from tests.support.registry import crane
from tests.support.shared import peer_program

pytestmark = pytest.mark.peer


@pytest.fixture
def crossplane(tmp_path, monkeypatch):
    program = peer_program("crossplane-cli")
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")

    def run(*arguments):
        done = subprocess.run([program, *arguments], env={"HOME": tmp_path}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
async def base(registry, unique, tmp_path):
    """A package for two architectures, whose config has what Go would write back in another form."""
    images = []
    for architecture in ("amd64", "arm64"):
        process = {
            "User": "65532",
            "Env": ["A=<é&>"],
            "Entrypoint": ["/f"],
            "Cmd": None,
            "Labels": {"z": "", "a": "b"},
        }
        config = {"os": "linux", "created": "2026-01-02T03:04:05.100+00:00", "config": process, "odd": 1}
        image = LocalImage(
            config | {"architecture": architecture, "variant": "v8" if architecture == "arm64" else ""}
        )
        for role in ("", xpkg.BASE):
            layer = building.layer_with(
                "f", (architecture + role).encode(), tmp_path / f"{architecture}{role}"
            )
            image = image.with_layer(layer, role)
        images.append(image)
    await registry.push_image(f"{unique}/base:v1", *images)
    return f"{registry.host}/{unique}/base:v1"


@pytest.mark.parametrize("is_built_here", [True, False])
def test_either_tool_pushes_what_the_other_built(crossplane, base, registry, unique, is_built_here):
    start()
    set_spec(repository=(repository := f"{registry.host}/{unique}/garden"), dependencies=[])
    take_bases_from({"go-templating": base})
    add_function("go-templating")
    set_spec(schemas={"languages": ["json"]})
    builder, pusher = (sailplane, crossplane) if is_built_here else (crossplane, sailplane)
    builder("project", "build")
    pusher("project", "push", "--tag=v1")
    builder("project", "push", "--tag=v2")
    for name in (repository, f"{repository}_compose"):
        manifests = [subprocess.check_output([crane(), "manifest", f"{name}:{tag}"]) for tag in ("v1", "v2")]
        assert manifests[0] == manifests[1]
    sailplane("xpkg", "extract", f"{repository}:v1")
    (needed,) = documents(gzip.decompress(Path("out.gz").read_bytes()).decode())[0]["spec"]["dependsOn"]
    assert (needed["package"], needed["version"]) == (f"{repository}_compose", digest_of(manifests[0]))
    assert len(json.loads(manifests[0])["manifests"]) == 2


def without_prose(value):
    if isinstance(value, dict):
        kept = {
            key: without_prose(each) for key, each in value.items() if key not in ("description", "message")
        }
        return {key: each for key, each in kept.items() if each != {} or key == "default"}
    return [without_prose(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize(
    ("source", "spec"),
    [
        ("xr", {"a": "b", "c": [{"d": 1}, {"e": 1.5}], "f": {"g": True}}),
        (
            "simpleschema",
            {"a": "string | required=true enum=a,b", "b": {"c": "[]float | default=[1] minItems=1"}},
        ),
        ("simpleschema", {"a": "map[string]object | immutable=true", "b": "integer | default=2 maximum=3"}),
    ],
)
def test_the_generators_write_the_same_objects(crossplane, source, spec):
    start()
    write(EXAMPLE, shed(**spec))
    made = []
    for tool in (sailplane, crossplane):
        tool("xrd", "generate", EXAMPLE, f"--from={source}", "--replace")
        Path(COMPOSITION).unlink()
        tool("composition", "generate", XRD)
        made.append([without_prose(load(Path(each).read_bytes())) for each in (XRD, COMPOSITION)])
        made[-1].append(load(tool("xr", "generate", EXAMPLE, "--name=a")))
    assert made[0] == made[1]
