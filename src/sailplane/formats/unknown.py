"""Markers for values that are known only after an apply.

A marker is a string, whatever the type of the value that it stands for. It is still recognized inside a longer string,
and in base64, as in a Secret.
"""

import hashlib
import re
import secrets
from base64 import b64encode
from typing import Any

SHOWN = "(known after apply)"
# The suffix is random, so that no user's text is ever mistaken for a marker.
UNKNOWN_MARKER = f"known-after-apply-{secrets.token_hex(4)}"
MARKERS = re.compile(f"{UNKNOWN_MARKER}(?:x[0-9a-f]{{12}})?")
"""Matches the plain marker, and those of `marker_for`."""

# base64 encodes 3 bytes at a time, so a marker inside a longer text has 3 possible encodings.
_FIRST, _SECOND, _THIRD = (b64encode(UNKNOWN_MARKER[at : at + 24].encode()).decode() for at in range(3))


def marker_for(*origin: object) -> str:
    """The marker of one particular value. The same origin gives the same marker, and it fits a name or a label."""
    return f"{UNKNOWN_MARKER}x{hashlib.sha256(ascii(origin).encode()).hexdigest()[:12]}"


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and (
        UNKNOWN_MARKER in value or _FIRST in value or _SECOND in value or _THIRD in value
    )


def holds_unknown(value: Any) -> bool:
    """Whether the value, or any part of it, is unknown."""
    if isinstance(value, dict):
        return any(is_unknown(key) or holds_unknown(item) for key, item in value.items())
    return any(map(holds_unknown, value)) if isinstance(value, list) else is_unknown(value)


def shown(text: str) -> str:
    """The text as users see it."""
    return MARKERS.sub(SHOWN, text)
