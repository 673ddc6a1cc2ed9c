"""How long `render` takes, and what a built-in step costs beside the real function over gRPC."""

import asyncio
import compileall
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sailplane.composition.composites.fitting import Omissions, fit

from benchmarks.harness import ROOT, SHARED, report
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.table import COMPOSITION
from sailplane.formats.yaml import load
from sailplane.pipeline.contract import Function, Item, Request, State, Transient

CONFIGURATIONS = SHARED / "upstream/configurations"
NETWORKS = {
    "patch-and-transform": ("v0.14.0", "examples/network-xr.yaml", "apis/basic/composition.yaml"),
    "go-templating": ("v0.23.0", "examples/gotpl/network-xr.yaml", "apis/gotpl/composition.yaml"),
}
CALLS = 50


def files_of(name: str) -> tuple[Path, Path, Path]:
    version, xr, composition = NETWORKS[name]
    folder = CONFIGURATIONS / f"configuration-aws-network-{version}"
    return folder / xr, folder / composition, next(folder.glob("apis/**/definition.yaml"))


def seconds_to_render(name: str) -> float:
    xr, composition, xrd = files_of(name)
    start = time.perf_counter()
    command = [sys.executable, "-m", "sailplane", "render", str(xr), str(composition), f"--xrd={xrd}"]
    with tempfile.TemporaryFile() as output:
        subprocess.run(command, stdout=output, check=True)
    return time.perf_counter() - start


@contextmanager
def peer(name: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    program = Path(os.environ["SAILPLANE_PEER_BIN"], f"function-{name}")
    with subprocess.Popen(
        [program, "--insecure", f"--address={address}"], stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield address
        finally:
            process.kill()


async def milliseconds_a_call(function: Function, request: Request) -> float:
    start = time.perf_counter()
    for _ in range(CALLS):
        await function(request)
    return (time.perf_counter() - start) / CALLS * 1000


async def compare(name: str, address: str) -> list[dict[str, float]]:
    """Time the network's first pipeline step, built in and over gRPC, with all its resources already observed."""
    xr, composition, _ = files_of(name)
    input_ = load(composition.read_bytes())["spec"]["pipeline"][0]["input"]
    functions = Functions(FunctionSettings())
    ours, theirs = functions.builtin(f"upbound/function-{name}", COMPOSITION), functions.remote(address)
    assert ours is not None
    composite = Item(with_defaults(load(xr.read_bytes()), name))
    first = await ours(Request(State(composite), State(), input_))
    request = Request(State(composite, first.desired.resources), State(), input_)
    while True:
        try:
            answer = await theirs(request)
            break
        except Transient:
            await asyncio.sleep(0.1)
    assert answer.desired.resources.keys() == first.desired.resources.keys(), answer.results
    runs = []
    for _ in range(3):
        built_in, remote = (
            await milliseconds_a_call(ours, request),
            await milliseconds_a_call(theirs, request),
        )
        runs.append({"Built in, ms": built_in, "Over gRPC, ms": remote, "Ratio": built_in / remote})
    await functions.close()
    return runs


def with_defaults(xr: dict[str, object], name: str) -> dict[str, object]:
    schema = load(files_of(name)[2].read_bytes())["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    return xr | {"spec": fit(xr["spec"], schema["properties"]["spec"], "spec", Omissions())}


def run() -> None:
    if not CONFIGURATIONS.exists():
        print(f"\nSkipped the functions: {CONFIGURATIONS} is absent.")
        return
    compileall.compile_dir(ROOT / "src", quiet=1)  # An installation has its bytecode.
    report(
        "A whole render process",
        [{f"{name}, s": seconds_to_render(name) for name in NETWORKS} for _ in range(5)],
    )
    for name in NETWORKS:
        if not Path(os.environ.get("SAILPLANE_PEER_BIN", ""), f"function-{name}").exists():
            print(
                f"\nSkipped one step of {name}: the folder that SAILPLANE_PEER_BIN names has no function-{name}."
            )
            continue
        with peer(name) as address:
            report(f"One step of {name}", asyncio.run(compare(name, address)))
