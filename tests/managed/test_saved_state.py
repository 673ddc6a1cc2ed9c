"""The stored form of a provider's saved state, which earlier and later releases must be able to read."""

import pytest

from sailplane.api.objects import Ref
from sailplane.errors import SailplaneError
from sailplane.managed import annotations as a
from sailplane.managed.contract import SavedState
from sailplane.managed.saved_state import SavedStateStore, StoredState, last_external_name
from tests.managed.cases import managing, new, restored
from tests.managed.doubles import values_of
from tests.support.reader import Snapshot

WITH_SECRET = StoredState("db", SavedState({"b": 1, "a": 2}, {"key": "s"}), {"password": b"p"})


async def saved(state):
    """The object and, if there is one, the Secret."""
    obj = a.annotated(managing(new()), state.annotations())
    write = await SavedStateStore(Snapshot(), "system").write(Ref.of(obj), state)
    return obj, [write.obj] if write else []


async def load(obj, secrets=()):
    return await SavedStateStore(Snapshot(secrets), "system").load(obj)


async def test_the_stored_form():
    obj, [secret] = await saved(WITH_SECRET)
    annotation = obj["metadata"]["annotations"]["sailplane.dev/memory"]
    assert annotation == '{"version":1,"name":"db","public":{"a":2,"b":1},"secret":true}'
    assert values_of(secret) == {"memory": '{"name":"db","secret":{"key":"s"},"details":{"password":"cA=="}}'}
    assert secret["type"] == "sailplane.dev/memory"
    assert secret["metadata"] == {
        "name": "sailplane-memory-e0f9b163ac90dc9f9d3cb59534b6fffe",
        "namespace": "system",
        "annotations": {"sailplane.dev/memory-of": "Thing.db.example.org/db"},
    }


@pytest.mark.parametrize(
    ("state", "needs_secret"),
    [
        (StoredState("db", SavedState({"a": 1})), False),
        (StoredState("db", SavedState({"a": "x" * 9000})), True),
        (WITH_SECRET, True),
    ],
)
async def test_only_what_is_secret_or_large_goes_into_a_secret(state, needs_secret):
    obj, secrets = await saved(state)
    assert bool(secrets) is needs_secret and len(obj["metadata"]["annotations"][a.SAVED_STATE]) < 100
    assert await load(obj, secrets) == state


async def test_the_state_of_another_external_name_is_ignored():
    obj, secrets = await saved(WITH_SECRET)
    renamed = a.annotated(obj, {a.EXTERNAL_NAME: "other"})
    assert (await load(renamed, secrets), last_external_name(renamed)) == (StoredState("other"), "db")


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"version":1,"name":7}', '{"version":"1"}', pytest.param("[" * 5000, id="deep")]
)
async def test_a_damaged_annotation_counts_as_absent(text):
    obj = a.annotated(managing(new()), {a.SAVED_STATE: text})
    assert (await load(obj), last_external_name(obj)) == (StoredState("db"), "")


async def test_a_later_version_is_refused():
    with pytest.raises(SailplaneError, match="has version 2"):
        await load(a.annotated(new(), {a.SAVED_STATE: '{"version":2,"name":{"new":"shape"}}'}))


async def test_a_lost_secret_is_waited_for_only_after_a_restore():
    obj, _ = await saved(WITH_SECRET)
    assert await load(obj) == StoredState("db", SavedState({"a": 2, "b": 1}))
    with pytest.raises(SailplaneError, match="came from a backup, and waits for the Secret system/"):
        await load(restored(obj))
