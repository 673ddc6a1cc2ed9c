"""The managed driver's settings. Times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ManagedSettings:
    poll_interval: float
    namespace: str
    """Where the Secrets that hold providers' memory are kept."""
    creation_grace: float = 30.0
    """How long a new resource may stay invisible before its absence is believed."""
    search_settling: float = 120.0
    """The same for a search after a create that broke off. Tags show later than resources do."""

    progress_interval: float = 2.0
    """Between looks at a resource that is about to appear or to disappear."""
    unready_interval: float = 15.0
    """Between looks at a resource that exists but cannot be used yet."""
    selector_settling: float = 2.0
    """How long no new match must have arrived before a selector fills a list."""
    announce_after: float = 1.0
    """How long a create or delete runs before the status says so. A quicker one saves that write."""
    store_retry_interval: float = 1.0
    """Between attempts to store what a create returned."""
