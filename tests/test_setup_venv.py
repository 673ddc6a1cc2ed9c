"""scripts/setup-venv.sh refuses before it makes or downloads anything."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SCRIPT, PLATFORMS = "scripts/setup-venv.sh", "src/sailplane/programs/platforms.py"


def test_it_takes_the_pythons_that_the_package_does():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    oldest, beyond = (each.lstrip("<>=").replace(".", ", ") for each in wanted.split(","))
    script = (ROOT / SCRIPT).read_text()
    assert f"versions='{wanted}'" in script and f"({oldest}) <= sys.version_info < ({beyond})" in script


@pytest.mark.integration
@pytest.mark.parametrize(
    ("pretence", "arguments", "words"),
    [
        ("sys.version_info = (3, 15, 0)", [], "needs CPython 3.11 to 3.14"),
        ("platform.system = lambda: 'Windows'", [], "WSL 2"),
        (
            "platform.system = lambda: 'Darwin'; platform.machine = lambda: 'x86_64'; "
            "platform.mac_ver = lambda: ('15.1',)",
            ["--check-control-plane"],
            "Intel Macs",
        ),
    ],
)
def test_a_machine_that_cannot_work_is_told_at_once(pretence, arguments, words, tmp_path):
    for name in (SCRIPT, PLATFORMS):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
    (tmp_path / "python3").write_text(
        f"#!{sys.executable}\nimport platform, sys\n{pretence}\n"
        "exec(sys.argv[2] if sys.argv[1] == '-c' else open(sys.argv[2]).read())\n"
    )
    (tmp_path / "python3").chmod(0o755)
    done = subprocess.run(
        [tmp_path / SCRIPT, *arguments], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert done.returncode == 1 and words in done.stderr
    assert not (tmp_path / ".venv").exists()
