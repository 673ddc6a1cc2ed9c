"""The values of a schema's `format` that the API server checks. It ignores those that it does not know."""

import re
from collections.abc import Callable
from datetime import date
from ipaddress import ip_address, ip_network
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.formats.quantities import parse_quantity
from sailplane.workflows.schemas.cel.network import parse_url

_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_TIME = re.compile(r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def _is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII) and date.fromisoformat(text))


def _is_date_time(text: str) -> bool:
    day, _, time = text.lower().partition("t")
    return _is_date(day) and bool(_TIME.fullmatch(time))


def _without_leading_zeros(address: str) -> str:
    """The formats of addresses are older than Go's refusal of `010.0.0.1`, and still accept it."""
    return re.sub(r"\b0+(?=\d)", "", address)


def _is_address(text: str, separator: str) -> bool:
    return separator in text and "%" not in text and bool(ip_address(_without_leading_zeros(text)))


def _is_cidr(text: str) -> bool:
    return text.partition("/")[2].isdigit() and bool(ip_network(_without_leading_zeros(text), strict=False))


_FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "byte": ("encoded in base64", lambda text: _BASE64.fullmatch(re.sub(r"[\r\n]", "", text))),
    "cidr": ("a range of addresses such as 10.0.0.0/16", _is_cidr),
    "date": ("a date such as 2030-01-31", _is_date),
    "datetime": ("a time such as 2030-01-31T12:00:00Z", _is_date_time),
    "email": ("an email address", lambda text: re.search(r"[^@\s]@[^@\s]", text)),
    "ipv4": ("an IPv4 address", lambda text: _is_address(text, ".")),
    "ipv6": ("an IPv6 address", lambda text: _is_address(text, ":")),
    "quantity": ("a quantity such as 500m or 20Gi", lambda text: parse_quantity(text.strip()) is not None),
    "uri": ("a URI with a scheme, or an absolute path", parse_url),
    "uuid": ("a UUID", _UUID.fullmatch),
}


def unmet_format(value: Any, name: str) -> str:
    """What a value must be to have the format `name`, or "" if it has it."""
    if name == "int32" and type(value) is int:
        return "" if -(2**31) <= value < 2**31 else "a whole number that fits in 32 bits"
    if not isinstance(value, str) or (known := _FORMATS.get(str(name).replace("-", ""))) is None:
        return ""
    try:
        return "" if known[1](value) else known[0]
    except (ValueError, SailplaneError):
        return known[0]
