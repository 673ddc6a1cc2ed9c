"""The credentials that a plugin is served, and their renewal. A stand-in answers for botocore."""

import time
from types import SimpleNamespace

import aiohttp
import pytest

from sailplane.builtin.providers.aws.auth import sessions as module
from sailplane.builtin.providers.aws.auth.sessions import Sessions
from sailplane.errors import SailplaneError
from tests.support.mock_aws import (
    ACCOUNT,
    DEFAULT,
    WEB_IDENTITY,
    access_for,
    keys_file,
    provider_config,
    secret,
)
from tests.support.reader import Snapshot
from tests.support.waiting import eventually


class Sts:
    """A stand-in for STS. Each access key is "<token> <region>", so that a test can tell which login it is for."""

    def __init__(self):
        self.now = time.time()
        self.down = set()

    async def ask(self, access, _):
        if access.region in self.down:
            raise SailplaneError("no answer")
        token = access.login.values["assume_role_with_web_identity"][0]["web_identity_token"]
        return {
            "access_key": f"{token} {access.region}",
            "secret_key": "s",
            "token": "t",
            "expires_at": self.now + 3600,
        }

    async def account(self, access):
        return "999999999999" if access.login.values.get("access_key") == "STRANGER" else ACCOUNT


@pytest.fixture
def sts(monkeypatch):
    sts = Sts()
    monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: sts.now))
    return sts


@pytest.fixture
async def sessions(sts):
    sessions = Sessions(sts)
    yield sessions
    await sessions.close()


async def served(variables, token=None):
    headers = {"Authorization": token or variables["AWS_CONTAINER_AUTHORIZATION_TOKEN"]}
    async with aiohttp.request(
        "GET", variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"], headers=headers
    ) as reply:
        body = await reply.json()
    return body.get("AccessKeyId") or body["message"]


async def test_a_token_is_read_again_before_its_session_expires(sts, sessions):
    reader = Snapshot([secret("first"), provider_config(WEB_IDENTITY)])
    async with sessions.use(await access_for(reader, "eu-west-1"), ACCOUNT, reader) as session:
        variables = await sessions.variables(session)
        reader.objects[0] = secret("second")
        assert await served(variables) == "first eu-west-1"
        sts.now += 2800

        async def is_renewed():
            return await served(variables) == "second eu-west-1"

        await eventually(is_renewed)
    async with sessions.use(await access_for(reader, "eu-west-1"), ACCOUNT, reader) as later:
        assert later is session


async def test_a_renewal_tries_another_region_and_then_keeps_the_old_keys_while_they_last(sts, sessions):
    reader = Snapshot([secret("first"), provider_config(WEB_IDENTITY)])
    for region in ("eu-west-1", "sa-east-1"):
        async with sessions.use(await access_for(reader, region), ACCOUNT, reader) as session:
            variables = await sessions.variables(session)
    sts.down, sts.now = {"sa-east-1"}, sts.now + 3700
    assert await served(variables) == "first eu-west-1"
    sts.down, sts.now = {"sa-east-1", "eu-west-1"}, sts.now + 3500
    assert await served(variables) == "first eu-west-1"
    sts.now += 200
    assert await served(variables) == "cannot log in to AWS: no answer"


async def test_temporary_keys_follow_their_secret_but_not_to_another_account(sessions):
    reader = Snapshot([secret(keys_file("OLD", "t")), provider_config()])
    async with sessions.use(await access_for(reader), ACCOUNT, reader) as session:
        variables = await sessions.variables(session)
        for text in (keys_file("NEW", "t"), keys_file("STRANGER", "t"), "half written"):
            reader.objects[0] = secret(text)
            assert await served(variables) == "NEW"


async def test_a_deleted_provider_configs_credentials_last_only_for_the_calls_in_flight(sessions):
    reader = Snapshot([secret(keys_file("OLD", "t")), provider_config()])
    async with sessions.use(await access_for(reader), ACCOUNT, reader) as session:
        variables = await sessions.variables(session)
        assert await served(variables, "a guess") == "unknown token"
        sessions.forget(DEFAULT)
        assert await served(variables) == "OLD"
    assert await served(variables) == "unknown token"
