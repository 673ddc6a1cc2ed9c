"""A confined worker reads the time zones of the Python that it runs on, wherever they are."""

import subprocess
import sys

import pytest

from sailplane.sandbox import confinement

PROGRAM = """
import pathlib, sys, sysconfig
from sailplane.sandbox import confinement
sysconfig.get_config_vars()["TZPATH"] = f"/nowhere:{sys.argv[1]}/zones"
ruleset = confinement._ruleset([])
confinement._must("prctl", confinement._NO_NEW_PRIVILEGES, 1, 0, 0, 0)
confinement._must("syscall", confinement._LANDLOCK_RESTRICT, ruleset, 0)
for name in ("zones/UTC", "other"):
    try:
        print(pathlib.Path(sys.argv[1], name).read_text())
    except PermissionError:
        pass
"""


@pytest.mark.integration
@pytest.mark.skipif(not confinement._landlock_version(), reason="needs Landlock")
def test_the_zones_are_readable_and_their_neighbours_are_not(tmp_path):
    (tmp_path / "zones").mkdir()
    for name in ("zones/UTC", "other"):
        (tmp_path / name).write_text(name)
    assert (
        subprocess.check_output([sys.executable, "-I", "-c", PROGRAM, tmp_path], text=True) == "zones/UTC\n"
    )
