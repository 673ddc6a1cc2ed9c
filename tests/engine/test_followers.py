"""The record of which kinds follow which objects."""

import asyncio

import pytest

from sailplane.api.errors import AlreadyExists, Forbidden, NotFound
from sailplane.api.followers import covered, may_follow
from sailplane.api.objects import GVK, SECRET, Key
from sailplane.engine import followers
from sailplane.engine.followers import MOST_NAMES, KindRecord, Record, following, note_read

APP, DISK = GVK("example.org", "v1", "App"), GVK("example.org", "v1", "Disk")
A, B = Key("", "a"), Key("", "b")


class Server:
    """In place of the client, with one ConfigMap."""

    def __init__(self):
        self.data, self.writes, self.refuses = None, 0, False

    async def get(self, *_):
        if self.data is None:
            raise NotFound("gone")
        return {"data": dict(self.data)}

    async def patch(self, _gvk, _name, _namespace, changes, _manager):
        await self.get()
        return self._write(changes)

    async def create(self, obj, _manager):
        if self.data is not None:
            raise AlreadyExists("there")
        return self._write(obj)

    def _write(self, changes):
        if self.refuses:
            raise Forbidden("no")
        self.data, self.writes = (self.data or {}) | changes["data"], self.writes + 1
        return {"data": dict(self.data)}

    def says(self, kind, name):
        return may_follow(set(self.data or ()), APP, kind, name)


@pytest.fixture
def server():
    return Server()


def made(uid, owner=None, labels=None):
    owners = [{"uid": owner, "controller": True}] if owner else []
    return {"metadata": {"uid": uid, "ownerReferences": owners, "labels": labels or {}}}


async def reconcile(kind, key, *reads, keys=(A,), obj=None):
    with kind.reconciling(obj or made("own")), following():
        for read in reads:
            await note_read(*read)
    await kind.passed(key, keys)


async def test_a_kind_may_follow_anything_until_all_of_its_objects_have_had_their_turn(server):
    kind = KindRecord(Record(server, "home"), APP)
    await reconcile(kind, A, (SECRET, "a"), keys=(A, B))
    assert server.says(DISK, "any")
    await reconcile(kind, B, (SECRET, "b"), keys=(A, B))
    assert [server.says(SECRET, name) for name in "abc"] == [True, True, False]
    assert not server.says(DISK, "a")
    assert server.writes == 1


async def test_a_new_read_is_stored_before_it_is_used_also_after_a_restart(server):
    await reconcile(KindRecord(Record(server, "home"), APP), A)
    with KindRecord(Record(server, "home"), APP).reconciling(made("own")), following():
        await note_read(DISK, "d")
        assert server.says(DISK, "d")


async def test_many_names_and_a_selector_each_become_the_whole_kind_and_then_cost_no_write(server):
    kind = KindRecord(Record(server, "home"), APP)
    await reconcile(kind, A)
    await reconcile(kind, A, (DISK,), *((SECRET, str(number)) for number in range(100)))
    assert server.says(SECRET, "other")
    assert server.says(DISK, "other")
    assert server.writes == len(server.data) == MOST_NAMES + 3


async def test_reads_of_itself_its_children_and_its_xrs_other_resources_are_left_out(server):
    composed = made("own", "xr", {"crossplane.io/composite": "x"})
    reads = [(DISK, "self", composed), (DISK, "child", made("c", "own")), (DISK, "sibling", made("s", "xr"))]
    await reconcile(KindRecord(Record(server, "home"), APP), A, *reads, obj=composed)
    assert set(server.data) == {covered(APP)}


async def test_a_sibling_under_another_programs_owner_is_recorded(server):
    kind = KindRecord(Record(server, "home"), APP)
    await reconcile(kind, A, (DISK, "sibling", made("s", "app")), obj=made("own", "app"))
    assert server.says(DISK, "sibling")


async def test_other_reads_and_other_controllers_are_not_recorded(server):
    kind = KindRecord(Record(server, "home"), APP)
    with kind.reconciling(made("own")):
        await note_read(DISK, "d")
    await kind.passed(A, [A])
    assert server.data is None


async def test_a_deleted_record_comes_back_whole(server):
    kind = KindRecord(Record(server, "home"), APP)
    await reconcile(kind, A, (SECRET, "a"))
    server.data = None
    await reconcile(kind, A, (SECRET, "b"))
    assert [server.says(SECRET, name) for name in "abc"] == [True, True, False]


async def test_a_refused_write_stops_no_reconcile_and_is_made_up_for(server, monkeypatch):
    record, server.refuses = Record(server, "home"), True
    await reconcile(KindRecord(record, APP), A, (SECRET, "a"))
    server.refuses = False
    monkeypatch.setattr(followers, "_RETRY_AFTER", 0)
    await record.store()
    assert [server.says(SECRET, name) for name in "ab"] == [True, False]


async def test_objects_that_a_replica_takes_over_must_have_another_turn(server):
    kind = KindRecord(Record(server, "home"), APP)
    for key in (A, B):  # It holds no Lease yet.
        await kind.passed(key, (A, B))
    for key in (A, B):
        kind.took_over(key)
    await reconcile(kind, A, (SECRET, "a"))
    assert server.says(SECRET, "b")
    await reconcile(kind, B)
    assert not server.says(SECRET, "b")


@pytest.mark.looptime
async def test_no_replica_vouches_for_a_kind_before_the_others_have_written_their_part(server):
    records = [Record(server, "home", is_shared=lambda: True) for _ in range(2)]
    first, second = (KindRecord(each, APP) for each in records)
    tasks = [asyncio.create_task(each.run()) for each in records]
    await reconcile(first, A, (SECRET, "a"))
    assert server.says(SECRET, "b")
    await reconcile(second, A, (SECRET, "b"))
    await asyncio.sleep(700)
    assert not server.says(SECRET, "other")
    server.data = None
    await reconcile(first, A, (SECRET, "c"))
    for _ in range(70):
        assert all(server.says(SECRET, name) for name in "abc")
        await asyncio.sleep(10)
    assert not server.says(SECRET, "other")
    for each in tasks:
        each.cancel()
