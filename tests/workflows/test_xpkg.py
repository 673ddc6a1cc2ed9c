import gzip
import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump
from sailplane.oci import building
from tests.packages.lab import Lab
from tests.support.registry import LOGIN, crane, crd, guarded_registry, meta


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path / "docker"))
    monkeypatch.chdir(tmp_path)


def xpkg(*arguments, given=None):
    done = CliRunner().invoke(app, ["xpkg", *map(str, arguments)], input=given, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout.strip()


def source(folder, **files):
    for name, obj in files.items():
        (path := folder / f"{name.replace('_', '/')}.yaml").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dump(obj))
    return folder


def test_a_build_is_reproducible_and_crane_accepts_it(tmp_path, registry, unique, server_image):
    files = {
        "crossplane": meta("Provider"),
        "crds_a": crd("a.example"),
        "examples_a": {"apiVersion": "a/v1", "kind": "A"},
    }
    building.write_archive(server_image, tmp_path / "runtime.tar")
    built = []
    for name in ("one", "two"):
        root = source(tmp_path / name, **files, skipped_x={"not": "an object"})
        os.utime(root / "crossplane.yaml", (len(built), len(built)))
        built.append(
            xpkg("build", "-f", root, "--ignore=none,skipped", "--embed-runtime-image-tarball=runtime.tar")
        )
    assert (tmp_path / built[0]).read_bytes() == (tmp_path / built[1]).read_bytes()
    pushed = xpkg("push", "-f", built[0], image := f"{registry.host}/{unique}:v1")
    for where in (f"--tarball={built[0]}", f"--remote={image}"):
        subprocess.run([crane(), "validate", where], check=True, capture_output=True)
    manifest = json.loads(subprocess.check_output([crane(), "manifest", pushed]))
    assert [each.get("annotations", {}).get("io.crossplane.xpkg") for each in manifest["layers"]] == [
        *[None] * len(server_image.layers),
        "base",
        "upbound",
    ]
    xpkg("extract", "--from-xpkg", built[0], "-o", "file.txt")
    assert b"things.a.example" in gzip.decompress((tmp_path / "file.gz").read_bytes())


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a": crd("a.example")}, "has no crossplane.yaml"),
        (
            {"crossplane": meta("Configuration"), "a": crd("a.example")},
            r"a.yaml:1: a Configuration may not hold.*--ignore",
        ),
        (
            {"crossplane": meta("Provider"), "a": crd("a.example"), "b": crd("a.example")},
            "a.yaml:1 describes the same",
        ),
        (
            {"crossplane": meta("Provider", "a", ("provider", "A B", "v1"))},
            r"crossplane.yaml:1: spec.dependsOn\[0\]",
        ),
    ],
)
def test_a_mistake_in_the_source_is_located(tmp_path, files, said):
    with pytest.raises(SailplaneError, match=said):
        xpkg("build", "-f", source(tmp_path / "source", **files))


@pytest.mark.integration
def test_login_push_logout(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    xpkg("build", "-f", source(tmp_path / "source", crossplane=meta("Configuration")), "-o", "a.xpkg")
    trust = f"--ca-bundle-path={tmp_path / 'tls.crt'}"
    with guarded_registry(tmp_path, tls=True) as registry:
        with pytest.raises(SailplaneError, match="refused the login"):
            xpkg("login", registry.host, "-u", "ada", "-p", "wrong", trust)
        xpkg("login", registry.host, "-u", "ada", "-p", "-", trust, given=LOGIN.password)
        assert (tmp_path / "docker/config.json").stat().st_mode & 0o077 == 0
        xpkg("push", f"{registry.host}/a:v1", "--insecure-skip-tls-verify")
        assert b"Configuration" in gzip.decompress(
            (tmp_path / xpkg("extract", f"{registry.host}/a:v1", trust)).read_bytes()
        )
        xpkg("logout", registry.host)
        with pytest.raises(SailplaneError, match="wants a login"):
            xpkg("push", f"{registry.host}/a:v2", trust)


@pytest.mark.integration
def test_init_copies_a_template(tmp_path):
    template = source(tmp_path / "template", crossplane=meta("Configuration"))
    (template / "init.sh").write_text('#!/bin/sh\necho "$1" > name\n')
    (template / "init.sh").chmod(0o755)
    for step in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m a"):
        subprocess.run(["git", *step.split()], cwd=template, check=True, capture_output=True)
    xpkg("init", "mine", template, "-d", "plain")
    assert sorted(each.name for each in (tmp_path / "plain").iterdir()) == ["crossplane.yaml", "init.sh"]
    subprocess.run(
        [sys.executable, "-m", "sailplane", "xpkg", "init", "mine", template, "-d", "run", "-r"], check=True
    )
    assert (tmp_path / "run/name").read_text() == "mine\n"
    with pytest.raises(SailplaneError, match="is not empty"):
        xpkg("init", "mine", template, "-d", "run")


async def test_install_and_update(plane, kube, registry, unique):
    lab = Lab(kube, registry, unique)
    one, two = await lab.configuration("app:v1"), await lab.configuration("app:v2")
    assert (
        f"configuration/{lab.name('app')} created"
        in plane.sailplane("xpkg", "install", "configuration", one, "-w", "2m").stdout
    )
    assert "xpkg update" in plane.sailplane("xpkg", "install", "configuration", two, check=False).stderr
    plane.sailplane("xpkg", "update", "configuration", two)
    assert (await lab.healthy(lab.package("app")))["status"]["currentIdentifier"] == two
