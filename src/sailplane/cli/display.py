"""Progress on standard error: a live tree on a terminal, and a line for each change elsewhere."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sailplane.api.objects import Ref
from sailplane.cli import options
from sailplane.composition.root_causes import headline
from sailplane.formats.text import printable
from sailplane.workflows.objects.tree import Node, rows
from sailplane.workflows.objects.wait import Display

if TYPE_CHECKING:
    from rich.live import Live

_LONGEST_PROGRESS = 200


def _headline(node: Node) -> str:
    """A failing parent's cause may be in no child's row, as when the child cannot be created."""
    message = node.progress.message
    if node.progress.failing:
        return headline(message)
    # If the wait ends in an error, that has the whole message.
    line = message.partition("\n")[0]
    return line if len(line) <= _LONGEST_PROGRESS else f"{line[:_LONGEST_PROGRESS]}…"


class _Lines:
    def __init__(self) -> None:
        self._shown: dict[Ref, str] = {}

    def result(self, text: str) -> None:
        options.show(text)

    def say(self, text: str) -> None:
        options.say(text)

    def show(self, trees: Sequence[Node]) -> None:
        for _, node in rows(trees):
            progress = node.progress
            is_telling = progress.failing or (
                progress.message and not node.children and "pkg" in node.ref.gvk.group
            )
            state = progress.state + (f": {_headline(node)}" if is_telling else "")
            # An object that has been Ready from the start has no progress to report.
            if self._shown.get(node.ref, "Ready") != state and state != "Pending":
                self.say(f"{node.ref}: {state}")
            self._shown[node.ref] = state


class _LiveTree(_Lines):
    def __init__(self) -> None:
        super().__init__()
        self._live: Live | None = None

    def result(self, text: str) -> None:
        self.close()
        super().result(text)

    def show(self, trees: Sequence[Node]) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.table import Table
        from rich.text import Text

        if self._live is None:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)
            self._live.start()
        table = Table.grid("name", "state", "message", padding=(0, 2))
        for branch, node in rows(trees):
            name, progress = f"{branch}{node.ref}", node.progress
            colour = "green" if progress.ready or node.is_gone else "red" if progress.failing else "yellow"
            message = Text(printable(_headline(node)), "dim", no_wrap=True, overflow="ellipsis")
            message.truncate(max(self._live.console.width - len(name) - 30, 10), overflow="ellipsis")
            table.add_row(
                Text(printable(name), no_wrap=True), Text(printable(progress.state), colour), message
            )
        self._live.update(table, refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def line_display() -> Display:
    """For a command that prints much else between the states of objects."""
    return _Lines()


@contextmanager
def progress_display() -> Iterator[Display]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    tree = _LiveTree()
    try:
        yield tree
    finally:
        tree.close()
