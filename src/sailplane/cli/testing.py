"""`sailplane test`, which runs test cases for Compositions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import CacheDir, Format, Output, ProjectFile, SourceDir, run, say, show
from sailplane.errors import SailplaneError

if TYPE_CHECKING:
    from sailplane.testing.running import Result


def test(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders of tests. Default: the current folder."),
    ] = None,
    only: Annotated[
        str, typer.Option("--only", "-k", help="Run only the cases whose names contain this text.")
    ] = "",
    offline: Annotated[
        bool, typer.Option("--offline", help="Leave out the live cases, which need a control plane.")
    ] = False,
    update_snapshots: Annotated[
        bool, typer.Option("--update-snapshots", help="Replace the snapshots with what the cases render now.")
    ] = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a JUnit report to this file.")
    ] = None,
    source_dir: SourceDir = None,
    project_file: ProjectFile = None,
    cache_dir: CacheDir = None,
    output: Output = Format.TEXT,
) -> None:
    """Run test cases for Compositions, and a project's own tests."""
    import asyncio
    import json
    import signal
    from contextlib import aclosing

    from sailplane.testing import running
    from sailplane.testing.bench import RunSettings
    from sailplane.testing.finding import find_tests

    settings = RunSettings(say, update_snapshots, source_dir, project_file, cache_dir)
    found = find_tests(paths or [], settings)
    found.cases = [each for each in found.cases if not (offline and each.spec.live)]
    results: list[running.Result] = []

    async def work() -> None:
        # As on Ctrl-C, the cancellation waits for the control plane to stop, and removes its folder.
        if task := asyncio.current_task():
            task.get_loop().add_signal_handler(signal.SIGTERM, lambda: task.cancelling() or task.cancel())
        async with aclosing(running.run_tests(found, settings, only)) as coming:
            async for result in coming:
                results.append(result)
                if output is Format.TEXT:
                    show(_described(result))

    try:
        run(work())
    except asyncio.CancelledError:
        raise typer.Exit(128 + signal.SIGTERM) from None
    ran, skipped = ([each for each in results if bool(each.skipped) is wanted] for wanted in (False, True))
    if not ran:
        raise SailplaneError("no test was run" if skipped else "--only and --offline leave no case to run")
    failed = sum(bool(each.failures) for each in ran)
    report = {
        "cases": [{"name": each.name, "file": each.file, "failures": each.failures} for each in ran],
        "notRun": [{"name": each.name, "file": each.file, "reason": each.skipped} for each in skipped],
    }
    summary = f"{len(ran) - failed} passed, {failed} failed" + (
        f", {len(skipped)} not run" if skipped else ""
    )
    typer.echo(json.dumps(report, indent=2) if output is Format.JSON else summary)
    try:
        if junit:
            junit.write_bytes(running.junit(results))
    except OSError as error:
        raise SailplaneError(f"cannot write {junit}: {error.strerror}") from None
    raise typer.Exit(1 if failed else 0)


def _described(result: "Result") -> str:
    if result.skipped:
        return f"--   {result.name} is not run: {result.skipped}"
    details = "".join(f"\n    {line}" for each in result.failures for line in each.split("\n"))
    return f"{'FAIL' if result.failures else 'ok  '} {result.name}{details}"
