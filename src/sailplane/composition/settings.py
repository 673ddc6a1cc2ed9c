"""What can be tuned about composition."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class CompositionSettings:
    progress_interval: float = 0.75
    """Seconds between status writes that only reword what an XR is waiting for."""

    max_passes: int = 6
    """How often in a row an XR's pipeline may run on its own results before the XR backs off."""

    concurrent_writes: int = 16
    """How many of one owner's objects are written at once."""
