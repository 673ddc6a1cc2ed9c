"""Which clouds a control plane emulates, reaches or refuses."""

import json
import os

import pytest
import typer

from sailplane.builtin.table import FAMILIES, catalog_provider, emulators
from sailplane.cli import clouds as flags
from sailplane.errors import SailplaneError
from sailplane.local import prepare
from sailplane.local.components import components, controller_environment
from sailplane.local.launch import Options
from sailplane.local.state import Folder
from sailplane.managed.provider import CloudSettings, ProviderSettings
from sailplane.workflows.embedded.logs import local_logs

URL = "http://127.0.0.1:1"
INHERITED = {
    "AWS_SECRET_ACCESS_KEY": "real",
    "GOOGLE_APPLICATION_CREDENTIALS": "real",
    "ARM_CLIENT_SECRET": "real",
    "HTTPS_PROXY": "real",
}


@pytest.fixture
def fetched(monkeypatch):
    names = []

    async def fetch(pin):
        names.append(pin.name)
        return os.devnull

    monkeypatch.setattr(prepare, "fetch", fetch)
    monkeypatch.setattr(prepare.pki, "issue_credentials", lambda _: None)
    return names


@pytest.fixture
def start(tmp_path, fetched):
    folder = Folder(tmp_path)
    folder.bin.mkdir()

    async def start(emulate="", real=""):
        options = Options(emulate=tuple(emulate.split()), profiles=dict.fromkeys(real.split(), "mine"))
        return await prepare.prepare(folder, options, emulators() if emulate else {}, print)

    return start


def test_the_flag_repeats_and_takes_lists():
    assert flags.parse_emulated(["azure", "gcp, aws", "gcp"]) == ("aws", "gcp", "azure")
    with pytest.raises(typer.BadParameter, match="'azuread' is not one of 'aws', 'gcp', 'azure'"):
        flags.parse_emulated(["aws,azuread"])


def test_the_flags_agree_with_the_table():
    assert tuple(emulators()) == flags.CLOUDS
    pinned = {row.name: catalog_provider(row.name).family.plugin.version for row in FAMILIES if row.cloud}
    assert {name: each.plugin_version for name, each in flags.FAMILIES.items()} == pinned


async def test_a_folder_of_the_first_release_keeps_its_port_and_takes_another_cloud(start, tmp_path):
    (tmp_path / "state.json").write_text('{"emulate": "aws", "ports": {"emulator": 14321}, "format": 1}')
    launch = await start("aws gcp")
    assert launch.emulator_urls["aws"] == "http://127.0.0.1:14321"
    *_, aws, gcp, controller = components(launch)
    assert (aws.name, gcp.name) == ("emulator", "emulator-gcp")
    assert f"--gcp-emulator={launch.url('emulator-gcp')}" in controller.argv
    assert json.loads((tmp_path / "state.json").read_text())["format"] == 1


@pytest.mark.parametrize(
    ("earlier", "now", "said"),
    [
        ([("aws", "")], ("", ""), "real cloud; add --emulate aws,"),
        ([("aws", ""), ("aws gcp", "")], ("aws", "gcp"), "real cloud; add --emulate gcp,"),
        ([("", "")], ("aws", ""), "lose track"),
        ([("aws", "gcp"), ("aws", "")], ("aws gcp", ""), "lose track .*; omit --emulate gcp,"),
    ],
)
async def test_a_cloud_never_changes_between_emulated_and_real(start, earlier, now, said):
    for each in earlier:
        await start(*each)
    with pytest.raises(SailplaneError, match=said):
        await start(*now)


@pytest.mark.parametrize(
    ("emulate", "real", "kept"),
    [
        ("aws", "", set()),
        ("gcp", "", set()),
        ("aws", "gcp", {"GOOGLE_APPLICATION_CREDENTIALS", "HTTPS_PROXY"}),
        ("", "", set(INHERITED)),
    ],
)
async def test_the_controller_has_credentials_only_for_a_real_cloud(start, emulate, real, kept):
    environment = controller_environment(await start(emulate, real), INHERITED)
    assert {name for name, value in environment.items() if value == "real"} == kept


@pytest.mark.parametrize(("emulate", "plugins"), [("", []), ("aws", ["aws"]), ("gcp", ["google"])])
async def test_only_the_plugins_of_emulated_clouds_are_downloaded(start, fetched, emulate, plugins):
    await start(emulate)
    assert [name.rpartition("-")[2] for name in fetched if name.startswith("terraform")] == plugins


@pytest.mark.parametrize(
    ("family", "clouds", "cure"),
    [
        ("gcp", {}, ""),
        ("gcp", {"aws": CloudSettings(URL)}, "--emulate gcp"),
        ("aws", {"gcp": CloudSettings(URL)}, "--aws-profile"),
        ("gcp", {"aws": CloudSettings(URL), "gcp": CloudSettings(profile="default")}, ""),
        ("azuread", {"aws": CloudSettings(URL)}, "--emulate azure "),
        ("azuread", {"azure": CloudSettings(URL)}, ""),
        ("gitlab", {"aws": CloudSettings(URL)}, ""),
    ],
)
async def test_beside_an_emulator_another_cloud_is_refused(family, clouds, cure):
    provider = catalog_provider(family, ProviderSettings(clouds=clouds))
    assert bool(provider.refusal) == bool(cure)
    if cure:
        assert cure in await provider.prepare() and provider.feed is None
        with pytest.raises(SailplaneError, match=cure):
            await provider.connect(None, {}, None).__aenter__()


@pytest.mark.parametrize(
    ("logs", "asked", "read"),
    [
        (["emulator", "emulator-gcp"], "emulator", "emulator"),
        (["emulator", "emulator-gcp"], "emulator-aws", "emulator"),
        (["emulator-gcp"], "emulator", "emulator-gcp"),
    ],
)
def test_the_names_of_the_emulators_logs(tmp_path, logs, asked, read):
    folder = Folder(tmp_path)
    folder.logs.mkdir()
    for name in logs:
        folder.log(name).write_text(f"{name}\n")
    assert list(local_logs(folder, asked, None, False)) == [f"{read}\n"]
