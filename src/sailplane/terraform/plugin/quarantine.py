"""Tracks the objects that may have made a plugin panic, whose calls then go to an isolated process.

A panic ends every call in its process, and its report does not say which call caused it. An object that was alone in
the process is the culprit. Otherwise, the objects whose calls best match the stack are suspects. Each suspect is then
alone in a process for its next calls, so that it either proves to be the culprit or is cleared.
"""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import structlog

from sailplane.terraform.plugin import wire
from sailplane.terraform.plugin.panic_reports import Panic
from sailplane.terraform.plugin.process import Request

log = structlog.get_logger()

# Some panics come only now and then, so a culprit needs more than one good reconcile.
_RECONCILES_TO_CLEAR_A_CULPRIT = 3
# After this long without a panic an object is forgotten, since it may have been deleted.
_REMEMBERED_SECONDS = 6 * 3600.0
_LOGGED_FRAMES = 15
# Library frames are ignored when matching: they are in every stack, and words such as `server` would match type names.
_LIBRARY_FRAME = re.compile(r"(grpc|schema|fwserver|proto[56]server|tf[56](mux)?server|tfplugin[56])\.")


@dataclass(slots=True)
class _Suspect:
    is_culprit: bool
    reconciles_left: int
    """Panic-free reconciles until the object's reads leave isolation. A panic in an apply isolates reads too."""
    must_prove_apply: bool
    """Whether the panic came during an apply. If so, the object is cleared only by an apply that does not panic."""
    expires_at: float


class Quarantine:
    def __init__(self, plugin: str) -> None:
        self._plugin = plugin
        self._suspects: dict[str, _Suspect] = {}

    def blame(self, panic: Panic, in_flight: Sequence[Request]) -> None:
        now = time.monotonic()
        self._suspects = {name: each for name, each in self._suspects.items() if each.expires_at > now}
        is_alone = len({request.subject for request in in_flight}) == 1
        suspects = {each.subject: each for each in _likeliest_causes(panic, in_flight) if each.subject}
        for subject, request in suspects.items():
            needed = _RECONCILES_TO_CLEAR_A_CULPRIT if is_alone else 1
            earlier = self._suspects.get(subject)
            in_apply = request.is_apply or bool(earlier and earlier.must_prove_apply)
            self._suspects[subject] = _Suspect(is_alone, needed, in_apply, now + _REMEMBERED_SECONDS)
        log.error(
            "The plugin panicked",
            plugin=self._plugin,
            **{"object" if is_alone and suspects else "suspects": ", ".join(sorted(suspects)) or "none"},
            error=panic.message,
            stack=" < ".join(panic.frames[:_LOGGED_FRAMES]),
        )

    def is_isolated(self, request: Request) -> bool:
        record = self._suspects.get(request.subject)
        if record is None or record.expires_at < time.monotonic():
            return False
        if request.is_apply:
            return record.must_prove_apply or record.is_culprit
        return record.reconciles_left > 0

    def is_suspect(self, subject: str) -> bool:
        return subject in self._suspects

    def is_culprit(self, subject: str) -> bool:
        return subject in self._suspects and self._suspects[subject].is_culprit

    def note_survival(self, subject: str, calls: Collection[str]) -> None:
        """Record that a whole reconcile made these calls in isolation without a panic."""
        record = self._suspects.get(subject)
        if record is None or not calls:
            return
        record.reconciles_left = max(record.reconciles_left - 1, 0)
        record.must_prove_apply &= "apply" not in calls
        if not (record.reconciles_left or record.must_prove_apply):
            del self._suspects[subject]
            log.info("No longer kept apart", plugin=self._plugin, object=subject)


def _likeliest_causes(panic: Panic, in_flight: Sequence[Request]) -> list[Request]:
    """The requests that best match the stack, which names the gRPC method and, in file names, the resource type."""
    stack = " ".join(panic.frames)
    own_code = " ".join(frame for frame in panic.frames if not _LIBRARY_FRAME.match(frame))
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+(?![a-z])", own_code)}

    def fit(request: Request) -> tuple[bool, float]:
        parts = request.type_name.split("_")[1:] or [request.type_name]
        in_method = any(f".{method} " in stack for method in wire.methods(request.name))
        return in_method, sum(part in words for part in parts) / len(parts)

    best = max(map(fit, in_flight), default=None)
    return [request for request in in_flight if fit(request) == best]
