"""Real registries on loopback, and packages to put in them."""

import asyncio
import base64
import json
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import aclosing, contextmanager
from functools import cache
from pathlib import Path

import bcrypt
import pytest

from sailplane import certs
from sailplane.formats.images import parse_image
from sailplane.formats.yaml import dump
from sailplane.local.ports import HOST, choose_ports
from sailplane.oci import building, xpkg
from sailplane.oci.client import PLATFORM, Registries
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from sailplane.programs.sources import CondaBuild, CondaVersion, Pin
from tests.support import objects as k
from tests.support.waiting import block_until

API = "pkg.crossplane.io/v1"
LOGIN = Login("ada", "correct-horse")
_CRANE = {"crane": "bin/crane"}
CRANE = Pin(
    "crane",
    "0.21.6",
    CondaBuild(
        "linux-64",
        "crane-0.21.6-hfc2019e_0.conda",
        "9ea6c7b64f5599813539a0c28f8a1359efe8fc05ac32fdc30793e0d5927d6ae9",
        _CRANE,
    )
    if pins.this_platform() == "linux_amd64"
    else CondaVersion("osx-arm64", "crane", "0.21.6", _CRANE),
)


@cache
def crane():
    return asyncio.run(fetch(CRANE))


@contextmanager
def listening(argv, port, host=HOST, **options):
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        block_until(lambda: process.poll() is not None or _accepts(host, port))
        assert process.poll() is None, f"{argv} did not start"
        yield process
    finally:
        process.kill()
        process.wait()


def _accepts(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


def free_port():
    return choose_ports(["any"], {}, {})["any"]


@contextmanager
def open_registry(host=HOST):
    port = free_port()
    with listening([crane(), "registry", "serve", "--address", f"{host}:{port}"], port, host):
        yield Registry(f"{host}:{port}")


@contextmanager
def guarded_registry(folder, tls=False):
    """Docker's own, which wants LOGIN. With `tls`, its certificate is in `folder`."""
    if not shutil.which("docker-registry"):
        pytest.skip("docker-registry is not installed (it is a Debian package)")
    port = free_port()
    (folder / "users").write_bytes(b"ada:" + bcrypt.hashpw(LOGIN.password.encode(), bcrypt.gensalt(4)))
    pair = certs.self_signed("registry")
    (folder / "tls.crt").write_bytes(pair.cert_pem)
    (folder / "tls.key").write_bytes(pair.key_pem)
    secured = {"tls": {"certificate": str(folder / "tls.crt"), "key": str(folder / "tls.key")}} if tls else {}
    config = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": str(folder / "data")}},
        "auth": {"htpasswd": {"realm": "test", "path": str(folder / "users")}},
        "http": {"addr": f"{HOST}:{port}", **secured},
    }
    (folder / "config.yml").write_text(dump(config))
    with listening(["docker-registry", "serve", folder / "config.yml"], port):
        yield Registry(f"{HOST}:{port}", [LOGIN])


class Registry:
    def __init__(self, host, logins=()):
        self.host, self._logins = host, logins

    async def push(self, name, *objects, runtime=None, stream=None):
        """`name` is `repository:tag`. Returns the image."""
        with tempfile.TemporaryDirectory() as folder:
            stream = stream or "".join(f"---\n{dump(obj)}" for obj in objects).encode()
            layer = building.layer_with(xpkg.STREAM_FILE, stream, Path(folder, "base"))
            await self.push_image(name, (runtime or building.LocalImage.empty()).with_layer(layer, xpkg.BASE))
        return f"{self.host}/{name}"

    async def push_image(self, name, *images):
        image = parse_image(f"{self.host}/{name}")
        async with aclosing(Registries(RegistrySettings())) as registries:
            return await building.push(await registries.repository(image, self._logins), image.tag, images)

    async def digest(self, name):
        image = parse_image(f"{self.host}/{name}")
        async with aclosing(Registries(RegistrySettings())) as registries:
            return await (await registries.repository(image, self._logins)).digest(image.tag)


def runtime_of(program, folder, *arguments):
    """An image that holds one program of Go's, and the loader if it asks for one."""
    layer = building.layer_with(
        "program", Path(program).read_bytes(), folder / f"{Path(program).name}.gz", 0o755
    )
    config = {
        "architecture": PLATFORM.architecture,
        "os": "linux",
        "config": {"Entrypoint": ["/program"], "Cmd": arguments},
    }
    image = building.LocalImage(config).with_layer(layer)
    for loader in re.findall(rb"/lib\w*/ld-[\w.-]+", Path(program).read_bytes()[:4096]):
        path = Path(loader.decode())
        image = image.with_layer(building.layer_with(str(path), path.read_bytes(), folder / path.name, 0o755))
    return image


def meta(kind, name="test", *needs, **spec):
    """Each of `needs` is (kind in lower case, repository, versions)."""
    depends_on = [{kind: source, "version": version} for kind, source, version in needs]
    return k.make("meta.pkg.crossplane.io/v1", kind, name, spec={"dependsOn": depends_on, **spec})


def installing(kind, name, image, **spec):
    return k.make(API, kind, name, spec={"package": image, **spec})


def crd(group, kind="Thing", categories=("crossplane", "managed"), **version):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "names": {"kind": kind, "plural": f"{kind.lower()}s", "categories": list(categories)},
        "scope": "Cluster",
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema, **version}],
    }
    return k.make(
        "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{kind.lower()}s.{group}", spec=spec
    )


def pull_secret(name, host, login=LOGIN):
    config = json.dumps({"auths": {host: {"auth": login.basic}}}).encode()
    data = {".dockerconfigjson": base64.b64encode(config).decode()}
    return k.make("v1", "Secret", name, "crossplane-system", type="kubernetes.io/dockerconfigjson", data=data)


def image_config(name, prefix, **spec):
    return k.make(
        "pkg.crossplane.io/v1beta1", "ImageConfig", name, spec={"matchImages": [{"prefix": prefix}], **spec}
    )
