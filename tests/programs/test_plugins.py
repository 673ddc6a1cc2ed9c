"""Plugins from a registry and from a mirror, both on this machine."""

import hashlib
import io
import zipfile

import pysequoia
import pytest

from sailplane.builtin.table import catalog_provider
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import PluginAddress, parse_package
from sailplane.managed.provider import ProviderSettings
from sailplane.programs import pins
from sailplane.programs.plugins import PluginFinder
from tests.support.serving import serving

TARGET = pins.this_platform()
FILE = f"terraform-provider-thing_1.2.3_{TARGET}.zip"
PROGRAM = b"#!/bin/sh\necho 'panic: no luck' >&2; exit 2\n"


def zipped(content):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("terraform-provider-thing_v1.2.3", content)
    return archive.getvalue()


def signed(key, listing):
    return pysequoia.sign(key.signer(), listing, mode=pysequoia.SignatureMode.DETACHED, armor=False)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def files():
    key, archive = pysequoia.Tsk.generate("Publisher"), zipped(PROGRAM)
    listing = f"{hashlib.sha256(archive).hexdigest()}  {FILE}\n".encode()
    system, arch = TARGET.split("_")
    build = {
        "filename": FILE,
        "download_url": "/files/zip?signed=1",
        "shasums_url": "/files/sums",
        "shasums_signature_url": "/files/sig",
        "signing_keys": {"gpg_public_keys": [{"ascii_armor": str(key.extract_certificate())}]},
    }
    versions = [
        {"version": "1.2.3", "platforms": [{"os": system, "arch": arch}]},
        {"version": "1.10.0", "platforms": [{"os": "plan9", "arch": "386"}]},
    ]
    served = {
        ".well-known/terraform.json": {"providers.v1": "/v1/providers/"},
        "v1/providers/acme/thing/versions": {"versions": versions},
        f"v1/providers/acme/thing/1.2.3/download/{system}/{arch}": build,
        "files/zip": archive,
        "files/sums": listing,
        "files/sig": signed(key, listing),
    }
    with serving(
        lambda call: (200, served[path]) if (path := "/".join(call.path)) in served else (404, None)
    ) as url:
        yield served, url.removeprefix("http://"), build


async def test_a_signed_plugin_is_fetched_once(files):
    served, host, _ = files
    address = PluginAddress("", "acme", "thing", "1.2.3")
    path = await PluginFinder(host).fetch(address)
    served.clear()
    assert path.read_bytes() == PROGRAM and await PluginFinder(host).fetch(address) == path


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("name", "has no plugin acme/other"),
        ("version", "has no version 9.9.9 of it, but has 1.10.0, 1.2.3"),
        ("platform", f"no build for {TARGET}, only for plan9_386"),
        ("archive", "its SHA-256 is"),
        ("listing", "not signed by the publisher's key"),
        ("signer", "not signed by the publisher's key"),
        ("unsigned", "has no signature for it"),
        pytest.param("crash", r"exited with status 2 \(panic: no luck\)", marks=pytest.mark.integration),
    ],
)
async def test_each_fault_names_its_cause(files, fault, cause):
    served, host, build = files
    if fault == "archive":
        served["files/zip"] = zipped(b"other")
    if fault == "listing":
        served["files/sums"] += b"\n"
    if fault == "signer":
        served["files/sig"] = signed(pysequoia.Tsk.generate("Stranger"), served["files/sums"])
    if fault == "unsigned":
        build["signing_keys"] = {}
    end = {"name": "other:1.2.3", "version": "thing:9.9.9", "platform": "thing:1.10.0"}.get(
        fault, "thing:1.2.3"
    )
    with pytest.raises(SailplaneError, match=cause):
        await catalog_provider(f"terraform://{host}/acme/{end}", ProviderSettings()).prepare()


@pytest.mark.parametrize("name", [FILE, f"1.2.3/{TARGET}/terraform-provider-thing_v1.2.3"])
async def test_a_mirror_comes_first(tmp_path, name):
    file = tmp_path / "registry.example.org/acme/thing" / name
    file.parent.mkdir(parents=True)
    file.write_bytes(zipped(PROGRAM) if name == FILE else PROGRAM)
    found = await PluginFinder("127.0.0.1:1", tmp_path).fetch(PluginAddress("", "acme", "thing", "1.2.3"))
    assert found.read_bytes() == PROGRAM


@pytest.mark.parametrize(
    "address", ["terraform://a/b:1.0.0", "terraform://host:8443/a/b:1.0.0-rc.1", "python://notes"]
)
def test_an_address_reads_back(address):
    assert str(parse_package(address)) == address


@pytest.mark.parametrize("end", ["b:1.0.0", "a/b", "a/b:1", "../a/b:1.0.0", "a/*:1.0.0", "u:p@h/a/b:1.0.0"])
def test_a_bad_address_is_refused(end):
    with pytest.raises(SailplaneError, match="with an exact version"):
        parse_package(f"terraform://{end}")
