"""A marker for values that are known only after an apply. It is still recognized inside a longer string."""

import secrets
from typing import Any

SHOWN = "(known after apply)"
# The suffix is random, so that no user's text is ever mistaken for the marker.
UNKNOWN_MARKER = f"known-after-apply-{secrets.token_hex(4)}"


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and UNKNOWN_MARKER in value
