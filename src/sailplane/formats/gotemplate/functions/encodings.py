"""Sprig's functions for JSON, hashes, URLs and versions."""

import base64
import hashlib
import json
import re
import secrets
import uuid
import zlib
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from sailplane.errors import SailplaneError
from sailplane.formats.gojson import marshal, marshal_indented
from sailplane.formats.gotemplate.values import Callee, limited, plain
from sailplane.formats.goverbs import Int, Struct
from sailplane.formats.versions import Version, parse_range, parse_version


def _from_json(text: str) -> Any:
    """As in Go, every number becomes a float."""
    try:
        return json.loads(text, parse_int=float, parse_constant=int)
    except ValueError:
        raise SailplaneError("the text is not JSON") from None


def _from_json_or_nothing(text: str) -> Any:
    try:
        return _from_json(text)
    except SailplaneError:
        return None


def _hasher(name: str) -> Callee:
    return Callee(
        "s", lambda text: hashlib.new(name, text.encode(), usedforsecurity=False).hexdigest(), is_deep=True
    )


def _parse_url(text: str) -> dict[str, str]:
    if re.search(r"[\x00-\x1f\x7f]|^[^?]*%(?![0-9a-fA-F]{2})", text):
        raise SailplaneError("the text is not a URL")
    url = urlsplit(text)
    if not (url.scheme or url.netloc):  # urlsplit strips leading spaces, which Go keeps.
        url = url._replace(path=re.split("[?#]", text)[0])
    user, _, host = url.netloc.rpartition("@")
    is_opaque = bool(url.scheme and not url.netloc and not url.path.startswith("/"))
    return {
        "scheme": url.scheme,
        "host": host,
        "hostname": host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0],
        "path": "" if is_opaque else unquote(url.path),
        "query": url.query,
        "opaque": url.path if is_opaque else "",
        "fragment": unquote(url.fragment),
        "userinfo": user,
    }


def _join_url(parts: dict[str, str]) -> str:
    scheme, user, host, path, opaque, query, fragment = (
        parts.get(name, "") for name in ("scheme", "userinfo", "host", "path", "opaque", "query", "fragment")
    )
    authority = (user and user + "@") + host
    path = quote(path if not (host and path) or path[0] == "/" else "/" + path, safe="/$&+,:;=@")
    rest = opaque or ("//" if authority or (scheme and path) else "") + authority + path
    fragment = fragment and "#" + quote(fragment, "/$&+,:;=@?!()*")
    return (scheme and scheme + ":") + rest + (query and "?" + query) + fragment


def _version(text: str) -> Struct:
    version = parse_version(text)
    facts = {
        "Major": version.major,
        "Minor": version.minor,
        "Patch": version.patch,
        "Prerelease": version.prerelease,
        "Metadata": version.metadata,
        "Original": text,
        "String": str(version),
    }
    raised = {
        "IncMajor": Version(version.major + 1, 0, 0),
        "IncMinor": Version(version.major, version.minor + 1, 0),
        "IncPatch": Version(version.major, version.minor, version.patch + (not version.prerelease)),
    }

    def compare(other: Any) -> Int:
        if not isinstance(other, Struct) or not isinstance(other.native, Version):
            raise SailplaneError("it compares with the result of semver")
        return Int((version.order > other.native.order) - (version.order < other.native.order))

    methods = {
        "Compare": Callee("a", compare),
        "LessThan": Callee("a", lambda other: compare(other) < 0),
        "GreaterThan": Callee("a", lambda other: compare(other) > 0),
        "Equal": Callee("a", lambda other: compare(other) == 0),
    } | {name: Callee("", lambda each=each: _version(str(each))) for name, each in raised.items()}
    return Struct("*semver.Version", str(version), facts | methods, str(version), version)


FUNCTIONS = {
    "toJson": Callee("a", lambda value: marshal(plain(value)), is_deep=True),
    "toRawJson": Callee("a", lambda value: marshal(plain(value), html_safe=False), is_deep=True),
    "toPrettyJson": Callee("a", lambda value: marshal_indented(plain(value)), is_deep=True),
    "fromJson": Callee("s", _from_json_or_nothing, is_deep=True),
    "mustFromJson": Callee("s", _from_json, is_deep=True),
    **{f"{name}sum": _hasher(name) for name in ("sha1", "sha256", "sha512")},
    "adler32sum": Callee("s", lambda text: str(zlib.adler32(text.encode())), is_deep=True),
    "randBytes": Callee("i", lambda count: base64.b64encode(secrets.token_bytes(limited(count))).decode()),
    "uuidv4": Callee("", lambda: str(uuid.uuid4())),
    "urlParse": Callee("s", _parse_url),
    "urlJoin": Callee("m", _join_url),
    "semver": Callee("s", _version),
    "semverCompare": Callee("ss", lambda wanted, version: parse_range(wanted).allows(parse_version(version))),
}
