"""The rows that a browser follows, and the edits that are seen on the way."""

import asyncio

import pytest

from sailplane.api.objects import Ref
from sailplane.managed.fields.owners import field_set
from sailplane.ui import status_cache
from sailplane.ui.edits import LONGEST_VALUE, MOST_FIELDS, writes_of
from sailplane.ui.health import Health
from sailplane.ui.masking import masked
from sailplane.ui.rows import Row
from sailplane.ui.status_cache import StatusCache
from tests.support import objects as k

pytestmark = pytest.mark.looptime
TIMEOUT = 20


def put(cache, name, version="1", spec=None, managers=()):
    obj = k.make("example.org/v1", "Net", name, spec=spec or {})
    obj["metadata"]["managedFields"] = [
        {"manager": manager, "time": time, "fieldsV1": field_set(fields)}
        for manager, time, fields in managers
    ]
    cache.put(Ref.of(obj), Row("managed", Health("ready", "Ready"), version), obj, masked(obj))
    return obj


async def test_the_first_answer_does_not_wait_even_if_there_is_nothing():
    began = asyncio.get_running_loop().time()
    answer = await StatusCache().since(0, TIMEOUT)
    assert (answer["whole"], answer["rows"], asyncio.get_running_loop().time()) == (True, {}, began)


async def test_a_later_answer_waits_and_has_only_what_changed():
    cache = StatusCache()
    for name in "abc":
        put(cache, name)
    waiting = asyncio.create_task(cache.since((await cache.since(0, TIMEOUT))["version"], TIMEOUT))
    await asyncio.sleep(TIMEOUT / 2)
    put(cache, "a", "2")
    put(cache, "b")
    cache.remove("Net.example.org//c")
    answer = await waiting
    assert not answer["whole"]
    assert {id_[-1]: row and row.version for id_, row in answer["rows"].items()} == {"a": "2", "c": None}


async def test_a_tab_that_has_missed_a_forgotten_deletion_gets_everything(monkeypatch):
    monkeypatch.setattr(status_cache, "MOST_DELETIONS", 1)
    cache = StatusCache()
    for name in "abc":
        put(cache, name)
    version = (await cache.since(0, TIMEOUT))["version"]
    for name in "ab":
        cache.remove(f"Net.example.org//{name}")
    answer = await cache.since(version, TIMEOUT)
    assert (answer["whole"], list(answer["rows"])) == (True, ["Net.example.org//c"])


async def test_an_edit_has_its_values_and_its_author():
    cache, applied = StatusCache(), ("sailplane", "1", {"spec": {"rules": []}})
    put(cache, "a", "1", {"size": 1, "old": True, "rules": [{"port": 1}]}, [applied])
    edited = ("kubectl-edit", "2", {"spec": {"size": 2}})
    put(cache, "a", "2", {"size": 2, "rules": [{"port": 1}]}, [applied, edited])
    put(cache, "a", "3", {"size": 2, "rules": [{"port": 2}]}, [applied, edited])
    edits = cache.entries["Net.example.org//a"].edits
    assert [(each.author, [(f.path, f.before, f.after) for f in each.fields]) for each in edits] == [
        ("sailplane apply", [("spec.rules[0].port", 1, 2)]),
        ("kubectl edit", [("spec.size", 1, 2), ("spec.old", True, None)]),
    ]


async def test_an_edit_of_a_credential_is_listed_without_its_values():
    cache = StatusCache()
    for version, password in enumerate(("hush-one", "hush-two", "hush-two")):
        put(cache, "a", str(version), {"password": password, "url": f"postgres://me:{password}@db"})
    entry = cache.entries["Net.example.org//a"]
    assert [[field.path for field in each.fields] for each in entry.edits] == [["spec.password", "spec.url"]]
    assert "hush" not in repr(entry)


async def test_the_edits_of_a_large_object_take_little_memory():
    cache = StatusCache()
    for version in map(str, range(2 * status_cache.MOST_EDITS)):
        text = f"{'a' * 5000} edit {version} {'b' * 5000}"
        put(cache, "a", version, {"list": [text], **{f"key{at}": text for at in range(MOST_FIELDS)}})
    edits = cache.entries["Net.example.org//a"].edits
    latest = edits[0]
    assert (len(edits), latest.count, len(latest.fields)) == (
        status_cache.MOST_EDITS,
        MOST_FIELDS + 1,
        MOST_FIELDS,
    )
    for field in latest.fields:
        assert "edit 38" in field.before and "edit 39" in field.after
        assert len(field.before) == len(field.after) == LONGEST_VALUE + len("……")


async def test_a_managers_write_leaves_out_what_controllers_note_for_themselves():
    notes = {"metadata": {"annotations": {"sailplane.dev/memory": "", "a.org/b": ""}, "finalizers": []}}
    obj = put(StatusCache(), "a", managers=[("one", "1", notes), ("two", "2", {"status": {"a": 1}})])
    assert [(each.author, each.fields) for each in writes_of(obj)] == [
        ("one", ["metadata.annotations[a.org/b]"])
    ]
