"""Decides which replica works on which objects. Nothing here does I/O.

Every object hashes to one of 1,024 slots, and one extra slot stands for leadership. A replica's shard is the set of
slots that it holds. Slots are assigned by rendezvous hashing, so a replica that joins or leaves moves only its own
shard. A replica first announces a slot on its Lease, and holds it only once a later list shows no other replica
announcing it. So if two replicas claim a slot at once, at least one sees the other.
"""

import hashlib
import zlib
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache

from sailplane.api.objects import GVK, Key
from sailplane.engine.sharding.leader_election import elect_leader

SLOTS = 1024
LEADER_SLOT = SLOTS


@dataclass(frozen=True, slots=True)
class Peer:
    name: str
    announced: frozenset[int]
    is_leaving: bool = False


def slot_of(gvk: GVK, key: Key) -> int:
    return zlib.crc32(f"{gvk.kind}/{key}".encode()) % SLOTS


def wanted(own: Peer, others: Iterable[Peer]) -> frozenset[int]:
    """The slots that `own` should hold."""
    if own.is_leaving:
        return frozenset()
    staying = [each for each in others if not each.is_leaving]
    shard = _shard(own.name, frozenset(each.name for each in staying))
    peers = [own, *staying]
    incumbents = [each.name for each in peers if LEADER_SLOT in each.announced]
    is_leader = own.name == elect_leader([each.name for each in peers], incumbents)
    return shard | {LEADER_SLOT} if is_leader else shard


def to_announce(wants: Set[int], held: Set[int], busy: Set[int], others: Iterable[Peer]) -> frozenset[int]:
    """The slots to write on the Lease. A slot that is being given up stays there until its reconciles have ended."""
    taken = {slot for each in others for slot in each.announced}
    return frozenset({slot for slot in wants if slot in held or slot not in taken} | set(busy))


def confirmed(announced: Set[int], wants: Set[int], held: Set[int], others: Iterable[Peer]) -> frozenset[int]:
    """The announced slots that are now ours. `others` must have been listed after `announced` was stored."""
    taken = {slot for each in others for slot in each.announced}
    return frozenset(slot for slot in announced if slot in wants and (slot in held or slot not in taken))


def encode(slots: Iterable[int]) -> str:
    return f"{sum(1 << slot for slot in slots):x}"


def decode(text: str) -> frozenset[int]:
    try:
        bits = int(text[: SLOTS // 4 + 1] or "0", 16)
    except ValueError:
        return frozenset()
    return frozenset(slot for slot in range(SLOTS + 1) if bits >> slot & 1)


@lru_cache(maxsize=8)
def _shard(own: str, others: frozenset[str]) -> frozenset[int]:
    def score(name: str, slot: int) -> bytes:
        return hashlib.blake2b(f"{slot} {name}".encode(), digest_size=8).digest()

    return frozenset(
        slot for slot in range(SLOTS) if all(score(own, slot) > score(each, slot) for each in others)
    )
