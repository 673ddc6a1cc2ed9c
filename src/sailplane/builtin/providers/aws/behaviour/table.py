"""Loads the files in `rows/`. Each has one topic, and its rows are model-labelled from AWS's documents."""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sailplane.terraform.catalog.behaviour import Behaviour

FOLDER = Path(__file__).with_name("rows")

T = TypeVar("T")


def loader(row_type: type[T], *topics: str) -> Callable[[], dict[str, T]]:
    """A function that returns one row for each Terraform type, with the keys from all the topics' files."""

    @cache
    def load() -> dict[str, T]:
        merged: dict[str, dict[str, Any]] = {}
        for topic in topics:
            for name, row in tomllib.loads((FOLDER / f"{topic}.toml").read_text(encoding="utf-8")).items():
                merged.setdefault(name, {}).update(row)
        return {name: msgspec.convert(row, row_type) for name, row in merged.items()}

    return load


behaviours = loader(Behaviour, "shared", "guards", "replacements", "slow_reads")
