"""Runs tests, and reports them."""

import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from sailplane.api.objects import Obj, name_of
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.formats.text import printable
from sailplane.testing import live, matching, offline
from sailplane.testing.bench import Bench, Benches, RunSettings, open_benches
from sailplane.testing.cases import Case
from sailplane.testing.finding import Found
from sailplane.testing.upbound.folders import E2E_REASON, NotRun, Program, tests_of
from sailplane.testing.upbound.running import run_test
from sailplane.testing.upbound.spec import E2E_KIND
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.objects import dependency_objects


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    file: str
    failures: list[str] = field(default_factory=list)
    seconds: float = 0.0
    skipped: str = ""
    """Why it was not run."""


async def run_tests(
    found: Found, settings: RunSettings, only: str = "", kubeconfig: Path | None = None
) -> AsyncGenerator[Result, None]:
    """Run the tests whose names hold `only`. Live cases come last, and share one control plane."""
    cases = [each for each in found.cases if only in each.name]
    async with open_benches(settings) as benches, AsyncExitStack() as stack:
        for source in found.upbound:
            async for result in _run_upbound(source, only, benches):
                yield result
        for case in sorted(cases, key=lambda each: each.spec.live):
            if case.spec.live and kubeconfig is None:
                settings.say("Starting a control plane for the live cases.")
                kubeconfig = await stack.enter_async_context(live.throwaway_plane(clouds_of(cases, settings)))
            yield await _timed(case.name, str(case.file), _run_case(case, benches, kubeconfig))


async def _timed(name: str, file: str, work: Awaitable[list[str]]) -> Result:
    began = time.monotonic()
    try:
        failures = await work
    except SailplaneError as error:
        failures = [str(error)]
    return Result(name, file, failures, time.monotonic() - began)


async def _run_upbound(source: Manifest | Program, only: str, benches: Benches) -> AsyncIterator[Result]:
    folder = source.folder if isinstance(source, Program) else Path(source.document.source).parent
    bench = await benches.at(folder)
    try:
        tests = await tests_of(source, bench) if isinstance(source, Program) else [source]
    except NotRun as reason:
        if only in folder.name:
            yield Result(folder.name, str(folder), skipped=str(reason))
        return
    except SailplaneError as error:
        is_placed = folder.name in str(error)
        yield Result(folder.name, str(folder), [str(error) if is_placed else f"{folder}: {error}"])
        return
    for test in tests:
        name, file = name_of(test.obj) or folder.name, test.document.source
        if only in name and test.obj["kind"] == E2E_KIND:
            yield Result(name, file, skipped=E2E_REASON)
        elif only in name:
            yield await _timed(name, file, run_test(test, folder, bench))


def clouds_of(cases: Sequence[Case], settings: RunSettings) -> tuple[str, ...]:
    """The clouds that the live cases need."""
    objects: list[Obj] = []
    for case in (each for each in cases if each.spec.live):
        with suppress(SailplaneError):  # The case reports that when it runs.
            objects += [
                each.obj for key in ("composite", "setup") for each in case.objects(key, lambda _: None)
            ]
            if project := settings.project_at(case.file.parent):
                objects += [each.obj for each in dependency_objects(project)]
    return live.clouds_in(objects)


async def _run_case(case: Case, benches: Benches, kubeconfig: Path | None) -> list[str]:
    bench = await benches.at(case.file.parent)
    if bench.project:
        case.require_within(bench.project.project)
    composites, setup, observed = (case.objects(key, bench.say) for key in ("composite", "setup", "observed"))
    if len(composites) != 1:
        raise case.manifest.error(
            f"spec.composite must be one object, and is {len(composites)}.", "spec", "composite"
        )
    if not (setup or bench.project):
        raise case.manifest.error("spec.setup is missing. Only in a project may it be left out.", "spec")
    timeout = parse_duration(case.spec.timeout)
    if case.spec.live and kubeconfig:
        setup = offline.overlaid(await _installed(bench), setup)
        got = await live.run_live(
            kubeconfig, composites[0], setup, timeout, lambda got: not any(matching.failures(case, got))
        )
    else:
        got = await offline.rendered(composites[0], setup, observed, timeout, case.spec.validate, bench)
    return [
        *matching.failures(case, got),
        *matching.snapshot_failures(case, got, update=benches.settings.update_snapshots),
    ]


async def _installed(bench: Bench) -> list[Manifest]:
    return await bench.project.objects() if bench.project else []


def junit(results: Sequence[Result]) -> bytes:
    counts = {
        "tests": str(len(results)),
        "failures": str(sum(bool(each.failures) for each in results)),
        "skipped": str(sum(bool(each.skipped) for each in results)),
    }
    suite = ElementTree.SubElement(
        root := ElementTree.Element("testsuites", counts), "testsuite", counts, name="sailplane"
    )
    for result in results:
        names = {"name": printable(result.name), "classname": printable(result.file)}
        element = ElementTree.SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
        if result.failures:
            text = printable("\n".join(result.failures))
            ElementTree.SubElement(element, "failure", message=text.partition("\n")[0]).text = text
        if result.skipped:
            ElementTree.SubElement(element, "skipped", message=result.skipped)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
