"""Access tokens for a `Login`, for the calls that do not go through the plugin."""

import asyncio
import json
import os
import time
import warnings
from datetime import UTC, datetime
from typing import Any

from sailplane.builtin.providers.gcp.auth.credentials import Login
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"]
_TIMEOUT = 30


class Tokens:
    """Logs in on first use, and again when the token is about to expire."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._credentials: Any = None
        self._renewing = asyncio.Lock()

    @property
    def seconds_left(self) -> float:
        """How long the last token stays valid, or 0 if that is not known."""
        expiry: datetime | None = self._credentials and self._credentials.expiry
        return expiry.replace(tzinfo=UTC).timestamp() - time.time() if expiry else 0.0

    async def get(self) -> str:
        if self.login.access_token:
            return self.login.access_token
        async with self._renewing:
            if not (self._credentials and self._credentials.valid):
                self._credentials = await asyncio.to_thread(_log_in, self.login)
            return str(self._credentials.token)


def _log_in(login: Login) -> Any:
    import google.auth
    import requests
    from google.auth import exceptions, impersonated_credentials
    from google.auth.transport.requests import Request

    library: Any = google.auth  # Its functions have no types.
    try:
        with requests.Session() as session, warnings.catch_warnings(action="ignore"):
            session.verify = os.environ.get("SSL_CERT_FILE") or True
            send = Request(session)

            def request(*arguments: Any, **options: Any) -> Any:
                return send(*arguments, **{"timeout": _TIMEOUT} | options)

            if login.key:
                credentials, _ = library.load_credentials_from_dict(json.loads(login.key), request=request)
            else:
                credentials, _ = library.default(request=request)
            # A person's login has its scopes already, and Google refuses a request for others.
            credentials = library.credentials.with_scopes_if_required(credentials, _SCOPES)
            if login.impersonated:
                acting: Any = impersonated_credentials.Credentials
                credentials = acting(credentials, login.impersonated, _SCOPES)
            credentials.refresh(request)
    except (exceptions.GoogleAuthError, OSError, ValueError, KeyError, TypeError) as error:
        said = str(error.args[0]) if isinstance(error, exceptions.RefreshError) else str(error)
        raise SailplaneError(f"cannot fetch token: {Redactor(login.secrets)(said)}") from None
    return credentials
