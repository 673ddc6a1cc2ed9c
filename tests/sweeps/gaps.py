"""The examples that do not get through their life, with the reason for each."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_name("gaps.toml").read_text())

EMULATOR = _LISTS["emulator"]
"""OpenTofu fails on these too, as `test_opentofu.py` checks."""
OURS = _LISTS["ours"]
