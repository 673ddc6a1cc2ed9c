"""Classifies a plugin's error by its text: the request was refused, was throttled, or has an unknown outcome."""

import re
from dataclasses import dataclass

# With these statuses a proxy says that it gave up on a request, which the cloud may still have carried out.
_TIMEOUTS = (408, 499)
# These patterns hold for every plugin. They come from HTTP, Go's libraries, the plugin SDK and our own pool.
_BEFORE_STATUS = r"status[ _]?(?:code)?[:=]? ?|(?:GET|HEAD|POST|PUT|PATCH|DELETE) \S+: |HTTP "
_THROTTLED = r"Throttl|TooManyRequests|Rate exceeded|\b429\b"
_DENIED = r"Unauthorized|not authorized"
_NO_CONNECTION = r"connect: connection refused|no such host|x509: "
_NOT_SENT = rf"{_NO_CONNECTION}|^the request was not sent: "
_NO_ANSWER = (
    r"context (deadline exceeded|canceled)|\bEOF\b|connection reset|broken pipe|i/o timeout|Client\.Timeout"
    r"|waiting for|timeout while"
)


@dataclass(frozen=True, slots=True)
class ErrorPatterns:
    """The regular expressions that one cloud adds to the common ones. An error that none matches is unknown."""

    before_status: tuple[str, ...] = ()
    """The text in front of an HTTP status."""
    throttled: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    """The caller lacks a permission."""
    not_sent: tuple[str, ...] = ()
    """The cloud's client gave up before it sent the request."""
    no_answer: tuple[str, ...] = ()
    """The request may have been sent, but no usable answer came."""
    rewrites: tuple[tuple[str, str], ...] = ()
    """Patterns and their replacements, which take the noise out of an error before a user sees it."""

    def may_have_acted(self, error: str) -> bool:
        """Whether a create that failed with this error could have taken effect. Only a known refusal rules it out."""
        statuses = self._statuses(error)
        if _matches(error, _NOT_SENT, *self.not_sent):
            return any(status and not _is_refusal(status) for status in statuses)
        is_refused = statuses and all(map(_is_refusal, statuses))
        return not is_refused or _matches(error, _NO_ANSWER, *self.no_answer)

    def is_throttled(self, error: str) -> bool:
        return _matches(error, _THROTTLED, *self.throttled)

    def is_outage(self, error: str) -> bool:
        """Whether a call failed because the cloud was unreachable, broken or busy."""
        if _matches(error, _NO_ANSWER, _NO_CONNECTION, *self.no_answer) or self.is_throttled(error):
            return True
        return not all(map(_is_refusal, self._statuses(error)))

    def is_inconclusive(self, error: str) -> bool:
        """Whether a read failed for a reason that says nothing of the resource: an outage, or a missing permission.

        Any other error means that this particular ID was rejected, and a retry would fail in the same way.
        """
        is_denied = _matches(error, _DENIED, *self.denied) or not {401, 403}.isdisjoint(self._statuses(error))
        return is_denied or self.is_outage(error)

    def _statuses(self, error: str) -> list[int]:
        """The HTTP statuses in the error's text. Some clients report 0 for a request that got no answer."""
        before = "|".join((_BEFORE_STATUS, *self.before_status))
        return [
            int(each["status"])
            for each in re.finditer(rf"(?i)\b(?:{before})(?P<status>0|[1-5]\d\d)\b", error)
        ]


def _matches(error: str, *patterns: str) -> bool:
    return any(re.search(pattern, error) for pattern in patterns)


def _is_refusal(status: int) -> bool:
    return 400 <= status < 500 and status not in _TIMEOUTS
