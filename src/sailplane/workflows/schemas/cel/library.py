"""The functions that Kubernetes adds to CEL.

The evaluator cannot hold values of our own types. So a URL, an address, a range, a quantity, a version and a format
each travel as bytes in a canonical spelling, which makes `==` and `string()` work on them.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice, pairwise
from typing import Any

from cel_expr_python import cel
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from sailplane.errors import SailplaneError
from sailplane.formats.quantities import exact_quantity
from sailplane.formats.regexes import compile_regex
from sailplane.formats.versions import parse_version
from sailplane.workflows.schemas.cel import network
from sailplane.workflows.schemas.cel.network import parse_cidr, parse_ip, parse_url
from sailplane.workflows.schemas.value_formats import unmet_format

_NUMBER = r"(?:0|[1-9][0-9]*)"
_PRERELEASE = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-{_PRERELEASE}(?:\.{_PRERELEASE})*)?(?:\+.+)?")
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = rf"(?=[^/]{{1,253}}(?:/|\Z)){_LABEL}(?:\.{_LABEL})*"
_NAME = r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_NAMES = {
    "dns1123Label": rf"(?=.{{1,63}}\Z){_LABEL}",
    "dns1123Subdomain": _SUBDOMAIN,
    "dns1035Label": rf"(?=[a-z].{{0,62}}\Z){_LABEL}",
    "qualifiedName": rf"(?:{_SUBDOMAIN}/)?{_NAME}",
    "labelValue": rf"(?:{_NAME})?",
}
_FORMATS = [*_NAMES, *(f"{each}Prefix" for each in _NAMES if each.startswith("dns"))]
_FORMATS += ["uri", "uuid", "byte", "date", "datetime"]
_KINDS = ("bool", "bytes", "double", "duration", "int", "list", "map", "string", "timestamp", "uint")


def has_format(name: str, text: str) -> bool:
    if name.endswith("Prefix"):
        # The API server appends letters to a prefix, so it may end in a dash.
        name, text = name.removesuffix("Prefix"), text[:-2] + "a" if text[1:].endswith("-") else text
    return bool(re.fullmatch(_NAMES[name], text)) if name in _NAMES else not unmet_format(text, name)


def _quantity(amount: Decimal) -> bytes:
    return f"quantity {amount.normalize() + 0:f}".encode()


def _amount(value: bytes | int) -> Decimal:
    return Decimal(value if isinstance(value, int) else value.removeprefix(b"quantity ").decode())


def _integer(quantity: bytes) -> int:
    if (amount := _amount(quantity)) != int(amount) or abs(amount) >= 2**63:
        raise ValueError("the quantity is not a whole number that fits in 64 bits")
    return int(amount)


def _semver(text: str, normalizes: bool = False) -> bytes:
    if normalizes:
        parts = [re.sub(r"^0+(?=[0-9])", "", each) for each in text.removeprefix("v").split(".", 2)]
        text = ".".join([*parts, "0", "0"][:3])
    if len(text) <= 512 and _SEMVER.fullmatch(text):
        with suppress(SailplaneError):
            return str(parse_version(text)._replace(metadata="")).encode()
    raise ValueError("the value is not a version such as 1.2.3")


def _compare(first: bytes, second: bytes) -> int:
    def order(value: bytes) -> Any:
        return _amount(value) if value.startswith(b"quantity ") else parse_version(value.decode()).order

    return int(order(first) > order(second)) - int(order(first) < order(second))


def _succeeds(convert: Callable[..., object]) -> Callable[..., bool]:
    def test(*arguments: Any) -> bool:
        try:
            convert(*arguments)
        except (ValueError, SailplaneError):
            return False
        return True

    return test


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode()


def _contains(outer: bytes, inner: str | bytes) -> bool:
    wide, narrow = (parse_cidr(_text(each)).network for each in (outer, inner))
    return wide.prefixlen <= narrow.prefixlen and narrow.network_address in wide


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    def matches() -> Iterator[str]:
        end = -1
        for each in compile_regex(pattern).finditer(text):
            # Go passes over an empty match that directly follows another match.
            if each.end() > end:
                yield each.group()
            end = each.end()

    return list(islice(matches(), most if most >= 0 else None))


def _index_in_text(text: str, part: str, start: int = 0) -> int:
    if start < 0:
        raise ValueError("the index is out of range")
    return text.find(part, start)


def _last_index_in_text(text: str, part: str, start: int | None = None) -> int:
    if start is not None and start < 0:
        raise ValueError("the index is out of range")
    return text.rfind(part, 0, None if start is None else start + len(part))


def _indexes(items: list[Any], wanted: Any) -> list[int]:
    return [index for index, each in enumerate(items) if each == wanted] or [-1]


def _returned(value: Any) -> Any:
    """The evaluator hands us times and durations as Python's types, but takes them back only as messages."""
    if isinstance(value, timedelta):
        (duration := Duration()).FromTimedelta(value)
        return duration
    if isinstance(value, datetime):
        (time := Timestamp()).FromDatetime(value)
        return time
    return value


def _sum(items: list[Any]) -> Any:
    return _returned(sum(items[1:], items[0])) if items else 0


def _merged(maps: list[dict[Any, Any]]) -> dict[Any, Any]:
    merged = {key: value for each in maps for key, value in each.items()}
    if len(merged) < sum(map(len, maps)):
        raise ValueError("two entries have the same key")
    return merged


def _of_url(part: str) -> Callable[[bytes], Any]:
    return lambda url: getattr(parse_url(url.decode()), part)


