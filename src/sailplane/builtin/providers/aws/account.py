"""The account that credentials belong to, which a few kinds need in order to spell their ARN.

STS is asked on first need, by this module run as a short-lived child. That keeps botocore's tens of
megabytes out of the controller, and gives the call the same bare environment as the plugin's.
"""

import asyncio
import json
import sys
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from sailplane.errors import SailplaneError
from sailplane.programs import children

if TYPE_CHECKING:
    from sailplane.builtin.providers.aws.access import Access

_TIMEOUT = 60.0


class Accounts:
    def __init__(self) -> None:
        self._known: dict[str, tuple[bytes, str]] = {}
        self._asking: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, access: "Access") -> str:
        serves_sts = not access.services or "sts" in access.services
        client = {
            "aws_access_key_id": access.credentials.access_key,
            "aws_secret_access_key": access.credentials.secret_key,
            "aws_session_token": access.credentials.token or None,
            "region_name": access.home_region,
            "endpoint_url": access.url if access.url and serves_sts else None,
        }
        question = json.dumps(client).encode()
        async with self._asking[access.name]:
            if self._known.get(access.name, (b"",))[0] != question:
                self._known[access.name] = question, await _ask(question, access)
            return self._known[access.name][1]


async def _ask(question: bytes, access: "Access") -> str:
    # The child must import what this process does, however that was installed.
    environment = access.environment() | {"PYTHONPATH": ":".join(filter(None, sys.path))}
    finished = await children.run(
        [sys.executable, "-P", "-m", __name__], env=environment, stdin=question, timeout=_TIMEOUT
    )
    if finished.returncode != 0:
        cause = finished.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise SailplaneError(f"ProviderConfig {access.name}: cannot learn its account from STS: {cause}")
    return finished.stdout.decode().strip()


def _answer(client: dict[str, Any]) -> None:
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.session import Session

    config = Config(connect_timeout=10, read_timeout=10, retries={"total_max_attempts": 2})
    try:
        sts = Session().create_client("sts", config=config, **client)
        sys.stdout.write(sts.get_caller_identity()["Account"])
    except ClientError as error:
        sys.exit(f"it answered {error.response['Error'].get('Code')}")
    except (BotoCoreError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _answer(json.load(sys.stdin))
