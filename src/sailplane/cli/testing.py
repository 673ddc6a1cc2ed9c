"""`sailplane test`, which runs test cases for Compositions."""

from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.options import Format, Output, SourceDir, run, say, show
from sailplane.errors import SailplaneError


def test(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders of cases. Default: here."),
    ] = None,
    only: Annotated[str, typer.Option("--only", "-k", help="Only the cases whose names hold this.")] = "",
    offline: Annotated[bool, typer.Option("--offline", help="Leave out the live cases.")] = False,
    update_snapshots: Annotated[
        bool, typer.Option("--update-snapshots", help="Write the snapshots anew.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a JUnit report.")] = None,
    source_dir: SourceDir = None,
    output: Output = Format.TEXT,
) -> None:
    """Run test cases for Compositions."""
    import asyncio
    import json
    import signal

    from sailplane.testing import running
    from sailplane.testing.cases import read_cases

    cases = [
        each for each in read_cases(paths or ["."]) if only in each.name and not (offline and each.spec.live)
    ]
    if not cases:
        raise SailplaneError("--only and --offline leave no case to run")
    results: list[running.Result] = []

    async def work() -> None:
        # As on Ctrl-C, the cancellation stops the control plane, which is detached and would outlive this process.
        if task := asyncio.current_task():
            task.get_loop().add_signal_handler(signal.SIGTERM, lambda: task.cancelling() or task.cancel())
        async for result in running.run_cases(cases, running.RunSettings(say, update_snapshots, source_dir)):
            results.append(result)
            if output is Format.TEXT:
                details = "".join(f"\n    {line}" for each in result.failures for line in each.split("\n"))
                show(f"{'FAIL' if result.failures else 'ok  '} {result.case.name}{details}")

    try:
        run(work())
    except asyncio.CancelledError:
        raise typer.Exit(128 + signal.SIGTERM) from None
    failed = sum(bool(each.failures) for each in results)
    listed = [
        {"name": each.case.name, "file": str(each.case.file), "failures": each.failures} for each in results
    ]
    summary = f"{len(results) - failed} passed, {failed} failed"
    typer.echo(json.dumps({"cases": listed}, indent=2) if output is Format.JSON else summary)
    try:
        if junit:
            junit.write_bytes(running.junit(results))
    except OSError as error:
        raise SailplaneError(f"cannot write {junit}: {error.strerror}") from None
    raise typer.Exit(1 if failed else 0)
