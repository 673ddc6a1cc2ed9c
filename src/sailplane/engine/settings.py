"""The engine's limits and intervals. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class EngineSettings:
    followers_namespace: str = ""
    """Where to keep the record of `api/followers.py`. Without a namespace, none is kept."""

    concurrency: int = 100
    """The most reconciles that one controller runs at once."""

    sync_interval: float = 3600.0
    """How often an object is reconciled although nothing has changed."""

    first_backoff: float = 0.5
    longest_backoff: float = 60.0

    conflict_backoff: float = 0.05
    """The first wait for the cache to catch up after a write was refused as stale."""

    jitter: float = 0.1
    """The fraction by which a requeue may come early or late."""

    polls: int = 50
    """The most polls that all controllers together run at once."""
    polls_beside_changes: int = 4
    """The same limit while any controller reconciles a real change."""
    slow_poll: float = 1.0
    """After this long, a poll no longer counts against those limits, so that a slow service holds up no other."""

    long_call_after: float = 0.5
    """How long a call inside `long_call` may occupy a worker before another object gets that worker."""

    idle_cache: float = 120.0
    """How long the cache of a kind is kept after its last use."""

    release_interval: float = 120.0
    """How often freed memory is returned to the operating system."""

    event_memory: float = 600.0
    """For how long after an event an identical one is dropped."""

    shutdown_grace: float = 40.0
    """How long a shutdown waits for creates that are in flight."""
