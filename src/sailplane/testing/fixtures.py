"""Fixtures for pytest. Load them with `pytest_plugins = ["sailplane.testing.fixtures"]`."""

import asyncio
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pytest

from sailplane.api.objects import Obj
from sailplane.builtin.table import emulators
from sailplane.formats import yaml
from sailplane.testing import live, offline
from sailplane.testing.bench import RunSettings, open_benches
from sailplane.testing.finding import Found, find_tests
from sailplane.testing.matching import Composed
from sailplane.testing.running import clouds_of, run_tests
from sailplane.workflows.manifests import Manifest, objects_in, read_objects

__all__ = ["sailplane_cases", "sailplane_emulate", "sailplane_kubeconfig", "sailplane_render"]

_Given = str | Path | Obj
_RENDER_SECONDS = 60.0


def _say(text: str) -> None:
    sys.stderr.write(f"{text}\n")


@pytest.fixture(scope="session")
def sailplane_emulate() -> Sequence[str]:
    """The clouds that `sailplane_kubeconfig` emulates. Override this fixture to choose others."""
    return live.default_clouds()


@pytest.fixture(scope="session")
def sailplane_kubeconfig(sailplane_emulate: Sequence[str]) -> Iterator[Path]:
    """The kubeconfig of a throwaway control plane, with emulated clouds."""
    if (
        isinstance(sailplane_emulate, str)
        or not sailplane_emulate
        or {*sailplane_emulate} - emulators().keys()
    ):
        pytest.fail(
            f"sailplane_emulate must return a list with some of {', '.join(emulators())}", pytrace=False
        )
    with _plane(tuple(cloud for cloud in emulators() if cloud in sailplane_emulate)) as kubeconfig:
        yield kubeconfig


@contextmanager
def _plane(clouds: tuple[str, ...]) -> Iterator[Path]:
    with asyncio.Runner() as runner:
        plane = live.throwaway_plane(clouds)
        kubeconfig = runner.run(plane.__aenter__())
        try:
            yield kubeconfig
        finally:
            runner.run(plane.__aexit__(None, None, None))


@pytest.fixture
def sailplane_render(request: pytest.FixtureRequest) -> Callable[..., Composed]:
    """A function `(composite, *setup, observed=(), validate=True)` that renders an XR.

    It takes objects, or paths relative to the test. It fails the test if the schemas refuse the result.
    """

    def read(*given: _Given) -> list[Manifest]:
        found: list[Manifest] = []
        for each in given:
            if isinstance(each, dict):
                (document,) = yaml.read_documents(yaml.dump(each).encode(), "the test's object")
                found += objects_in(document.value, document, ())
            else:
                found += read_objects(str(request.path.parent / each), _say)
        return found

    async def rendered(
        composite: Manifest, setup: list[Manifest], observed: list[Manifest], validate: bool
    ) -> Composed:
        async with open_benches(RunSettings(_say)) as benches:
            bench = await benches.at(request.path.parent)
            return await offline.rendered(composite, setup, observed, _RENDER_SECONDS, validate, bench)

    def render(
        composite: _Given, *setup: _Given, observed: Sequence[_Given] = (), validate: bool = True
    ) -> Composed:
        composed = asyncio.run(rendered(read(composite)[0], read(*setup), read(*observed), validate))
        if composed.problems:
            pytest.fail("\n".join(composed.problems), pytrace=False)
        return composed

    return render


@pytest.fixture
def sailplane_cases(request: pytest.FixtureRequest) -> Callable[..., None]:
    """A function `(path, update_snapshots=False)` that runs the cases under `path`, and fails the test if one fails."""

    async def failures_of(found: Found, settings: RunSettings, kubeconfig: Path | None) -> list[str]:
        results = [each async for each in run_tests(found, settings, kubeconfig=kubeconfig)]
        if all(each.skipped for each in results):
            return [f"{each.name} is not run: {each.skipped}" for each in results]
        return [failure for each in results for failure in each.failures]

    def run(path: str | Path, *, update_snapshots: bool = False) -> None:
        settings, kubeconfig = RunSettings(_say, update_snapshots), None
        found = find_tests([str(request.path.parent / path)], settings)
        if any(case.spec.live for case in found.cases):
            # Cases that need other clouds than the session's control plane has get one of their own.
            is_enough = {*clouds_of(found.cases, settings)} <= {*request.getfixturevalue("sailplane_emulate")}
            kubeconfig = request.getfixturevalue("sailplane_kubeconfig") if is_enough else None
        failures = asyncio.run(failures_of(found, settings, kubeconfig))
        if failures:
            pytest.fail("\n".join(failures), pytrace=False)

    return run
