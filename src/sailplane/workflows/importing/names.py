"""Chooses the names of imported objects."""

import re
from collections import Counter

from sailplane.api.objects import GVK
from sailplane.managed.contract import ExternalState
from sailplane.terraform.catalog.rows import Kind

# This leaves room for a suffix that tells namesakes apart, within the 63 characters of a label's value.
_LONGEST = 58
_OTHER_NAMES = ("alias", "title", "domainname")


def own_name(kind: Kind, state: ExternalState) -> str:
    """What people call the resource. An external name that the cloud chooses is an ID or a URL, so it comes last."""
    if kind.row.naming.argument:
        return state.external_name
    # A ClusterSnapshot may have its name in `name`, `snapshotName` or `dbClusterSnapshotIdentifier`.
    words = re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z][a-z]+\d*", kind.kind)
    subjects = ["".join(words[start:]).lower() for start in range(len(words))]
    wanted = [f"{subject}{suffix}" for subject in ("", *subjects) for suffix in ("name", "identifier")]
    fields = {field.lower(): value for field, value in state.at_provider.items() if isinstance(value, str)}
    wanted += [
        field for field in fields if field.endswith((f"{subjects[0]}name", f"{subjects[0]}identifier"))
    ]
    wanted += _OTHER_NAMES
    # A `name` that is a path is an ID of the cloud's making, if there is a display name beside it.
    if fields.get("displayname") and fields.get("name", "/").count("/"):
        return fields["displayname"]
    return next(filter(None, map(fields.get, wanted)), state.external_name)


class Names:
    """Gives each object a valid name that no other object of its kind has."""

    def __init__(self) -> None:
        self._taken: set[tuple[GVK, str]] = set()
        self._tried = Counter[tuple[GVK, str]]()

    def take(self, gvk: GVK, text: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "-", text.lower())[-_LONGEST:].strip("-") or gvk.kind.lower()
        while True:
            self._tried[gvk, stem] += 1
            number = self._tried[gvk, stem]
            if (gvk, name := f"{stem}-{number}" if number > 1 else stem) not in self._taken:
                self._taken.add((gvk, name))
                return name
