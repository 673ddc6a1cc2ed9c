"""A stand-in for values that only an apply will tell. It survives being copied into other text."""

import secrets
from typing import Any

SHOWN = "(known after apply)"
# Random, so that no user's text is ever taken for it.
UNKNOWN_MARKER = f"known-after-apply-{secrets.token_hex(4)}"


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and UNKNOWN_MARKER in value
