"""What the user allows and asks for one resource, beyond its parameters."""

import re
from dataclasses import dataclass
from typing import Self

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.managed.contract import Location
from sailplane.managed.parameters import only_initial

IGNORE_FIELDS = "sailplane.dev/ignore-fields"

_LISTED_PATH = re.compile(r"(?:\[[^\]]*\]|[^\s,])+")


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

        # As upstream, a list that spells out Delete overrules the older deletionPolicy.
        orphans = everything and dig(obj, "spec", "deletionPolicy") == "Orphan"
        deletes = allows("Delete") and not orphans
        return cls(allows("Observe"), allows("Create"), allows("Update"), deletes, allows("LateInitialize"))

    @property
    def changes_cloud(self) -> bool:
        return self.create or self.update or self.delete


def ignored_fields(obj: Obj) -> list[Location]:
    """The places below `spec.forProvider` that are set at creation and never compared."""
    ignored = list(only_initial(obj))
    for text in _LISTED_PATH.findall(annotations_of(obj).get(IGNORE_FIELDS, "")):
        try:
            ignored.append(fieldpath.parse(text.removeprefix("spec.forProvider.")))
        except SailplaneError as error:
            raise SailplaneError(f"The annotation {IGNORE_FIELDS}: {error}.") from None
    return ignored
