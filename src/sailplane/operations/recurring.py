"""What CronOperations and WatchOperations share: the Operations that they have made."""

from dataclasses import dataclass
from itertools import filterfalse
from typing import Self

from sailplane.api.conditions import find_condition
from sailplane.api.kinds import OPERATION
from sailplane.api.objects import Obj, controller_of, controller_reference, dig, is_deleting, name_of, uid_of
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Create, Delete
from sailplane.operations.operation import MANAGER, SUCCEEDED, has_succeeded

_BY_OWNER = Index("owner", lambda operation: filter(None, [dig(controller_of(operation), "uid")]))
_LONGEST_LABEL = 63


def operation_from(owner: Obj, suffix: str) -> Obj:
    template = owner["spec"]["operationTemplate"]
    label = {f"ops.crossplane.io/{owner['kind'].lower()}": name_of(owner)[:_LONGEST_LABEL].rstrip("-.")}
    metadata = {
        "name": f"{name_of(owner)[:240]}-{suffix}",
        "labels": (dig(template, "metadata", "labels") or {}) | label,
        "annotations": dict(dig(template, "metadata", "annotations") or {}),
        "ownerReferences": [controller_reference(owner)],
    }
    return {
        "apiVersion": OPERATION.api_version,
        "kind": OPERATION.kind,
        "metadata": metadata,
        "spec": template["spec"],
    }


@dataclass(frozen=True, slots=True)
class History:
    owner: Obj
    operations: list[Obj]
    """The owner's Operations, newest first."""

    @classmethod
    async def of(cls, owner: Obj, reader: Reader) -> Self:
        found = await reader.lookup(OPERATION, _BY_OWNER, uid_of(owner))
        return cls(owner, sorted(filterfalse(is_deleting, found), key=_created, reverse=True))

    def with_result(self, verdict: bool | None) -> list[Obj]:
        return [each for each in self.operations if has_succeeded(each) is verdict]

    def writes_to_start(self, operation: Obj) -> list[Create | Delete] | None:
        """The writes that start the Operation, or None if the policy Forbid makes it wait for a running one."""
        if name_of(operation) in map(name_of, self.operations):
            return []
        running, policy = self.with_result(None), self.owner["spec"].get("concurrencyPolicy")
        if running and policy == "Forbid":
            return None
        return [*map(Delete, running if policy == "Replace" else ()), Create(operation, MANAGER)]

    def expired(self) -> list[Delete]:
        spec = self.owner["spec"]
        succeeded = self.with_result(True)[max(spec.get("successfulHistoryLimit", 3), 0) :]
        failed = self.with_result(False)[max(spec.get("failedHistoryLimit", 1), 0) :]
        return [Delete(each) for each in succeeded + failed]

    def status(self) -> Obj:
        """The owner's status. Its times never go back, even when old Operations are deleted."""
        status = dict(self.owner.get("status") or {})
        successes = [find_condition(each, SUCCEEDED) for each in self.with_result(True)]
        times = {
            "lastScheduleTime": [_created(each) for each in self.operations],
            "lastSuccessfulTime": [dig(each, "lastTransitionTime") for each in successes],
        }
        status |= {name: max([status.get(name, ""), *found]) for name, found in times.items()}
        status["runningOperationRefs"] = [{"name": name_of(each)} for each in self.with_result(None)]
        return {name: value for name, value in status.items() if value}


def _created(operation: Obj) -> str:
    return str(dig(operation, "metadata", "creationTimestamp") or "")
