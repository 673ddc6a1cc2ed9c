"""Polls trees of objects until they are Ready, or deleted."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sailplane.api.objects import Ref
from sailplane.errors import SailplaneError
from sailplane.formats.durations import format_duration
from sailplane.kube.client import Client
from sailplane.workflows.objects.readiness import has_edit_outstanding
from sailplane.workflows.objects.tree import Node, read_trees

_MOST_EXPLAINED = 20
_SAMPLE_SIZE = 8
# The pause after a read is this many times as long as the read, so that the API server has time for the controllers.
_PAUSE_FACTOR = 4
_PAUSE_FACTOR_WHILE_SAMPLING = 20

_Pending = Callable[[Sequence[Node]], list[Node]]


class Display(Protocol):
    def result(self, text: str) -> None: ...

    def say(self, text: str) -> None: ...

    def show(self, trees: Sequence[Node]) -> None: ...


@dataclass(frozen=True, slots=True)
class Deadline:
    timeout: float
    expires_at: float
    interval: float = 0.25

    @classmethod
    def starting_now(cls, timeout: float) -> "Deadline":
        return cls(timeout, asyncio.get_running_loop().time() + timeout)

    @property
    def has_passed(self) -> bool:
        return asyncio.get_running_loop().time() >= self.expires_at

    def __str__(self) -> str:
        return format_duration(self.timeout)


async def until_ready(client: Client, refs: Sequence[Ref], deadline: Deadline, display: Display) -> None:
    def unready(trees: Sequence[Node]) -> list[Node]:
        return [
            node
            for tree in trees
            for node in tree.walk()
            if not node.progress.ready and (not tree.progress.ready or has_edit_outstanding(node.obj or {}))
        ]

    await _follow(client, list(refs), unready, "not Ready", deadline, display)


async def until_gone(client: Client, trees: Sequence[Node], deadline: Deadline, display: Display) -> None:
    """Wait until every object in `trees` is gone. Read them before deleting: a parent may go before its children."""

    def remaining(found: Sequence[Node]) -> list[Node]:
        return [node for tree in found for node in tree.walk() if not node.is_gone]

    await _follow(client, [tree.ref for tree in trees], remaining, "not deleted", deadline, display)
    beneath = [node.ref for tree in trees for child in tree.children for node in child.walk()]
    await _follow(client, beneath, remaining, "not deleted", deadline, None)


async def _follow(
    client: Client,
    refs: list[Ref],
    pending: _Pending,
    state: str,
    deadline: Deadline,
    display: Display | None,
) -> None:
    loop = asyncio.get_running_loop()
    while True:
        began = loop.time()
        trees = await read_trees(client, refs)
        if display:
            display.show(trees)
        if not (nodes := pending(trees)):
            return
        if deadline.has_passed:
            raise SailplaneError(_explain(nodes, f"after {deadline}, these are {state}:"))
        took = loop.time() - began
        if len(trees) <= _SAMPLE_SIZE:
            await _pause(took, deadline)
            continue
        # Reading thousands of objects takes seconds, and is needed only for the display while any is known to be
        # pending. The sample is spread evenly and starts with the last, which is the most likely to finish last.
        left = [tree.ref for tree in reversed(trees) if pending([tree])]
        sample = left[:: math.ceil(len(left) / _SAMPLE_SIZE)]
        until = min(began + _PAUSE_FACTOR_WHILE_SAMPLING * took, deadline.expires_at)
        await _follow_sample(client, sample, pending, deadline, until)


async def _follow_sample(
    client: Client, sample: list[Ref], pending: _Pending, deadline: Deadline, until: float
) -> None:
    """Poll the trees one after another, until none is pending or the loop's time is `until`."""
    loop, took = asyncio.get_running_loop(), 0.0
    while sample:
        await _pause(took, deadline)
        if (began := loop.time()) >= until:
            return
        while sample and not pending(await read_trees(client, sample[:1])):
            sample = sample[1:]
        took = loop.time() - began


async def _pause(took: float, deadline: Deadline) -> None:
    await asyncio.sleep(max(deadline.interval, _PAUSE_FACTOR * took))


def _explain(nodes: list[Node], heading: str) -> str:
    nodes = sorted(nodes, key=lambda node: (bool(node.children), not node.progress.failing))
    lines = [
        f"  {node.ref}: {node.progress.message or node.progress.state}".replace("\n", "\n    ")
        for node in nodes[:_MOST_EXPLAINED]
    ]
    more = [f"  and {len(nodes) - _MOST_EXPLAINED} more"] if len(nodes) > _MOST_EXPLAINED else []
    return "\n".join([heading, *lines, *more])
