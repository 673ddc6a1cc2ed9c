import time

from sailplane.api.objects import Key, labels_of
from sailplane.api.reads import Index
from sailplane.engine.cache.store import Store, version_of
from sailplane.engine.cache.subscriptions import Subscriber, Subscriptions

KEY = Key("", "a")
COLOUR = Index("colour", lambda obj: labels_of(obj).values())


def at(version, uid="1", colour="red"):
    return {"metadata": {"name": "a", "uid": uid, "resourceVersion": str(version), "labels": {"c": colour}}}


def test_a_late_event_does_not_undo_our_write():
    store = Store()
    store.listed([at(1)], 1)
    store.lookup(COLOUR, "red")
    store.written(at(5, colour="blue"))
    change = store.watched(at(3))
    assert (version_of(change.old), version_of(change.new), version_of(store.get(KEY))) == (1, 3, 5)
    assert not store.lookup(COLOUR, "red") and store.lookup(COLOUR, "blue")
    store.watched(at(6))
    assert store.lookup(COLOUR, "red") == [at(6)]


def test_a_late_answer_does_not_bring_back_what_was_deleted():
    store = Store()
    store.watched(at(5))
    store.watched(at(6), deleted=True)
    store.written(at(5))
    assert store.get(KEY) is None


def test_what_we_deleted_stays_gone_but_its_successor_shows():
    store = Store()
    store.listed([at(1)], 1)
    store.removed(at(1))
    store.watched(at(2))
    assert store.get(KEY) is None
    store.watched(at(3), deleted=True)
    store.watched(at(4, uid="2"))
    assert store.get(KEY) == at(4, uid="2")


def test_a_list_keeps_newer_writes_unless_the_store_was_restored():
    store = Store()
    store.listed([], 10)
    store.written(at(12))
    store.listed([], 11)
    assert store.get(KEY) == at(12)
    store.listed([at(2)], 3)
    assert store.get(KEY) == at(2)


def test_writes_that_a_restore_has_undone_go_although_the_versions_have_passed_the_old_list():
    for undo in (lambda store: store.written(at(30, colour="blue")), lambda store: store.removed(at(1))):
        store = Store()
        store.listed([at(1)], 10)
        undo(store)
        changes = store.listed([at(1)], 20, asked_at=time.monotonic() + 1)
        assert store.get(KEY) == at(1) and [change.new for change in changes] == [at(1)]


def test_a_version_that_comes_round_again_with_other_contents_is_a_change():
    store = Store()
    store.listed([at(5)], 10)
    assert [change.new for change in store.listed([at(5, colour="blue")], 10)] == [at(5, colour="blue")]


def test_only_other_peoples_writes_wake_an_author_in_either_order():
    store, subscriptions, woken = Store(), Subscriptions(), []
    author, other = Subscriber(lambda: woken.append("author")), Subscriber(lambda: woken.append("other"))
    subscriptions.add(KEY, author)
    subscriptions.add(KEY, other)

    with subscriptions.writing(KEY, author) as writing:
        subscriptions.publish(store.watched(at(1)), [KEY])
        writing.version = 1
    with subscriptions.writing(KEY, author) as writing:
        writing.version = 2
    subscriptions.publish(store.watched(at(2)), [KEY])
    assert woken == ["other", "other"]

    with subscriptions.writing(KEY, author) as writing:
        subscriptions.publish(store.watched(at(3)), [KEY])
        writing.version = 4
    assert woken[2:] == ["other", "author"]


def test_an_author_is_woken_by_its_own_write_if_an_old_list_has_hidden_it():
    store, subscriptions, woken = Store(), Subscriptions(), []
    author = Subscriber(lambda: woken.append(version_of(store.get(KEY))))
    subscriptions.add(KEY, author)
    store.listed([at(1)], 10)
    with subscriptions.writing(KEY, author) as writing:
        store.written(at(12))
        writing.version = 12

    for change in store.listed([at(1)], 11, asked_at=time.monotonic() + 1):
        subscriptions.publish(change, [KEY])
    subscriptions.publish(store.watched(at(12)), [KEY])
    assert woken == [1, 12]
