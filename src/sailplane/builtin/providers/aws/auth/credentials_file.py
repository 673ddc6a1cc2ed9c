"""Parses an AWS shared credentials file. No error message quotes the file, since any part of it may be secret."""

import re
from dataclasses import dataclass, field

from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text

_SECTION = re.compile(r"\[\s*(?:profile\s+)?(.*?)\s*\]")
_COMMENT = re.compile(r"(^|\s)[#;].*")
_PRINTABLE = re.compile(r"[!-~]+")
_REQUIRED = ("aws_access_key_id", "aws_secret_access_key")


@dataclass(frozen=True, slots=True)
class Credentials:
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)
    token: str = field(default="", repr=False)


def parse_credentials(data: bytes) -> Credentials:
    """The keys of the `default` profile. No other profile is used instead, as it may lead to another account."""
    profile = _default_profile(decode_text(data, "it"))
    if "role_arn" in profile:
        raise SailplaneError("its [default] profile has a role_arn, which is not supported yet")
    for name in _REQUIRED:
        if not profile.get(name):
            raise SailplaneError(f"its [default] profile has no {name}")
    values = {name: profile[name] for name in _REQUIRED}
    values["aws_session_token"] = profile.get("aws_session_token") or profile.get("aws_security_token", "")
    for name, value in values.items():
        if value and not _PRINTABLE.fullmatch(value):
            raise SailplaneError(f"its {name} holds a space or another character that no key has")
    return Credentials(*values.values())


def _default_profile(text: str) -> dict[str, str]:
    """Parses by hand, because configparser would read an indented line as a continuation of the value above."""
    profiles: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for number, raw in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", raw).strip()
        if section := _SECTION.fullmatch(line[:256]) if line.startswith("[") else None:
            current = profiles.setdefault(section[1].lower(), {})
        elif "=" in line:
            name, _, value = line.partition("=")
            current[name.strip().lower()] = value.strip().strip("\"'")
        elif line:
            raise SailplaneError(f"its line {number} is neither a [profile] nor a name = value")
    if "default" not in profiles:
        raise SailplaneError("it has no [default] profile")
    return profiles["default"]
