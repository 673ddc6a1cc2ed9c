"""The names and references of imported objects, and what they cost in a large state."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.managed.contract import ExternalState, Reference
from sailplane.workflows.importing import state
from sailplane.workflows.importing.manifests import Found, manifests_of
from sailplane.workflows.importing.names import own_name
from sailplane.workflows.kind_search import find_kind
from tests.support.builtin_kinds import cached_kinds

__all__ = ["cached_kinds"]
NODE = GVK("example.org", "v1", "Node")
REFERENCES = [
    Reference((), field, f"{field}Ref", f"{field}Selector", many, NODE, "status.atProvider.id")
    for field, many in (("parent", False), ("peers", True))
]


def node(id_, name=None, **parameters):
    return Found(NODE, REFERENCES, name or id_, ExternalState(id_, {"id": id_}), parameters)


def parameters_of(*found):
    return [each["spec"]["forProvider"] for each in manifests_of(found, "", "default", print)]


def calls_for(found):
    """How many functions run, those in C and each step of a generator included."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        manifests_of(found, "", "default", print)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize(
    "make",
    [
        lambda n, size: node(f"n{n}", "this"),
        lambda n, size: node(f"n{n}", parent="n0"),
        lambda n, size: node(f"n{n}", parent=f"n{n - 1}"),
        lambda n, size: node(f"n{n}", parent=f"n{(n + 1) % size}"),
        lambda n, size: node(f"n{n}", peers=[f"n{n - 1}", f"n{n + 1}", f"n{n // 2}"]),
    ],
    ids=["one name", "a star", "a chain", "a ring", "a mesh"],
)
def test_four_times_the_resources_are_four_times_the_work(make):
    small, large = (calls_for([make(n, size) for n in range(size)]) for size in (100, 400))
    assert large < 4.2 * small


def test_a_ring_that_is_deeper_than_the_stack_keeps_one_id():
    size = sys.getrecursionlimit() + 100
    *linked, last = parameters_of(*(node(f"n{n}", parent=f"n{(n + 1) % size}") for n in range(size)))
    assert linked == [{"parentRef": {"name": f"n{n}"}} for n in range(1, size)]
    assert last == {"parent": "n0"}


def test_only_ids_that_lead_to_one_other_object_become_references():
    assert parameters_of(
        node("a", peers=["b", "c"]),
        node("b", parent="c", peers=["c", "a"]),
        node("c", parent="c", peers=["twin"]),
        node("twin", parent={"not": "an ID"}, peers=["a", "unknown"]),
        node("twin", parent="b"),
    ) == [
        {"peersRef": [{"name": "b"}, {"name": "c"}]},
        {"parentRef": {"name": "c"}, "peers": ["c", "a"]},
        {"parent": "c", "peers": ["twin"]},
        {"parent": {"not": "an ID"}, "peers": ["a", "unknown"]},
        {"parentRef": {"name": "b"}},
    ]


def test_namesakes_are_numbered_around_the_names_that_are_taken():
    found = [node(str(n), name) for n, name in enumerate(["Web", "web-2", "web", "web-3", "?"])]
    names = [each["metadata"]["name"] for each in manifests_of(found, "", "default", print)]
    assert names == ["web", "web-2", "web-3", "web-3-2", "node"]


@pytest.mark.parametrize(
    ("subject", "external_name", "at_provider", "name"),
    [
        ("Instance.rds", "db-BE6UI2KLPQP3OVDYD74ZEV6NUM", {"identifier": "shop", "dbName": "app"}, "shop"),
        ("Queue.sqs", "https://sqs.example.org/123456789012/orders", {"name": "orders"}, "orders"),
        ("SecurityGroup.ec2", "sg-0a1b", {"name": "web"}, "web"),
        ("Cluster.docdb", "given", {"clusterIdentifier": "other"}, "given"),
        (
            "Certificate.acm",
            "arn:aws:acm:eu-west-1:1:certificate/0a1b",
            {"domainName": "a.example"},
            "a.example",
        ),
        ("Workspace.amp", "ws-0a1b", {"alias": "metrics"}, "metrics"),
        (
            "AlertPolicy.monitoring",
            "projects/p/x/1",
            {"name": "projects/p/x/1", "displayName": "Disk"},
            "Disk",
        ),
        ("ClusterSnapshot.rds", "x", {"dbClusterIdentifier": "a", "dbClusterSnapshotIdentifier": "b"}, "b"),
        ("VPC.ec2", "vpc-0a1b", {"id": "vpc-0a1b"}, "vpc-0a1b"),
    ],
)
async def test_a_resource_is_named_as_people_know_it(subject, external_name, at_provider, name):
    kind = await find_kind(subject, print)
    assert own_name(kind.row, ExternalState(external_name, at_provider)) == name


async def read(path):
    return [each async for each in state.from_state(path, (), False, lambda _: "", print)]


async def test_a_pipe_is_read_no_further_than_the_limit(monkeypatch):
    monkeypatch.setattr(state, "LARGEST", 2**20)
    (source, sink), written = os.pipe(), []

    def write():
        with suppress(BrokenPipeError), os.fdopen(sink, "wb", buffering=0) as pipe:
            for _ in range(256):
                written.append(pipe.write(b" " * 2**16))

    (writer := threading.Thread(target=write)).start()
    try:
        with pytest.raises(SailplaneError, match="is larger than 1 MiB"):
            await read(Path(f"/dev/fd/{source}"))
    finally:
        os.close(source)
        writer.join()
    assert sum(written) < 2**21


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_state_that_windows_has_saved_is_read(tmp_path, encoding):
    text = '{"version": 4,\r\n"resources": [{"mode": "managed", "type": "other_thing", "name": "café"}]}\r\n'
    (path := tmp_path / "state.json").write_bytes(text.encode(encoding))
    skipped = []
    assert not [each async for each in state.from_state(path, (), False, lambda _: "", skipped.append)]
    assert skipped[0].startswith("other_thing.café: name its plugin")
