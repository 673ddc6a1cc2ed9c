import json
import shlex
from importlib import metadata

import pytest

from sailplane.builtin.table import emulators
from sailplane.errors import SailplaneError
from sailplane.local import extras, prerequisites
from sailplane.local.prerequisites import check_prerequisites
from sailplane.programs import platforms
from sailplane.programs.platforms import Machine

PYTHON, MOTO = "/my env/bin/python", "moto[server]<5.3,>=5.2"
METADATA = f"""\
Name: sailplane
Requires-Dist: rich>=13.9
Requires-Dist: uvloop; sys_platform != 'win32'
Requires-Dist: {MOTO}; extra == 'emulate'
Requires-Dist: other; extra == 'emulate-gcp'
"""
RECEIPT = '[tool]\nrequirements = [{ name = "sailplane", extras = ["emulate-gcp"] }]'
GIT = {"url": "https://example.org/sailplane.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
INTO_THE_ENVIRONMENT = ["uv", "pip", "install", "--python", PYTHON, MOTO]


def test_azures_emulator_is_refused_on_macos(monkeypatch):
    monkeypatch.setattr(platforms, "this_machine", lambda: Machine("darwin", "arm64", (15, 0)))
    check_prerequisites(["aws", "gcp"], emulators())
    with pytest.raises(SailplaneError, match="--emulate azure needs Linux"):
        check_prerequisites(["aws", "azure"], emulators())


def test_an_intel_mac_is_refused_unless_the_user_brings_the_servers(monkeypatch, tmp_path):
    monkeypatch.setattr(platforms, "this_machine", lambda: Machine("darwin", "amd64", (15, 0)))
    monkeypatch.setenv("SAILPLANE_PROGRAMS_DIR", str(tmp_path))
    for name in ("kube-apiserver", "kube-controller-manager"):
        with pytest.raises(SailplaneError, match="does not run on Intel Macs"):
            check_prerequisites([], {})
        (tmp_path / name).touch(0o755)
    check_prerequisites([], {})


def test_a_missing_extra_is_named_with_a_command(monkeypatch):
    monkeypatch.setattr(prerequisites.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(SailplaneError, match=r"`emulate-gcp`.*\n  .* install .*google-api-python-client"):
        check_prerequisites(["gcp"], emulators())


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"INSTALLER": "pip\n"}, [PYTHON, "-m", "pip", "install", MOTO]),
        ({"INSTALLER": "uv"}, INTO_THE_ENVIRONMENT),
        ({"INSTALLER": "uv", "pipx_metadata.json": "{}"}, ["pipx", "inject", "sailplane-next", MOTO]),
        (
            {"uv-receipt.toml": RECEIPT, "direct_url.json": GIT},
            ["uv", "tool", "install", f"sailplane[emulate,emulate-gcp] @ git+{GIT['url']}@abc"],
        ),
        (
            {"uv-receipt.toml": RECEIPT, "direct_url.json": {"url": "file:///", "dir_info": {}}},
            ["uv", "tool", "install", "sailplane[emulate,emulate-gcp] @ file:///"],
        ),
        *(
            ({"INSTALLER": "uv", "uv-receipt.toml": receipt, "direct_url.json": origin}, INTO_THE_ENVIRONMENT)
            for receipt, origin in [
                (RECEIPT, {"url": "file:///deleted/sailplane-1-py3-none-any.whl"}),
                (RECEIPT, {"url": "file:///", "dir_info": {"editable": True}}),
                (RECEIPT, {}),
                (RECEIPT.replace("}]", '}, { name = "notes-provider" }]'), GIT),
            ]
        ),
    ],
)
def test_the_command_fits_the_way_that_sailplane_was_installed(files, command, tmp_path):
    (prefix := tmp_path / "sailplane-next").mkdir()
    for name, content in {"METADATA": METADATA, **files}.items():
        (prefix / name).write_text(content if isinstance(content, str) else json.dumps(content))
    ours = metadata.PathDistribution(prefix)
    installed = extras.installation_of(ours, prefix, PYTHON)
    needed = extras.requirements_of("emulate", ours)
    assert shlex.split(extras.command_to_add("emulate", needed, installed)) == command
