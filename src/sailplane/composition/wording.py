"""Pieces of the messages in conditions and events."""

from collections.abc import Iterable

NAMED = 3
"""How many things a message names before it only counts."""

# Shorter values, such as a port, would blot out innocent parts of a message.
_SHORTEST_SECRET = 6


def redact(text: str, secrets: Iterable[str]) -> str:
    """The API server quotes the values that it refuses, and those may have come from a Secret."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "(redacted)")
    return text
