"""Progress of downloads, on standard error: bars on a terminal, and otherwise a line for every 25%."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

Report = Callable[[int, int | None], None]
"""Takes the bytes that have arrived, and the total where it is known."""


def say(text: str) -> None:
    sys.stderr.write(f"{text}\n")
    sys.stderr.flush()


def showing(title: str) -> contextlib.AbstractContextManager[Report]:
    return _bar(title) if sys.stderr.isatty() else contextlib.nullcontext(_lines(title))


@functools.cache
def _display() -> Progress:
    """A terminal has room for one live display, so downloads that overlap share it."""
    columns = (BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    return Progress("{task.description}", *columns, console=Console(stderr=True), transient=True)


@contextlib.contextmanager
def _bar(title: str) -> Iterator[Report]:
    display = _display()
    task = display.add_task(f"Downloading {title}", total=None)
    display.start()
    try:
        yield lambda done, total: display.update(task, completed=done, total=total)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()


def _lines(title: str) -> Report:
    shown = -1

    def report(done: int, total: int | None) -> None:
        nonlocal shown
        quarter = 4 * done // total if total else 0
        if quarter > shown:
            shown = quarter
            say(f"Downloading {title}" + (f": {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total else ""))

    return report
