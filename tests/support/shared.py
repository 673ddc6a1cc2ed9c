"""Upstream's material, which tests read in place and which is never committed."""

import os
from pathlib import Path

import pytest

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared"


def shared_path(relative: str) -> Path:
    """A path in $SAILPLANE_SHARED, or in `shared` beside the checkout. Skips the test where it is absent."""
    path = Path(os.environ.get("SAILPLANE_SHARED") or _BESIDE_CHECKOUT) / relative
    if not path.exists():
        pytest.skip(f"{path} is absent; SAILPLANE_SHARED names the folder", allow_module_level=True)
    return path


def peer_program(name: str) -> Path:
    """A program to compare with, in $SAILPLANE_PEER_BIN. Skips the test where it is absent."""
    folder = os.environ.get("SAILPLANE_PEER_BIN")
    if not (folder and Path(folder, name).exists()):
        pytest.skip(f"the folder that SAILPLANE_PEER_BIN names has no {name}")
    return Path(folder, name)
