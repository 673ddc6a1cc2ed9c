"""Slows down our writes to an object when another controller keeps undoing them."""

from dataclasses import dataclass, field

from sailplane.api.conditions import Condition
from sailplane.composition.settings import BreakerSettings
from sailplane.formats.text import some_of

RESPONSIVE = "Responsive"
CLOSED = Condition(RESPONSIVE, True, "WatchCircuitClosed")
# The settings count watch events, as Crossplane's do. Each of our corrections stands for two events: the other
# controller's write, and ours.
_COST_OF_A_WRITE = 2


@dataclass(slots=True)
class _Circuit:
    tokens: float
    written_at: float
    open_until: float = float("-inf")


@dataclass(slots=True)
class CircuitBreaker:
    """Rate limits for one XR or claim: a token bucket for each object whose drift it has had to correct."""

    settings: BreakerSettings
    _circuits: dict[str, _Circuit] = field(default_factory=dict)

    def wrote(self, name: str, now: float) -> None:
        burst = self.settings.burst
        circuit = self._circuits.setdefault(name, _Circuit(burst, now))
        refilled = circuit.tokens + (now - circuit.written_at) * self.settings.refill_rate
        circuit.tokens, circuit.written_at = min(refilled, burst) - _COST_OF_A_WRITE, now
        if circuit.tokens < 0 and now >= circuit.open_until:
            circuit.open_until = now + self.settings.cooldown

    def allows(self, name: str, now: float) -> bool:
        return name not in self._open(now) or now >= self._circuits[name].written_at + self.settings.trickle

    def requeue_after(self, now: float) -> float | None:
        return self.settings.trickle if self._open(now) else None

    def condition(self, now: float) -> Condition:
        if not (names := self._open(now)):
            return CLOSED
        message = (
            f"Something keeps changing {some_of(names)}, which is now set back only every "
            f"{self.settings.trickle:g} s. Its managedFields name the other writer."
        )
        return Condition(RESPONSIVE, False, "WatchCircuitOpen", message)

    def _open(self, now: float) -> list[str]:
        return sorted(name for name, circuit in self._circuits.items() if now < circuit.open_until)
