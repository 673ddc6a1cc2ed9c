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
    """Whether deleting any XRD that has XRs is refused. If not, an XRD opts in with `protect-while-used`."""
    read_only: bool = False
    holds_dropped: bool = True
    """Whether a resource with data that a pipeline stops returning is kept until someone approves its deletion."""
    progress_interval: float = 0.75
    """The least number of seconds between status writes that change only the message of Ready."""

    max_passes: int = 6
    """The most pipeline runs in one reconcile. If the last run still changes something, the XR backs off."""

    concurrent_writes: int = 16
    """The most parallel writes in one reconcile: to an XR's composed resources, or to an XRD's XRs."""
