"""The tutorials of docs/sdk.md, step by step."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from sailplane import certs
from sailplane.api.objects import GVK
from sailplane.formats.yaml import read_documents
from sailplane.pipeline.contract import Item, Request, Severity, State
from sailplane.pipeline.remote import RemoteFunction
from tests.support import objects as k
from tests.support.providers import EXAMPLES, install_wheel, managed
from tests.support.registry import free_port, listening
from tests.support.waiting import eventually

PROVIDER, FUNCTION = EXAMPLES / "notes-provider", EXAMPLES / "greeting-function"


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([sys.executable, *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_the_page_shows_the_examples_as_they_are():
    page = (EXAMPLES.parent / "docs/sdk.md").read_text()
    for file in (*PROVIDER.glob("*.py"), *FUNCTION.glob("*.py")):
        assert file.read_text() in page, file
    assert len((PROVIDER / "notes_provider.py").read_text().splitlines()) < 60


@pytest.mark.integration
def test_the_examples_own_tests_pass():
    argv = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "--import-mode=prepend",
        PROVIDER,
        FUNCTION,
    ]
    assert "2 passed" in subprocess.run(argv, capture_output=True, text=True).stdout


async def test_the_provider_installs_from_its_wheel(plane, kube, tmp_path):
    install_wheel("notes-provider", plane.dir / "site", tmp_path)
    manifests = (PROVIDER / "notes.yaml").read_text().replace("folder: /tmp", f"folder: {tmp_path}/notes")
    plane.apply(manifests)
    note, file = k.documents(PROVIDER / "notes.yaml")[-1], tmp_path / "notes/hello.txt"
    await k.condition(kube, note, "Synced", "False", "FileNotFoundError at notes_provider.py:")
    file.parent.mkdir()
    assert (await k.ready(kube, note))["status"]["atProvider"] == {"text": "Hello, world", "size": 12}
    file.write_text("Drift")
    await eventually(lambda: file.read_text() == "Hello, world")
    await k.delete(kube, note)
    await k.gone(kube, note)
    assert not file.exists()


async def test_the_function_installs_from_its_wheel(plane, kube, tmp_path):
    install_wheel("greeting-function", plane.dir / "site", tmp_path)
    function, *_, greeting = await k.apply(kube, *k.documents(FUNCTION / "greeting.yaml"))
    await k.condition(kube, function, "Healthy", "True")
    assert (await k.ready(kube, greeting))["status"]["greeted"] == 2
    made = (await kube.list(GVK("", "v1", "ConfigMap"), "default", "crossplane.io/composite=everyone")).items
    assert sorted(each["data"]["text"] for each in made) == ["Hello, moon", "Hello, world"]
    await k.delete(kube, greeting)


async def test_the_provider_runs_on_its_own(plane, kube, tmp_path):
    script = tmp_path / "own.py"
    script.write_text(
        (PROVIDER / "notes_provider.py").read_text().replace("notes.example", "own-notes.example")
    )
    printed = subprocess.check_output([sys.executable, script, "crds"])
    group = "own-notes.m.example.org/v1alpha1"
    config = k.make(group, "ClusterProviderConfig", "default", spec={"folder": str(tmp_path)})
    note = managed(group, "Note", "own", "default", text="Mine")
    await k.apply(kube, *(each.value for each in read_documents(printed, "crds")), config, note)
    with running(script, env=plane.environment):
        await k.ready(kube, note)
        assert (tmp_path / "own.txt").read_text() == "Mine"
        await k.delete(kube, note, config)
        await k.gone(kube, note, config)


@pytest.mark.integration
async def test_the_function_runs_on_its_own(tmp_path):
    authority, port = certs.new_authority("test"), free_port()
    pair = certs.issue(authority, "function", hosts=certs.LOOPBACK)
    for name, content in {
        "tls.crt": pair.cert_pem,
        "tls.key": pair.key_pem,
        "ca.crt": authority.cert_pem,
    }.items():
        (tmp_path / name).write_bytes(content)
    own = certs.issue(authority, "client")
    identity = {"tls.crt": own.cert_pem, "tls.key": own.key_pem, "ca.crt": authority.cert_pem}
    flags = (f"--address=127.0.0.1:{port}", f"--tls-certs-dir={tmp_path}")
    with listening([sys.executable, FUNCTION / "greeting_function.py", *flags], port):
        remote = RemoteFunction(f"127.0.0.1:{port}", 30, identity)
        good, bad = [
            await remote(Request(State(Item({"spec": {"names": names}})), State())) for names in (["a"], 1)
        ]
        remote.close()
    assert good.desired.resources["a"].resource["data"] == {"text": "Hello, a"}
    assert (bad.results[0].severity, bad.results[0].message) == (
        Severity.FATAL,
        "spec.names: Expected `array`, got `int`.",
    )
