"""What can be tuned about composition."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class BreakerSettings:
    burst: float = 100.0
    refill_rate: float = 1.0
    """Tokens added to the bucket each second."""
    cooldown: float = 300.0
    """Seconds for which a circuit stays open."""
    trickle: float = 30.0
    """Seconds between writes to an object while its circuit is open."""


@dataclass(frozen=True, slots=True)
class CompositionSettings:
    breaker: BreakerSettings = BreakerSettings()
    guard_definitions: bool = False
    """Whether every XRD is kept while it has XRs, and not only those that ask for it."""
    read_only: bool = False
    holds_dropped: bool = True
    """Whether a resource that holds data stays, until someone approves, when a pipeline stops returning it."""
    progress_interval: float = 0.75
    """Seconds between status writes that only reword what an XR is waiting for."""

    max_passes: int = 6
    """How often in a row an XR's pipeline may run on its own results before the XR backs off."""

    concurrent_writes: int = 16
    """How many of one owner's objects are written at once."""
