"""The AWS kinds: one file per service, written by `scripts/aws_catalog.py`.

A kind has two lines: the cluster-scoped one, then what differs in the namespaced one. Only the kinds that are
asked for by name stay in memory.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from sailplane.builtin.providers.aws.behaviour.table import behaviours
from sailplane.errors import SailplaneError
from sailplane.terraform.catalog.rows import Kind, Row

FOLDER = Path(__file__).with_name("data")
FAMILY_GROUP = "aws.upbound.io"
NAMESPACED_GROUP = "aws.m.upbound.io"


@cache
def services() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in FOLDER.glob("*.jsonl")))


def kinds(service: str) -> Iterator[Kind]:
    for pair in _pairs(service):
        yield from (_decode(pair, namespaced) for namespaced in (False, True))


@lru_cache(maxsize=1024)
def find(group: str, kind: str) -> Kind | None:
    service, _, family = group.partition(".")
    if family not in (FAMILY_GROUP, NAMESPACED_GROUP):
        return None
    mark = b'"kind":%b' % msgspec.json.encode(kind)
    found = (_decode(pair, family == NAMESPACED_GROUP) for pair in _pairs(service) if mark in pair[1])
    return next((each for each in found if each.kind == kind), None)


@lru_cache(maxsize=1024)
def kind_for(terraform_type: str, namespaced: bool) -> Kind | None:
    mark = b'"terraform_type":%b' % msgspec.json.encode(terraform_type)
    found = (pair for service in services() for pair in _pairs(service) if mark in pair[0])
    return next((_decode(pair, namespaced) for pair in found), None)


def twin_group(group: str) -> str:
    """The same service in the other scope."""
    service, _, family = group.partition(".")
    return f"{service}.{FAMILY_GROUP if family == NAMESPACED_GROUP else NAMESPACED_GROUP}"


def row(service: str, kind: str) -> Row:
    found = find(f"{service}.{FAMILY_GROUP}", kind)
    if found is None:
        raise SailplaneError(f"the AWS service {service} has no kind {kind}")
    return found.row


def _pairs(service: str) -> list[tuple[bytes, bytes]]:
    lines = (FOLDER / f"{service}.jsonl").read_bytes().splitlines() if service in services() else []
    return list(zip(lines[::2], lines[1::2], strict=True))


def _decode(pair: tuple[bytes, bytes], namespaced: bool) -> Kind:
    kind = _as_stored(pair, namespaced)
    if behaviour := behaviours().get(kind.row.terraform_type):
        return replace(kind, row=replace(kind.row, behaviour=behaviour))
    return kind


def _as_stored(pair: tuple[bytes, bytes], namespaced: bool) -> Kind:
    if not namespaced:
        return msgspec.json.decode(pair[0], type=Kind)
    cluster, own = (msgspec.json.decode(line, type=dict[str, msgspec.Raw]) for line in pair)
    return msgspec.json.decode(msgspec.json.encode(cluster | own), type=Kind)
