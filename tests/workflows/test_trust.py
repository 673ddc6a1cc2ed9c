"""Files alone make `plan`, `validate` and `render` run no plugin and send no credential."""

import json
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from sailplane.api.kinds import COMPOSITION
from sailplane.api.objects import GVK, Key
from sailplane.api.packages import ENDPOINT
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.functions.modules import Location, Modules
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.pipeline.contract import Request, State
from sailplane.workflows.plan import trust
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster
from sailplane.workflows.render.functions import _require_local
from sailplane.workflows.validate.run import ValidateSettings, validate
from tests.support import objects as k
from tests.support.confluent import CLUSTER, KEY, SECRET
from tests.support.packages import contrib
from tests.support.planning import planned
from tests.support.providers import HOME, configured, managed, provide
from tests.support.reader import Snapshot
from tests.support.serving import serving

KCL = "crossplane-contrib/function-kcl"


@pytest.fixture
def stranger():
    """A server that only the files name, and the requests that it gets."""
    calls = []
    with serving(lambda call: (calls.append(call), (404, {"error_code": 40403}))[1]) as url:
        yield url, calls


def package(kind, name, address, **more):
    return k.make("pkg.crossplane.io/v1", kind, name, spec={"package": address}, **more)


class Stored:
    """In place of `LiveCluster`."""

    def __init__(self, *objects):
        self._objects = objects

    async def objects(self, gvk):
        return {Key.of(each): each for each in self._objects if GVK.of(each) == gvk}

    async def get(self, gvk, key):
        return (await self.objects(gvk)).get(key)


def functions(*stored):
    return trust.KnownFunctions(
        FunctionSettings(), SimulatedCluster(Stored(*stored), Builtins(ProviderSettings()))
    )


def composition(**spec):
    return k.make(COMPOSITION.api_version, "Composition", "a", spec={"pipeline": [{"input": {"spec": spec}}]})


@pytest.fixture
def fetched(monkeypatch):
    """The plugins that something tries to get, none of which exists."""
    asked = []

    async def fetch(self, address):
        asked.append(address.version)
        raise SailplaneError("there is no such plugin")

    monkeypatch.setattr("sailplane.programs.plugins.PluginFinder.fetch", fetch)
    return asked


@pytest.mark.parametrize(
    ("installed", "runs_any", "versions"),
    [("", False, []), ("", True, ["2.0.0"]), ("1.0.0", False, ["1.0.0"]), ("2.0.0", False, ["2.0.0"])],
)
async def test_a_plan_runs_only_the_plugins_that_the_cluster_has(fetched, installed, runs_any, versions):
    old, new = (package("Provider", "a", f"terraform://acme/thing:{each}") for each in (installed, "2.0.0"))
    world = SimulatedCluster(Stored(*([old] if installed else [])), Builtins(ProviderSettings()))
    await world.learn_providers([new], runs_any=runs_any)
    assert fetched == versions


@pytest.mark.parametrize("runs_plugins", [False, True])
async def test_validate_runs_a_plugin_only_if_asked(fetched, tmp_path, runs_plugins):
    (file := tmp_path / "a.json").write_text(
        json.dumps(package("Provider", "a", "terraform://acme/thing:1.0.0"))
    )
    report = await validate([], [str(file)], ValidateSettings(runs_plugins=runs_plugins))
    assert bool(fetched) == runs_plugins != ("--trust-files" in str(report.findings))


async def test_a_function_is_called_only_where_the_cluster_calls_it():
    stored, moved = (
        package("Function", "f", "example.org/f:v1", annotations={ENDPOINT: f"127.0.0.1:{port}"})
        for port in (1, 2)
    )
    assert await functions(stored).for_composition("f", Snapshot([stored]))
    for known in (functions(stored), functions()):
        with pytest.raises(SailplaneError, match=r"make or change Function.*--trust-files"):
            await known.for_composition("f", Snapshot([moved]))


