"""The AWS kinds: one file per service, one line per kind, written by `scripts/aws_catalog.py`.

Only the kinds that are asked for by name stay in memory.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from sailplane.errors import SailplaneError
from sailplane.terraform.catalog import Kind, Row

FOLDER = Path(__file__).with_name("data")
FAMILY_GROUP = "aws.upbound.io"


@cache
def services() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.jsonl")))


def kinds(service: str) -> Iterator[Kind]:
    return (msgspec.json.decode(line, type=Kind) for line in _lines(service))


@lru_cache(maxsize=512)
def find(group: str, kind: str) -> Kind | None:
    service, _, family = group.partition(".")
    if family != FAMILY_GROUP:
        return None
    start = b'{"kind":%b,' % msgspec.json.encode(kind)
    line = next((line for line in _lines(service) if line.startswith(start)), None)
    return msgspec.json.decode(line, type=Kind) if line else None


def row(service: str, kind: str) -> Row:
    found = find(f"{service}.{FAMILY_GROUP}", kind)
    if found is None:
        raise SailplaneError(f"the AWS service {service} has no kind {kind}")
    return found.row


def _lines(service: str) -> list[bytes]:
    return (FOLDER / f"{service}.jsonl").read_bytes().splitlines() if service in services() else []
