import random

import pytest

from sailplane.api.objects import GVK, Key
from sailplane.engine.cache.compression import CompressedStore
from sailplane.engine.sharding import assignment, shard
from sailplane.engine.sharding.assignment import LEADER_SLOT, SLOTS, Peer
from sailplane.engine.sharding.shard import LeaseLost, Shard, require_lease


def shares(*names):
    peers = [Peer(name, frozenset()) for name in names]
    return [
        assignment.wanted(own, [each for each in peers if each is not own]) - {LEADER_SLOT} for own in peers
    ]


@pytest.mark.parametrize("seed", range(10))
def test_shares_are_even_and_a_newcomer_takes_only_its_own(seed):
    names = [f"crossplane-{random.Random(f'{seed} {n}').getrandbits(40):x}" for n in range(4)]
    three, four = shares(*names[:3]), shares(*names)
    objects = [assignment.slot_of(GVK("", "v1", "Role"), Key("", f"role-{n}")) for n in range(600)]
    assert sum(map(len, three)) == len(frozenset().union(*three)) == SLOTS
    assert all(sum(slot in each for slot in objects) <= 270 for each in three)
    assert all(after <= before for before, after in zip(three, four, strict=False))


@pytest.mark.parametrize("seed", range(5))
def test_no_slot_is_ever_held_twice_however_the_steps_interleave(seed):
    chance, stored, held = random.Random(seed), {}, dict.fromkeys("abc", frozenset())

    def replica(name):
        others = []
        while True:
            wants = assignment.wanted(Peer(name, stored.get(name, frozenset())), others)
            held[name] &= wants
            yield
            stored[name] = assignment.decode(
                assignment.encode(assignment.to_announce(wants, held[name], set(), others))
            )
            yield
            others = [Peer(other, announced) for other, announced in stored.items() if other != name]
            yield
            held[name] = assignment.confirmed(stored[name], wants, held[name], others)

    replicas = [replica(name) for name in held]
    for _ in range(150):
        next(chance.choice(replicas))
        assert sum(map(len, held.values())) == len(frozenset().union(*held.values()))
    assert sum(map(len, held.values())) == SLOTS + 1


def test_a_turn_keeps_its_slot_until_the_lease_lapses_and_never_gets_it_back(monkeypatch):
    now = [0]
    monkeypatch.setattr(shard, "uptime", lambda: now[0])
    own = Shard(is_alone=False)
    own.extend(frozenset({1, 2}), valid_until=10)
    with own.working_on(1) as is_ours:
        assert is_ours and own.narrow({2}) == {1}
        require_lease()
        now[0] = 10
        assert not own.extend(frozenset({1}), valid_until=20)
        own.release_all()
        own.extend(frozenset({1}), valid_until=20)
        with pytest.raises(LeaseLost):
            require_lease()
    assert own.holds(1) and not own.narrow({1})


def test_another_replicas_object_reads_back_whole():
    shelf, obj = CompressedStore(), {"metadata": {"name": "a"}, "spec": {"text": "one\ntwo", "number": 2**60}}
    shelf.is_foreign = lambda key: True
    shelf[Key("", "a")] = obj
    assert shelf[Key("", "a")] == obj and shelf[Key("", "a")] is not obj
