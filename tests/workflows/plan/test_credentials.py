"""A plan shows where a credential in an ordinary field changes, and not the credential."""

import pytest

from sailplane.api.kinds import ENVIRONMENT_CONFIG
from sailplane.api.redaction import HIDDEN, HIDDEN_AND_NEW
from tests.support import objects as k
from tests.workflows.plan.cluster import manifest


def settings(secret, level):
    return {"DB_PASSWORD": secret, "LOG_LEVEL": level, "URL": f"https://files.example/a?sig={secret}"}


def shown(plan):
    (change,) = plan.changes
    return {each.path.rpartition(".")[2]: (each.before, each.after) for each in change.fields}


async def test_an_object_that_no_provider_compares(cluster):
    config = k.make(ENVIRONMENT_CONFIG.api_version, ENVIRONMENT_CONFIG.kind, "app")
    cluster.add(config | {"data": settings("xyzzy-1", "debug")})
    plan = await cluster.plan(config | {"data": settings("xyzzy-2", "info")})
    assert shown(plan) == {
        "DB_PASSWORD": (HIDDEN, HIDDEN),
        "LOG_LEVEL": ("debug", "info"),
        "URL": (f"https://files.example/a?sig={HIDDEN}", f"https://files.example/a?sig={HIDDEN_AND_NEW}"),
    }


@pytest.mark.parametrize(("is_new", "refresh"), [(True, True), (True, False), (False, False)])
async def test_a_managed_resource(cluster, is_new, refresh):
    def server(secret, level):
        env = [{"name": "API_TOKEN", "value": f"{secret}-token"}]
        return manifest("Server", "s", settings=settings(secret, level), env=env)

    if not is_new:
        cluster.reconciled(server("xyzzy-1", "debug"))
    text = str(await cluster.plan(server("xyzzy-2", "info"), refresh=refresh))
    assert "xyzzy" not in text and "DB_PASSWORD" in text and "'info'" in text