def _of_ip(read: Callable[[Any], Any]) -> Callable[[bytes], Any]:
    return lambda address: read(parse_ip(address.decode()))


def _format(name: str) -> Callable[[], bytes]:
    return lambda: name.encode()


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "list.isSorted()": lambda items: all(a <= b for a, b in pairwise(items)),
    "list.merged_()": _merged,
    "list.sum()": _sum,
    "list.min()": lambda items: _returned(min(items)),
    "list.max()": lambda items: _returned(max(items)),
    **{f"list.indexOf_({kind})": lambda items, item: _indexes(items, item)[0] for kind in _KINDS},
    **{f"list.lastIndexOf_({kind})": lambda items, item: _indexes(items, item)[-1] for kind in _KINDS},
    "string.indexOf_(string)": _index_in_text,
    "string.indexOf_(string, int)": _index_in_text,
    "string.lastIndexOf_(string)": _last_index_in_text,
    "string.lastIndexOf_(string, int)": _last_index_in_text,
    "string.find(string)": lambda text, pattern: "".join(_find_all(text, pattern, 1)),
    "string.findAll(string)": _find_all,
    "string.findAll(string, int)": _find_all,
    "url(string)": lambda text: parse_url(text) and text.encode(),
    "isURL(string)": _succeeds(parse_url),
    "bytes.getScheme()": _of_url("scheme"),
    "bytes.getHost()": _of_url("host"),
    "bytes.getHostname()": _of_url("hostname"),
    "bytes.getPort()": _of_url("port"),
    "bytes.getEscapedPath()": _of_url("escaped_path"),
    "bytes.getQuery()": _of_url("query"),
    "quantity(string)": lambda text: _quantity(exact_quantity(text)),
    "isQuantity(string)": _succeeds(exact_quantity),
    "sign(bytes)": lambda quantity: _compare(quantity, _quantity(Decimal())),
    "bytes.isInteger()": _succeeds(_integer),
    "bytes.asInteger()": _integer,
    "bytes.asApproximateFloat()": lambda quantity: float(_amount(quantity)),
    **{f"bytes.add({kind})": lambda a, b: _quantity(_amount(a) + _amount(b)) for kind in ("bytes", "int")},
    **{f"bytes.sub({kind})": lambda a, b: _quantity(_amount(a) - _amount(b)) for kind in ("bytes", "int")},
    "bytes.compareTo(bytes)": _compare,
    "bytes.isGreaterThan(bytes)": lambda first, second: _compare(first, second) > 0,
    "bytes.isLessThan(bytes)": lambda first, second: _compare(first, second) < 0,
    "semver(string)": _semver,
    "semver(string, bool)": _semver,
    "isSemver(string)": _succeeds(_semver),
    "isSemver(string, bool)": _succeeds(_semver),
    "bytes.major()": lambda version: parse_version(version.decode()).major,
    "bytes.minor()": lambda version: parse_version(version.decode()).minor,
    "bytes.patch()": lambda version: parse_version(version.decode()).patch,
    "ip(string)": lambda text: str(parse_ip(text)).encode(),
    "isIP(string)": _succeeds(parse_ip),
    "ip.isCanonical(string)": lambda text: str(parse_ip(text)) == text,
    "bytes.family()": _of_ip(lambda address: address.version),
    "bytes.isUnspecified()": _of_ip(lambda address: address.is_unspecified),
    "bytes.isLoopback()": _of_ip(lambda address: address.is_loopback),
    "bytes.isLinkLocalUnicast()": _of_ip(lambda address: address.is_link_local),
    "bytes.isLinkLocalMulticast()": _of_ip(network.is_link_local_multicast),
    "bytes.isGlobalUnicast()": _of_ip(network.is_global_unicast),
    "cidr(string)": lambda text: str(parse_cidr(text)).encode(),
    "isCIDR(string)": _succeeds(parse_cidr),
    **{
        f"bytes.containsIP({kind})": lambda cidr, ip: parse_ip(_text(ip)) in parse_cidr(cidr.decode()).network
        for kind in ("bytes", "string")
    },
    **{f"bytes.containsCIDR({kind})": _contains for kind in ("bytes", "string")},
    "bytes.ip()": lambda cidr: cidr.partition(b"/")[0],
    "bytes.masked()": lambda cidr: str(parse_cidr(cidr.decode()).network).encode(),
    "bytes.prefixLength()": lambda cidr: parse_cidr(cidr.decode()).length,
    **{f"format.{name}()": _format(name) for name in _FORMATS},
    "format.named(string)": lambda name: [name.encode()] if name in _FORMATS else [],
    "bytes.validate(string)": lambda name, text: (
        [] if has_format(name.decode(), text) else [[f"the value is not a {name.decode()}"]]
    ),
}
"""By signature. `spelling.py` calls the names that end in `_`, and turns the last two results into optional values."""


def declarations() -> list[Any]:
    types = {kind: getattr(cel.Type, kind.upper()) for kind in _KINDS}
    overloads: dict[str, list[Any]] = {}
    for signature, function in FUNCTIONS.items():
        name, _, arguments = signature.removesuffix(")").partition("(")
        receiver, _, method = name.partition(".")
        is_member = receiver in types
        kinds = [*([receiver] if is_member else []), *filter(None, arguments.split(", "))]
        overload = cel.Overload(signature, cel.Type.DYN, [types[each] for each in kinds], is_member, function)
        overloads.setdefault(method if is_member else name, []).append(overload)
    return [cel.FunctionDecl(name, each) for name, each in overloads.items()]
