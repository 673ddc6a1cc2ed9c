"""The ways in which a request to the Kubernetes API fails."""

from sailplane.errors import SailplaneError


class ApiError(SailplaneError):
    def __init__(self, message: str, *, code: int = 0, reason: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason


class NotFound(ApiError):
    """The object does not exist."""


class KindNotServed(ApiError):
    """The API server does not serve the kind, or not in this version."""


class AlreadyExists(ApiError):
    """A create failed because an object of that name exists."""


class Conflict(ApiError):
    """The object has changed since it was read, or another manager owns a field."""


class Forbidden(ApiError):
    """RBAC or an admission policy refused the request."""


class Invalid(ApiError):
    """The object does not fit its schema."""


class Expired(ApiError):
    """The resourceVersion of a watch or of a paged list is too old."""


class Unreachable(ApiError):
    """The API server did not answer. A write may or may not have happened."""
