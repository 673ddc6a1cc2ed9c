"""Sailplane as users install it: outside the checkout, without root, and with freshly resolved dependencies."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from sailplane.programs.folders import cache_folder
from tests.support.sampling import choose, current_seed

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")
WAYS = [(tool, source) for tool in ("uv", "pipx") for source in ("wheel", "git")]

pytestmark = pytest.mark.packaging


def ways():
    """Each way takes a minute or two. Under SAILPLANE_SAMPLE, two of them cover both tools and both sources."""
    if os.environ.get("SAILPLANE_SAMPLE", "1") == "1":
        return WAYS
    return [WAYS[::3], WAYS[1:3]][choose(current_seed(), "packaging", 2)]


@pytest.mark.parametrize(("tool", "source"), ways())
def test_an_installed_copy_says_how_to_add_the_emulator_and_then_runs_the_demo(tool, source):
    with tempfile.TemporaryDirectory(prefix="sailplane-") as name:
        home = Path(name)
        environment = os.environ | {
            **dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), str(home / "bin")),
            "UV_TOOL_DIR": str(home / "tools"),
            "UV_PYTHON": sys.executable,
            "PIPX_HOME": str(home / "pipx"),
            "PIPX_MAN_DIR": str(home / "man"),
            "SAILPLANE_CACHE_DIR": str(cache_folder()),
            "PATH": os.pathsep.join([str(home / "bin"), os.environ["PATH"]]),
        }
        environment.pop("PYTHONPATH", None)

        def run(*argv, status=0):
            done = subprocess.run(argv, cwd=home, env=environment, capture_output=True, text=True)
            assert done.returncode == status, done.stdout + done.stderr
            return done.stdout + done.stderr

        (home / "bin").mkdir()
        shutil.copy(UV, home / "bin")
        package = f"git+{ROOT.as_uri()}"
        if source == "wheel":
            run("uv", "build", "--out-dir", home, ROOT)  # This builds the wheel from the source archive.
            package = next(home.glob("*.whl"))
        if tool == "pipx":
            run("uv", "tool", "install", "pipx")
        run(*(["uv", "tool"] if tool == "uv" else ["pipx"]), "install", package)

        cure = run("sailplane", "demo", status=1).splitlines()[-1].strip()
        assert cure.startswith("uv tool install" if tool == "uv" else "pipx inject")
        run("sh", "-c", cure)
        assert "nothing of it is left in AWS" in run("sailplane", "demo")
