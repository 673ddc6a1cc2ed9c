"""What following a definition or a package shows about an object, beside what the object's own preview shows."""

from collections import defaultdict
from dataclasses import dataclass, field

from sailplane.api.objects import Identity
from sailplane.workflows.plan.results import Field, Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry


@dataclass(slots=True)
class Finding:
    notes: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    is_blocked: bool = False
    parent: str = ""

    def block(self, reason: str) -> None:
        self.is_blocked = True
        self.notes.append(reason)


class Findings(defaultdict[Entry, Finding]):
    def __init__(self) -> None:
        super().__init__(Finding)

    def add_to(self, predictions: dict[Identity, Prediction]) -> None:
        for entry, finding in self.items():
            prediction = predictions.setdefault(Identity.of(entry.ref), Prediction())
            prediction.changes = prediction.changes or [change_of(entry.ref, "none")]
            prediction.unknown = " ".join(filter(None, dict.fromkeys([prediction.unknown, *finding.unknown])))
            change = prediction.changes[0]
            change.notes = [*dict.fromkeys([*change.notes, *finding.notes])]
            change.fields = [*change.fields, *finding.fields]
            change.parent = change.parent or finding.parent
            if finding.is_blocked:
                change.action = "blocked"
