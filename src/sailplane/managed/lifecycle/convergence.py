"""Noticing an update that changes nothing for long, and slowing it down.

It is kept in memory: after a restart, an object gets its first attempts again.
"""

from dataclasses import dataclass

import msgspec

from sailplane.managed.lifecycle.decisions import Decision, Keep, Update, refusal, show
from sailplane.managed.lifecycle.stages import Reason

_FREE_ATTEMPTS = 2
_LONGEST_PAUSE = 3600.0


@dataclass(slots=True)
class Attempts:
    """The updates of one object that were sent for the same difference, with no agreement in between."""

    difference: int = 0
    count: int = 0
    last_at: float = 0.0

    def judge(self, decision: Decision, now: float, poll_interval: float) -> Decision:
        if not isinstance(decision, Keep | Update):
            return decision
        changes = decision.found.observation.changes
        difference = hash(msgspec.json.encode([changes, decision.found.desired.parameters], enc_hook=str))
        if difference != self.difference:
            self.difference, self.count = difference, 0
        if isinstance(decision, Keep) or self.count < _FREE_ATTEMPTS:
            return decision
        fields = "; ".join(
            f"{c.path} is {show(c.before)} in the cloud and {show(c.after)} here" for c in changes
        )
        message = (
            f"Updates do not converge, and are sent less and less often: {fields}. Write the value as the cloud "
            "shows it, stop whatever changes it back, or list the field in the annotation sailplane.dev/ignore-fields."
        )
        pause = min(poll_interval * 2.0 ** min(self.count, 20), max(_LONGEST_PAUSE, 4 * poll_interval))
        report = refusal(Reason.CANNOT_UPDATE, message, requeue_after=decision.report.requeue_after)
        outcome = Update if now >= self.last_at + pause else Keep
        return outcome(decision.obj, report.preceded_by(decision.report), decision.found)

    def sent(self, now: float) -> None:
        self.count, self.last_at = self.count + 1, now
