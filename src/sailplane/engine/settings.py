"""The engine's limits and intervals. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class EngineSettings:
    concurrency: int = 100
    """Turns at once, for each controller."""

    sync_interval: float = 3600.0
    """Between turns of an object that nothing else wakes."""

    first_backoff: float = 0.5
    longest_backoff: float = 60.0

    conflict_backoff: float = 0.05
    """The first wait for the cache to catch up after a write was refused as stale."""

    jitter: float = 0.1
    """The share by which a poll may come early or late."""

    long_call_after: float = 0.5
    """How long a long call keeps its turn's slot."""

    idle_cache: float = 120.0
    """How long the cache of a kind is kept after its last use."""

    release_interval: float = 120.0
    """Between returns of unused memory to the system."""

    event_memory: float = 600.0
    """How long a repeat of an event is dropped."""

    shutdown_grace: float = 40.0
    """How long a shutdown waits for creates that are in flight."""