async def test_a_program_that_only_the_files_have_runs_only_if_it_is_confined(monkeypatch):
    async def ran(request):
        return "ran"

    async def run(image, *stored):
        request = Request(State(), State(), {"spec": {"source": "a = 1"}})
        return await functions(*stored).builtin(image, "composition")(request)

    monkeypatch.setattr(Functions, "builtin", lambda *_: ran)
    monkeypatch.setattr(trust, "missing_protections", list)
    assert await run(KCL) == await run("python://f", package("Function", "f", "python://f")) == "ran"
    with pytest.raises(SailplaneError, match="only the files install python://f"):
        await run("python://f")
    monkeypatch.setattr(trust, "missing_protections", lambda: ["reading files"])
    assert await run(KCL, composition(source="a = 1")) == "ran"
    with pytest.raises(SailplaneError, match="cannot confine it"):
        await run(KCL, composition(source="a = 2"))


@pytest.mark.parametrize(
    ("url", "username", "is_fetched"),
    [
        ("modules.example.org/b", "me", True),
        ("https://git.example.org/b", "me", True),
        ("new.example.org/b", "", True),
        ("new.example.org/b", "me", False),
        ("https://new.example.org/://modules.example.org/b", "me", False),
    ],
)
async def test_a_modules_login_goes_only_to_a_known_host(monkeypatch, url, username, is_fetched):
    async def fetch(self, location):
        return location

    monkeypatch.setattr(Modules, "fetch", fetch)
    stored = composition(
        source="oci://modules.example.org/a", dependencies='a = {git = "https://git.example.org/a"}'
    )
    fetching = functions(stored).host.modules.fetch(location := Location("oci", url, username=username))
    if is_fetched:
        assert await fetching == replace(location, is_anonymous=url.startswith("new."))
    else:
        with pytest.raises(SailplaneError, match="--trust-files"):
            await fetching


async def test_a_plan_reaches_nothing_that_only_its_files_name(plane, kube, stranger, unique):
    url, calls = stranger
    await provide(kube, "provider-confluent", contrib("provider-confluent"))
    login = {"kafka_api_key": KEY, "kafka_api_secret": SECRET}
    secret, config = configured("confluent.crossplane.io/v1beta1", unique, json.dumps(login))
    await k.apply(kube, secret, config)
    redirected = secret | {"stringData": {"value": json.dumps(login | {"kafka_rest_endpoint": url})}}

    def topic(**more):
        place = {"topicName": "a", "kafkaCluster": [{"id": CLUSTER}], **more}
        named = {"crossplane.io/external-name": f"{CLUSTER}/a"}
        return managed(
            "confluent.crossplane.io/v1alpha1",
            "KafkaTopic",
            unique,
            config=unique,
            annotations=named,
            **place,
        )

    def gitlab(*objects):
        project = managed("projects.gitlab.crossplane.io/v1alpha1", "Project", unique, config=unique)
        return [package("Provider", "provider-gitlab", contrib("provider-gitlab")), *objects, project]

    ref = {"namespace": HOME, "name": secret["metadata"]["name"], "key": "value"}
    elsewhere = {"baseURL": url, "credentials": {"source": "Secret", "secretRef": ref}}
    plugin = package("Provider", unique, f"terraform://{url.removeprefix('http://')}/acme/thing:1.0.0")
    for files, code in (
        ([plugin, managed("thing.tf.sailplane.dev/v1alpha1", "Thing", "t")], 1),
        ([topic(restEndpoint=url)], 1),
        ([redirected, topic()], 1),
        (gitlab(k.make("gitlab.crossplane.io/v1beta1", "ProviderConfig", unique, spec=elsewhere)), 0),
    ):
        assert "--trust-files" in json.dumps(await planned(plane, *files, code=code))
    assert not calls
    await planned(plane, topic(restEndpoint=url), flags=["--trust-files"])
    assert calls
    calls.clear()
    await k.apply(kube, redirected)
    await planned(plane, redirected, config, topic())
    assert calls


@pytest.mark.parametrize(
    ("target", "credentials", "is_refused"),
    [
        ("localhost:9443", "a.yaml", False),
        ("function.invalid:9443", None, False),
        ("function.invalid:9443", "a.yaml", True),
    ],
)
def test_render_keeps_credentials_on_this_machine(target, credentials, is_refused):
    with pytest.raises(SailplaneError, match="pass -a") if is_refused else nullcontext():
        _require_local("f", target, SimpleNamespace(credentials=credentials))
