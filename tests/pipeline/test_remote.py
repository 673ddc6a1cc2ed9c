import sys
from contextlib import closing
from pathlib import Path

import pytest

from sailplane import certs
from sailplane.pipeline.caching import ResponseCache
from sailplane.pipeline.contract import Request, State, Transient
from sailplane.pipeline.remote import RemoteFunction
from tests.support import objects as k
from tests.support.functions import rendered, serving

pytestmark = pytest.mark.integration
PROGRAM = (sys.executable, Path(__file__).with_name("sdk_function.py"))


@pytest.fixture(scope="module")
def address():
    with serving(*PROGRAM) as served:
        yield served


async def spec_from(function, **input_):
    return (await function(Request(State(), State(), input_))).desired.resources["p"].resource["spec"]


def test_a_function_on_the_sdk_works_with_render(address, tmp_path):
    widget = "apiVersion: lab.example.org/v1, kind: Widget"
    (tmp_path / "xr").write_text(f"{{{widget}, metadata: {{name: w}}}}")
    step = "{step: s, functionRef: {name: mine}, input: {echo: hello}}"
    (tmp_path / "composition").write_text(
        "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata: {name: c}\n"
        f"spec: {{compositeTypeRef: {{{widget}}}, pipeline: [{step}]}}"
    )
    runtime = "-arender.crossplane.io/runtime"
    flags = f"{runtime}=Development", f"{runtime}-development-target={address}"
    assert rendered(tmp_path / "xr", tmp_path / "composition", *flags)[1]["spec"]["echo"] == "hello"


async def test_large_messages_deadlines_and_the_cache(address):
    with closing(RemoteFunction(address, 60, cache=ResponseCache(60))) as function:
        assert len((await spec_from(function, echo="x" * 2**23))["echo"]) == 2**23
        assert await spec_from(function, echo="a") == await spec_from(function, echo="a")
    with (
        closing(RemoteFunction(address, 0.2)) as function,
        pytest.raises(Transient, match=r"within 0\.2 s|DEADLINE"),
    ):
        await spec_from(function, sleep=30)


def test_the_cache_forgets():
    cache = ResponseCache(longest=10)
    cache.put("a", b"1", ttl=60, now=0)
    assert (cache.get("a", 4), cache.get("a", 10), cache.get("b", 0)) == ((b"1", 6), None, None)


async def test_a_function_that_speaks_only_v1beta1():
    with serving(*PROGRAM, "--old") as address, closing(RemoteFunction(address, 60)) as function:
        assert [(await spec_from(function))["calls"] for _ in range(2)] == [1, 2]


async def test_both_sides_must_show_a_certificate_of_the_authority(tmp_path):
    ours, other = certs.new_authority("ours"), certs.new_authority("other")
    for name, signer, trusted in (
        ("server", ours, ours),
        ("client", ours, ours),
        ("stranger", other, ours),
        ("wary", ours, other),
    ):
        pair = certs.issue(signer, name, hosts=["127.0.0.1"] if name == "server" else [])
        (tmp_path / name).mkdir()
        for file, data in (
            ("tls.crt", pair.cert_pem),
            ("tls.key", pair.key_pem),
            ("ca.crt", trusted.cert_pem),
        ):
            (tmp_path / name / file).write_bytes(data)
    with serving(*PROGRAM, flags=[f"--tls-certs-dir={tmp_path}/server"]) as address:
        with closing(RemoteFunction(address, 60, tmp_path / "client")) as function:
            assert (await spec_from(function))["calls"] == 1
        for name in ("stranger", "wary"):
            with closing(RemoteFunction(address, 10, tmp_path / name)) as function, pytest.raises(Transient):
                await spec_from(function)


async def test_the_controller_calls_a_function_at_its_endpoint(address, kube, unique):
    annotations = {"sailplane.dev/endpoint": address}
    function = k.make(
        "pkg.crossplane.io/v1",
        "Function",
        unique,
        annotations=annotations,
        spec={"package": f"example.org/lab/{unique}:v1"},
    )
    await k.condition(kube, await k.apply(kube, function), "Healthy", containing=address)
    step = {"step": "s", "functionRef": {"name": unique}, "input": {"apiVersion": "a.org/v1", "kind": "In"}}
    operation = k.make(
        "ops.crossplane.io/v1alpha1",
        "Operation",
        unique,
        spec={"mode": "Pipeline", "pipeline": [step], "retryLimit": 1},
    )
    # The function names no object, so this message proves that its response arrived.
    await k.condition(kube, await k.apply(kube, operation), "Succeeded", "False", "The resource p needs")
