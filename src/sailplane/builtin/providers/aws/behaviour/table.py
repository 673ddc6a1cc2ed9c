"""The rows of facts. Each file in `rows/` has one topic, and the rows are model-labelled from AWS's documents."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sailplane.terraform.catalog.behaviour import Behaviour

FOLDER = Path(__file__).with_name("rows")
_BRIDGE_TOPICS = ("shared", "guards", "replacements", "slow_reads")

T = TypeVar("T")


def load(row_type: type[T], *topics: str) -> dict[str, T]:
    """By Terraform type, one row with the keys that each of the topics gives it."""
    merged: dict[str, dict[str, Any]] = {}
    for topic in topics:
        for name, row in tomllib.loads((FOLDER / f"{topic}.toml").read_text(encoding="utf-8")).items():
            merged.setdefault(name, {}).update(row)
    return {name: msgspec.convert(row, row_type) for name, row in merged.items()}


@cache
def behaviours() -> dict[str, Behaviour]:
    """The facts that the bridge and the driver act on."""
    return load(Behaviour, *_BRIDGE_TOPICS)
