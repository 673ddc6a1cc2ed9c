"""Functions that are not built in run from their images: as processes, or with Docker."""

import gzip
import json
import signal
import socket
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.oci import building
from sailplane.oci.client import PLATFORM
from sailplane.packages.runtime import local_process
from sailplane.workflows import function_images
from tests.support.definitions import changed
from tests.support.dependencies import dependency_server, package, project_in, tar_of
from tests.support.function_images import RELAY_CONFIG, SDK_FUNCTION, StandInDocker, push_relay, relay_files
from tests.support.functions import rendered, serving
from tests.support.registry import free_port, installing, meta
from tests.support.waiting import block_until

pytestmark = pytest.mark.integration
DOCKER = "render.crossplane.io/runtime-docker-"


@pytest.fixture(scope="module")
def target():
    with serving(*SDK_FUNCTION) as address:
        yield f"TARGET={address.rpartition(':')[2]}"


@pytest.fixture
def server():
    with dependency_server() as found:
        yield found


@pytest.fixture(autouse=True)
def docker(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    return StandInDocker(tmp_path / "bin", monkeypatch)


@pytest.fixture
def said(monkeypatch):
    monkeypatch.setattr("sailplane.cli.render.say", (lines := []).append)
    return lines


def files(render, image, input_=None, /, **annotations):
    given = {DOCKER + key.replace("_", "-"): value for key, value in annotations.items()}
    function = changed(installing("Function", "function-mine", image), annotations=given)
    return *render.files(("mine", input_ or {"echo": "hello"})), render.file("functions.yaml", function)


def echo(*arguments):
    return rendered(*arguments)[1]["spec"]["echo"]


def test_an_image_is_pulled_once_run_and_stopped(render, server, target, said, docker, monkeypatch):
    ports = []
    monkeypatch.setattr(function_images, "_free_port", lambda: ports.append(free_port()) or ports[-1])
    image = push_relay(server, "lab/relay:v1")
    running = f"Running the Function function-mine from {image}"
    with pytest.raises(SailplaneError, match="not in the cache, and its pull policy is Never"):
        echo(*files(render, image, pull_policy="Never"))
    assert echo(*files(render, image, env=target)) == "hello"
    assert said == [f"Pulling {image}", running]
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", ports[0]))
    server.calls.clear()
    assert echo(*files(render, "registry.invalid/lab/other:v1", image=image, env=target)) == "hello"
    assert said[2:] == [running] and not (server.calls or docker.calls)
    server.push("lab/relay:v1", meta("Function"))
    with pytest.raises(SailplaneError, match="holds no program"):
        echo(*files(render, image, pull_policy="Always"))


def test_a_function_that_does_not_start_shows_its_log(render, server):
    with pytest.raises(SailplaneError, match=r"(?s)function-mine cannot run .* exited .*TARGET is not set"):
        echo(*files(render, push_relay(server, "lab/relay:v1")))


def with_tarball(folder, **spec):
    (folder / "layer").write_bytes(gzip.compress(tar_of(relay_files()), 1))
    config = {"architecture": PLATFORM.architecture, "os": "linux", "config": RELAY_CONFIG}
    image = building.LocalImage(config).with_layer(building.Layer.of(folder / "layer"))
    building.write_archive(image, folder / f"built-{PLATFORM.architecture}.tar", ["mine:latest"])
    tarball = {"source": "Tarball", "tarball": {"name": "mine", "pathPrefix": "built"}}
    project_in(folder, *spec.pop("needs", ()), functions=[tarball], **spec)


def calling(render, name):
    xr, composition = render.files(("mine", {"echo": "hello"}))
    composition.write_text(composition.read_text().replace("function-mine", name))
    return xr, composition


def test_a_projects_tarballs_and_dependencies_run(render, server, target, said):
    for name in ("lab/direct:v1.1.0", "lab/brought:v2.0.0"):
        push_relay(server, name)
    server.push(
        "lab/kit:v1.0.0", meta("Configuration", "kit", ("function", f"{server.host}/lab/brought", "v2"))
    )
    needs = [
        package("Function", f"{server.host}/lab/direct", "v1"),
        package("Configuration", f"{server.host}/lab/kit", "v1"),
    ]
    with_tarball(render.folder, needs=needs)
    CliRunner().invoke(app, ["dependency", "update-cache", "-f", str(render.folder)], catch_exceptions=False)
    server.calls.clear()
    for name in ("garden-shedsmine", "lab-direct", "lab-brought"):
        assert echo(*calling(render, name), f"-a{DOCKER}env={target}") == "hello"
    assert not server.calls
    assert [line.rpartition(" from ")[2] for line in said if line.startswith("Running")] == [
        "its tarball",
        f"{server.host}/lab/direct:v1.1.0",
        f"{server.host}/lab/brought:v2.0.0",
    ]
    (render.folder / f"built-{PLATFORM.architecture}.tar").unlink()
    with pytest.raises(SailplaneError, match=r"crossplane-project.yaml:\d+: .* there is no built-\w+.tar or"):
        echo(*calling(render, "garden-shedsmine"))


@pytest.fixture
def on_a_mac(monkeypatch):
    monkeypatch.setattr(local_process, "MACHINES", {})


def test_docker_runs_it_where_the_machine_cannot(render, docker, said, on_a_mac):
    image = "registry.invalid/lab/mine:v1"
    more = {"publish_address": "0.0.0.0", "cleanup": "Orphan", "pull_policy": "Always"}
    assert echo(*files(render, image, env="PATH=/bin,A=b=c", **more)) == "hello"
    create, start, remove = docker.calls
    flags = dict(zip(create[1::2], create[2::2], strict=True))
    assert flags["--publish"].startswith("127.0.0.1:") and flags["--pull"] == "always"
    assert create[-2:] == [image, "--insecure"]
    assert (docker.folder / "env").read_text() == "PATH=/bin\nA=b=c\n"
    assert start == ["start", "--attach", flags["--name"]] and remove[-1] == flags["--name"]
    assert not docker.is_running and said[-1].endswith(f"with Docker, which may pull {image}")
    assert "cleanup of function-mine is not used" in said[0] and "only on loopback" in said[1]
    with pytest.raises(SailplaneError, match=r"(?s)`docker create` failed.*manifest unknown"):
        echo(*files(render, "registry.invalid/lab/missing:v1"))


def test_docker_gets_a_tarball_under_a_tag_of_its_own(render, docker, on_a_mac):
    with_tarball(render.folder)
    assert echo(*calling(render, "garden-shedsmine")) == "hello"
    (_, _, archive), create, *_ = docker.calls
    listing = subprocess.check_output(["tar", "-xOf", archive, "manifest.json"])
    assert json.loads(listing)[0]["RepoTags"] == [create[-2]] and "never" in create


def test_with_neither_way_the_error_says_what_to_install(render, on_a_mac, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SailplaneError, match=r"needs Linux.*Docker is not installed"):
        echo(*files(render, "registry.invalid/lab/mine:v1"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_container_goes_however_the_command_ends(render, docker, monkeypatch, number):
    monkeypatch.setenv("SAILPLANE_IMAGE_RUNNER", "docker")
    argv = [
        sys.executable,
        "-m",
        "sailplane",
        "render",
        *files(render, "registry.invalid/a/b:v1", {"sleep": 60}),
    ]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as command:
        block_until(lambda: docker.is_running)
        command.send_signal(number)
        assert "Traceback" not in command.communicate()[1]
    block_until(lambda: not docker.is_running)
