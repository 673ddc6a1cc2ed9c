"""A plan of untrusted files sends none of the user's own logins to a KCL module's host that only the files name."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.builtin.functions.modules import Location
from sailplane.errors import SailplaneError
from sailplane.oci.logins import Login
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.plan.trust import KnownFunctions
from tests.support.dependencies import dependency_server


@pytest.fixture
def server(tmp_path, monkeypatch):
    with dependency_server() as server:
        server.wants_login = True
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        auths = {server.host: {"auth": Login("ada", "secret").basic}}
        (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
        yield server


async def is_login_sent(server, tmp_path, location, source_in_cluster):
    composition = {"spec": {"pipeline": [{"input": {"spec": {"source": source_in_cluster}}}]}}

    async def objects(_):
        return {"a": composition}

    cluster = SimpleNamespace(live=SimpleNamespace(objects=objects))
    functions = KnownFunctions(
        FunctionSettings(registries=RegistrySettings(cache=tmp_path / "cache")), cluster
    )
    with pytest.raises(SailplaneError):  # The server has no such module.
        await functions.host.modules.fetch(location)
    await functions.close()
    assert server.calls
    return any("Authorization" in call.headers for call in server.calls)


@pytest.mark.parametrize("is_known", [False, True])
async def test_dockers_login(server, tmp_path, is_known):
    location, known = Location("oci", f"{server.host}/private", "1.0"), f"oci://{server.host}/app"
    assert await is_login_sent(server, tmp_path, location, known if is_known else "") is is_known


@pytest.mark.integration
@pytest.mark.parametrize("is_known", [False, True])
async def test_gits_login(server, tmp_path, monkeypatch, is_known):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    helper = "!echo username=ada; echo password=secret; :"
    subprocess.run(["git", "config", "--global", "credential.helper", helper], check=True)
    location = Location("git", f"{server.url}/private.git")
    assert await is_login_sent(server, tmp_path, location, location.url if is_known else "") is is_known
