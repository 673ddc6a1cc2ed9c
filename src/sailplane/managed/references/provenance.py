"""Which values in a spec were filled in by the driver, and so may be renewed by it.

A user's own value is never touched, even beside a reference. The annotation holds a digest of each filled
value, so one that the user has edited since is the user's.
"""

import hashlib
import re
from typing import Any

import msgspec

from sailplane.api.objects import Obj, annotations_of
from sailplane.formats.patches import patched
from sailplane.managed.annotations import annotated
from sailplane.managed.parameters import parameters_of, strings_in, with_parameters

RESOLVED = "sailplane.dev/resolved"
LATE_IDS = "sailplane.dev/late-initialized-ids"

_RESOURCE_ID = re.compile(r"arn:.+|[a-z-]+-[0-9a-f]{8,}")


def was_resolved(obj: Obj, path: str, value: Any) -> bool:
    return _digests(obj, RESOLVED).get(path) == _digest(value)


def noting_resolved(obj: Obj, values: Obj) -> Obj:
    """`values` maps field paths to what references gave them."""
    return _noting(obj, RESOLVED, values)


def late_initialized(obj: Obj, patch: Obj) -> Obj:
    parameters = parameters_of(obj)
    ids = {
        name: value
        for name, value in patch.items()
        if name not in parameters and any(map(_RESOURCE_ID.fullmatch, strings_in(value)))
    }
    return _noting(with_parameters(obj, patched(parameters, patch)), LATE_IDS, ids)


def without_late_ids(obj: Obj) -> Obj:
    """Drop the IDs that the cloud once chose, such as that of a network's default security group."""
    late = _digests(obj, LATE_IDS)
    kept = {name: value for name, value in parameters_of(obj).items() if late.get(name) != _digest(value)}
    return annotated(with_parameters(obj, kept), {LATE_IDS: None})


def _noting(obj: Obj, annotation: str, values: Obj) -> Obj:
    if not values:
        return obj
    digests = _digests(obj, annotation) | {path: _digest(value) for path, value in values.items()}
    return annotated(obj, {annotation: msgspec.json.encode(digests, order="sorted").decode()})


def _digests(obj: Obj, annotation: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(annotations_of(obj).get(annotation, "{}"), type=dict[str, str])
    except msgspec.DecodeError:
        return {}


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]
