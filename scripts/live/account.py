"""The AWS account as botocore sees it, to check Sailplane's claims independently."""

import functools
import re
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

_ABSENT = re.compile(r"NotFound|NoSuch|NonExistent|DoesNotExist|^404$")


class LiveError(Exception):
    """The run cannot go on. The message is for the user."""


def is_absent(error: ClientError) -> bool:
    return bool(_ABSENT.search(error.response["Error"].get("Code", "")))


class Account:
    def __init__(self, profile: str, region: str) -> None:
        self.profile = profile
        self._session = botocore.session.Session(profile=profile)
        self.client = functools.cache(self._client)
        try:
            self.region: str = region or self._session.get_config_variable("region")
            if not self.region:
                raise LiveError(f"The profile {profile} has no region. Give one, as in REGION=eu-west-1.")
            caller = self.client("sts").get_caller_identity()
        except (BotoCoreError, ClientError) as error:
            raise LiveError(f"Cannot log in with the profile {profile}: {error}") from None
        self.number: str = caller["Account"]
        self.caller: str = caller["Arn"]

    def _client(self, service: str) -> Any:
        config = Config(retries={"mode": "standard"}, connect_timeout=10, read_timeout=30)
        return self._session.create_client(service, self.region, config=config)

    def arn(self, service: str, region: str, resource: str) -> str:
        return f"arn:{self.caller.split(':')[1]}:{service}:{region}:{self.number}:{resource}"

    @property
    def endpoint(self) -> str:
        return str(self.client("sts").meta.endpoint_url)

    def private_values(self) -> list[str]:
        """The values to keep out of the report: the keys, and the names of the account and the user.

        A session's name is often an email address.
        """
        values = [self.number, *self.caller.split("/")[1:]]
        try:
            return [*values, *filter(None, self._session.get_credentials().get_frozen_credentials()[:3])]
        except (BotoCoreError, ClientError):  # The login has expired. The report is wanted all the same.
            return values
