"""The released code, and a control plane that can change from it to the working tree."""

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from sailplane.builtin.providers.aws.programs import AWS_EMULATOR
from tests.support.plane import Plane
from tests.support.registry import free_port, listening

RELEASE = "7b4d804ba314aa11b207cf641839e4693aa0f91d"
_CHECKOUT = Path(__file__).resolve().parents[2]
WORKING_TREE = _CHECKOUT / "src"


def released_source(folder):
    """The release's `src`, exported into `folder`. Skips the test where git lacks the commit."""
    need = f"this test takes the release, commit {RELEASE[:7]}, from git's history"
    if not shutil.which("git"):
        pytest.skip(f"{need}, and git is not installed")
    export = ["git", "-C", _CHECKOUT, "archive", "--format=zip", RELEASE, "src"]
    if (archive := subprocess.run(export, capture_output=True)).returncode:
        pytest.skip(
            f"{need}, but in {_CHECKOUT} git says: {archive.stderr.decode().strip()}. "
            "Use a full clone, or run `git fetch --unshallow` in a shallow one."
        )
    with zipfile.ZipFile(io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    return folder / "src"


def add_released_dependency(source, name):
    """Install the version of a package that the release pinned into its `source`, where it hides today's."""
    pins = subprocess.check_output(["git", "-C", _CHECKOUT, "show", f"{RELEASE}:requirements.txt"], text=True)
    pin = re.search(rf"^{name}==\S+", pins, re.MULTILINE)[0]
    uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", sys.executable]
    subprocess.run([*uv, "--quiet", "--no-deps", "--target", source, pin], check=True)


class UpgradablePlane(Plane):
    """Its emulator is not one of its components, because `down` would stop that and empty the cloud."""

    source = WORKING_TREE

    def __init__(self, path, emulator_port):
        super().__init__(path)
        self.emulator_port = emulator_port

    @property
    def environment(self):
        ours = {"PYTHONPATH": str(self.source), "SAILPLANE_AWS_EMULATOR": self.emulator_url}
        return super().environment | AWS_EMULATOR.variables(self.emulator_url) | ours

    def up_from(self, source):
        """Start or resume it with the code in `source`, and with default settings."""
        self.source = source
        self.sailplane("up", "--detach")
        # The working tree is installed in this interpreter, and would stand in for the release unnoticed.
        for process in (controller := self.process("controller"), controller.parent()):
            assert _source_of(process) == source.resolve()


def _source_of(process):
    """Where the interpreter finds Sailplane, given this process's options, environment and folder."""
    argv = process.cmdline()
    probe = [*argv[: argv.index("-m")], "-c", "import sailplane; print(sailplane.__file__)"]
    found = subprocess.check_output(probe, env=process.environ(), cwd=process.cwd(), text=True)
    return Path(found.strip()).resolve().parents[1]


@contextmanager
def upgradable_plane(path):
    port = free_port()
    emulator = [sys.executable, "-m", "sailplane.local.emulator.aws", str(port)]
    with listening(emulator, port, env=AWS_EMULATOR.isolate(os.environ)):
        plane = UpgradablePlane(path, port)
        try:
            yield plane
        finally:
            plane.down()
            shutil.rmtree(plane.dir / "etcd", ignore_errors=True)
