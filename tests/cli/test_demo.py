import filecmp
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from sailplane.programs import platforms

EXAMPLE = Path(__file__).parents[2] / "examples/network"


def demo(*arguments):
    return CliRunner().invoke(app, ["demo", *map(str, arguments)], catch_exceptions=False)


def test_its_files_are_the_example_and_overwrite_nothing(tmp_path):
    folder = tmp_path / "my network"
    assert f"sailplane apply -f '{folder}/network.yaml' --wait" in demo("--copy-to", folder).output
    names = [path.relative_to(EXAMPLE) for path in EXAMPLE.rglob("*.yaml")]
    assert filecmp.cmpfiles(EXAMPLE, folder, names)[0] == names != []

    (folder / "network.yaml").write_text("mine")
    with pytest.raises(SailplaneError, match="exists already"):
        demo("--copy-to", folder)
    assert (folder / "network.yaml").read_text() == "mine"


def test_it_starts_no_process_on_a_machine_without_servers(monkeypatch):
    monkeypatch.setattr(platforms, "this_machine", lambda: platforms.Machine("darwin", "amd64", (15, 0)))
    monkeypatch.delenv("SAILPLANE_PROGRAMS_DIR", raising=False)
    with pytest.raises(SailplaneError, match="Intel Macs"):
        demo()
