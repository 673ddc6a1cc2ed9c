"""URLs, IP addresses and CIDR ranges as Go's standard library reads them, which is stricter than Python's."""

import re
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote

_URL = re.compile(
    r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):|(?=/))"
    r"(?:(?(scheme)//|(?!))(?:(?P<user>[^/?]*)@)?(?P<host>[^/?]*))?(?P<path>[^?]*)(?:\?(?P<query>.*))?"
)
_HOST = re.compile(r"(\[[^\]]*\]|(?!\[)[\w.~!$&'()*+,;=:<>\"%\[\]-]*?)(?::([0-9]*))?")
_USER = re.compile(r"[\w.~!$&'()*+,;=:%@-]*", re.ASCII)
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")
_ESCAPED_PATH = re.compile(r"[\w.~!$&'()*+,;=:@%/\[\]-]*", re.ASCII)


class Url(NamedTuple):
    scheme: str
    host: str
    hostname: str
    port: str
    escaped_path: str
    query: dict[str, list[str]]


def parse_url(text: str) -> Url:
    """An absolute URL or an absolute path."""
    _split(text)  # Whether it is valid is decided with the fragment in place.
    found, host = _split(text.partition("#")[0])
    path = found["path"] if found["path"].startswith("/") else ""
    escaped = path if _ESCAPED_PATH.fullmatch(path) else quote(unquote(path), safe="$&+,/:;=@")
    pairs = (
        each for each in (found["query"] or "").split("&") if not (";" in each or _BAD_ESCAPE.search(each))
    )
    query = parse_qs("&".join(pairs), keep_blank_values=True)
    return Url((found["scheme"] or "").lower(), host[0], host[1].strip("[]"), host[2] or "", escaped, query)


def _split(text: str) -> tuple[re.Match[str], re.Match[str]]:
    found = None if re.search(r"[\0-\x1f\x7f]", text) else _URL.fullmatch(text)
    host = _HOST.fullmatch(found["host"] or "") if found else None
    if not (found and host and _USER.fullmatch(found["user"] or "")):
        raise ValueError("the value is not a URL")
    has_bad_port = ":" in host[1] and not host[1].startswith("[") and host[2] is None
    if has_bad_port or (found["path"].startswith("/") and _BAD_ESCAPE.search(found["path"])):
        raise ValueError("the value is not a URL")
    return found, host


def parse_ip(text: str) -> IPv4Address | IPv6Address:
    try:
        address = ip_address(text)
    except ValueError:
        raise ValueError("the value is not an IP address") from None
    if isinstance(address, IPv6Address) and (address.scope_id or address.ipv4_mapped):
        raise ValueError("an IPv6 address may neither have a zone nor wrap an IPv4 address")
    return address


class Cidr(NamedTuple):
    address: IPv4Address | IPv6Address
    """As written, which need not be the first address of the range."""
    length: int

    @property
    def network(self) -> IPv4Network | IPv6Network:
        return ip_network(str(self), strict=False)

    def __str__(self) -> str:
        return f"{self.address}/{self.length}"


def parse_cidr(text: str) -> Cidr:
    found = re.fullmatch(r"([^/]*)/(0|[1-9][0-9]{0,2})", text)
    if not found or int(found[2]) > (address := parse_ip(found[1])).max_prefixlen:
        raise ValueError("the value is not a range of addresses such as 10.0.0.0/16")
    return Cidr(address, int(found[2]))


def is_link_local_multicast(address: IPv4Address | IPv6Address) -> bool:
    first = address.packed
    return first[:3] == b"\xe0\0\0" if address.version == 4 else first[0] == 0xFF and first[1] & 0xF == 2


def is_global_unicast(address: IPv4Address | IPv6Address) -> bool:
    """Private addresses count, unlike in Python's `is_global`."""
    is_special = (
        address.is_unspecified or address.is_loopback or address.is_multicast or address.is_link_local
    )
    return not is_special and str(address) != "255.255.255.255"
