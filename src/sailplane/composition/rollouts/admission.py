"""The annotation that a rollout leaves on each XR that it moves."""

from typing import Self

import msgspec

from sailplane.api.objects import Obj, annotations_of

ADMISSION = "sailplane.dev/rollout"


class Admission(msgspec.Struct, frozen=True):
    revision: str
    number: int
    wave: int
    expected: tuple[str, ...]
    """The checks of `health.py` that the XR passed before it was moved, and so must pass again."""

    @classmethod
    def of(cls, xr: Obj) -> Self | None:
        """Users can edit annotations, so one that cannot be read is None rather than an error."""
        try:
            return msgspec.json.decode(annotations_of(xr).get(ADMISSION, ""), type=cls)
        except msgspec.DecodeError:
            return None

    @property
    def changes(self) -> Obj:
        return {"metadata": {"annotations": {ADMISSION: msgspec.json.encode(self).decode()}}}
