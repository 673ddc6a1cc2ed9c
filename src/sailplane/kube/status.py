"""Maps the API server's error responses to the exceptions in `api.errors`."""

import re
from http.client import responses
from typing import Any

import msgspec

from sailplane.api import errors
from sailplane.api.objects import Obj, dig
from sailplane.formats.redaction import REDACTED, Redactor

_BY_CODE: dict[int, type[errors.ApiError]] = {
    400: errors.Invalid,
    401: errors.Forbidden,
    403: errors.Forbidden,
    409: errors.Conflict,
    410: errors.Expired,
    413: errors.Invalid,
    422: errors.Invalid,
    502: errors.Unreachable,
    503: errors.Unreachable,
    504: errors.Unreachable,
}

# Server-side apply reports an object that does not fit its schema as an internal error.
_SCHEMA_MISMATCH = "failed to create typed patch object"

# Matches from where an error message starts to quote the request to its end, since the form of the quote varies.
_QUOTATION = re.compile(r'(, got |Invalid value: (?="?(?:\{|map\[))|cannot unmarshal ).*', re.DOTALL)


def failure_of_answer(code: int, body: bytes) -> errors.ApiError:
    try:
        status = msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        status = None
    # When a request times out, the API server answers with a Status that lacks its kind.
    if dig(status, "kind") != "Status" and dig(status, "status") != "Failure":
        said = _gist(code, dig(status, "message") or body[:2000].decode(errors="replace"))
        status = {"message": f"the server answered {code}" + (f": {said}" if said else "")}
    return failure_of_status({**status, "code": code})


def _gist(code: int, said: object) -> str:
    """One line from a gateway's answer. A web page, or JSON with no message, says no more than its status does."""
    text = " ".join(str(said).split())
    return responses.get(code, "") if text[:1] in ("", "<", "{", "[") else text[:200]


def failure_of_status(status: Obj) -> errors.ApiError:
    code, reason = status.get("code") or 0, status.get("reason") or ""
    message = status.get("message") or f"the server answered {code}"
    kind = _BY_CODE.get(code, errors.ApiError)
    if code == 404:
        # A 404 that names an object means that the object is absent. Any other 404 means that the kind is not served.
        kind = errors.NotFound if dig(status, "details", "name") else errors.KindNotServed
    elif code == 401:
        message = "the cluster did not accept the credentials; they may have expired, or be another cluster's"
    elif reason == "AlreadyExists":
        kind = errors.AlreadyExists
    elif _SCHEMA_MISMATCH in message:
        kind = errors.Invalid
    elif "Too large resource version" in message:  # etcd was restored or replaced.
        kind = errors.Expired
    return kind(message, code=code, reason=reason)


def without_secret_values(message: str, sent: Any) -> str:
    """A message about a Secret, without anything that the server or a webhook quoted from it."""
    if isinstance(sent, list):  # A JSON patch.
        values = [dig(operation, "value") for operation in sent]
    else:
        values = [dig(sent, "data"), dig(sent, "stringData")]
    texts = [text for value in values for text in (value.values() if isinstance(value, dict) else [value])]
    return Redactor(str(text) for text in texts if text)(_QUOTATION.sub(rf"\1{REDACTED}", message))
