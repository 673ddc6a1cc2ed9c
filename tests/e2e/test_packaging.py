"""Sailplane as users install it: outside the checkout, with freshly resolved dependencies."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")

pytestmark = pytest.mark.packaging


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_example(source, own_plane, tmp_path):
    def run(*argv, env=None):
        done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    url = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        url = next(tmp_path.glob("*.whl")).as_uri()
    run(UV, "venv", "--python", sys.executable, "venv")
    run(UV, "pip", "install", "--python", "venv", f"sailplane[emulate] @ {url}")
    shutil.copytree(ROOT / "examples/network", tmp_path / "network")

    sailplane = tmp_path / "venv/bin/sailplane"
    run(sailplane, "up", "--emulate", "aws", "--detach", "-f", "network", env=own_plane.environment)
    ours = [{"Name": "tag:network", "Values": ["shop"]}]
    assert own_plane.aws("ec2", "eu-west-1").describe_vpcs(Filters=ours)["Vpcs"]
