"""The files that `make dist` builds, and the wheels that the lock needs on each platform."""

import hashlib
import json
import os
import struct
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from packaging.specifiers import SpecifierSet

from sailplane.programs.platforms import OLDEST_GLIBC, OLDEST_MACOS
from tests.support.programs import program
from tests.support.sampling import choose, current_seed

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION, RELEASE = PROJECT["version"], ROOT / "dist/release"
PYTHONS = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(30)))
ELF_MACHINES = {"amd64": 62, "arm64": 183}

pytestmark = pytest.mark.packaging


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **{"cwd": ROOT} | options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("system", ["manylinux_{}_{}".format(*OLDEST_GLIBC), "apple-darwin"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_the_lock_needs_no_compiler(processor, system):
    compile_ = [
        Path(sys.executable).with_name("uv"),
        "pip",
        "compile",
        "requirements.txt",
        "--only-binary=:all:",
    ]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "{}.{}".format(*OLDEST_MACOS)}
    is_sampled = os.environ.get("SAILPLANE_SAMPLE", "1") != "1"
    for python in (
        [PYTHONS[choose(current_seed(), system + processor, len(PYTHONS))]] if is_sampled else PYTHONS
    ):
        target = (f"--python-platform={processor}-{system}", f"--python-version={python}")
        assert "kcl-lib==" in run(*compile_, "--no-deps", *target, env=environment)


@pytest.mark.skipif(sys.platform != "linux", reason="the image is built on Linux")
@pytest.mark.timeout(1200)
def test_the_release_has_one_version_and_its_checksums():
    run(sys.executable, "-m", "scripts.build_release")
    names = [f"sailplane-{VERSION}{end}" for end in ("-image.tar", "-py3-none-any.whl", ".tgz")]
    assert sorted(path.name for path in RELEASE.iterdir()) == ["SHA256SUMS", *names]
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=RELEASE) == "".join(
        f"{name}: OK\n" for name in names
    )
    image, wheel, chart = (RELEASE / name for name in names)

    assert "sailplane/workflows/demo/network/network.yaml" in zipfile.ZipFile(wheel).namelist()
    described = yaml.safe_load(run(program("helm"), "show", "chart", chart))
    assert described["version"] == described["appVersion"] == VERSION
    rendered = run(program("helm"), "template", chart, "--kube-version=1.34.0")
    assert {line.split()[1] for line in rendered.splitlines() if line.strip().startswith("image:")} == {
        f'"localhost/sailplane:{VERSION}"'
    }
    with tarfile.open(image) as archive:
        (entry,) = json.load(archive.extractfile("index.json"))["manifests"]
        assert entry["annotations"]["org.opencontainers.image.ref.name"] == VERSION
        images = json.load(blob(archive, entry))["manifests"]
        assert [each["platform"]["architecture"] for each in images] == list(ELF_MACHINES)
        for each in images:
            check_image(archive, json.load(blob(archive, each)), each["platform"]["architecture"])


def blob(archive, descriptor):
    name = f"blobs/{descriptor['digest'].replace(':', '/')}"
    assert archive.getmember(name).size == descriptor["size"]
    assert name.endswith(hashlib.file_digest(archive.extractfile(name), "sha256").hexdigest())
    return archive.extractfile(name)


def check_image(archive, manifest, processor):
    config = json.load(blob(archive, manifest["config"]))
    assert (config["os"], config["architecture"]) == ("linux", processor)
    assert config["config"]["Labels"]["org.opencontainers.image.version"] == VERSION
    names, machines = set(), {}
    for layer in manifest["layers"]:
        with tarfile.open(fileobj=blob(archive, layer), mode="r|gz") as files:
            for member in files:
                names.add(member.name)
                start = files.extractfile(member).read(20) if member.isfile() else b""
                if start.startswith(b"\x7fELF"):
                    machines[member.name] = struct.unpack_from("<H", start, 18)[0]
    assert f"opt/sailplane/lib/python3.11/site-packages/sailplane-{VERSION}.dist-info/METADATA" in names
    assert {"opt/sailplane/bin/python3.11", "lib64/libc.so.6"} <= machines.keys()
    assert any("kcl_lib" in name for name in machines)
    assert [name for name, machine in machines.items() if machine != ELF_MACHINES[processor]] == []
