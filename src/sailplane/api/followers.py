"""The ConfigMap in which the controllers record which kinds follow which objects.

An object follows another if its controller takes an input from it: an XR follows what its pipeline requires, and a
managed resource follows its Secrets and the targets of its references. With this record, a plan need not look through
the kinds that a change cannot reach.

Each fact is a key without a value, so replicas can add facts without conflict. Keys are digests, which bounds their
size. No fact is ever removed, since one that is out of date only costs a plan time.
"""

import hashlib
from collections.abc import Set
from functools import lru_cache

from sailplane.api.objects import GVK

FOLLOWERS = "sailplane-followers"
"""The name of the ConfigMap, in the control plane's namespace."""


@lru_cache(maxsize=4096)
def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:10]


def covered(follower: GVK) -> str:
    """The fact that all objects of the kind have been looked at. Without it, they may follow anything."""
    return _digest(follower)


def follows_any(follower: GVK, followed: GVK) -> str:
    """The fact that objects of one kind may follow any object of another. It is a prefix of each `follows`."""
    return _digest(follower, followed)


def follows(follower: GVK, followed: GVK, name: str) -> str:
    return f"{follows_any(follower, followed)}.{_digest(name)}"


def may_follow(facts: Set[str], follower: GVK, followed: GVK, name: str) -> bool:
    if covered(follower) not in facts:
        return True
    return follows_any(follower, followed) in facts or follows(follower, followed, name) in facts
