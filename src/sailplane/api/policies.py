"""What a managed resource's `managementPolicies` and `deletionPolicy` allow."""

from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import Obj, dig


@dataclass(frozen=True, slots=True)
class Policies:
    observe: bool
    create: bool
    update: bool
    delete: bool
    late_initialize: bool

    @classmethod
    def of(cls, obj: Obj) -> Self:
        listed = dig(obj, "spec", "managementPolicies")
        everything = listed is None or "*" in listed

        def allows(action: str) -> bool:
            return everything or action in listed

        # The external resource is deleted only if both policies allow it. Crossplane differs: there, an explicit Delete
        # in managementPolicies overrides the deletionPolicy Orphan.
        deletes = allows("Delete") and dig(obj, "spec", "deletionPolicy") != "Orphan"
        return cls(allows("Observe"), allows("Create"), allows("Update"), deletes, allows("LateInitialize"))

    @property
    def changes_cloud(self) -> bool:
        return self.create or self.update or self.delete

    @property
    def only_observes(self) -> bool:
        """Whether the object is observe-only. An empty `managementPolicies` is not: it pauses the object."""
        return self.observe and not self.changes_cloud
