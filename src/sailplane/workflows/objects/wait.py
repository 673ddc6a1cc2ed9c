"""Polls trees of objects until they are Ready, or deleted."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from sailplane.api.objects import Ref
from sailplane.errors import SailplaneError
from sailplane.formats.durations import format_duration
from sailplane.kube.client import Client
from sailplane.workflows.objects.tree import Node, read_trees

_MOST_EXPLAINED = 20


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
        waiting = [tree for tree in trees if not tree.progress.ready]
        return [node for tree in waiting for node in tree.walk() if not node.progress.ready]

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
    pending: Callable[[Sequence[Node]], list[Node]],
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
        # Poll a large tree less often, so that the API server has time for the controllers' work.
        await asyncio.sleep(max(deadline.interval, 4 * (loop.time() - began)))


def _explain(nodes: list[Node], heading: str) -> str:
    nodes = sorted(nodes, key=lambda node: (bool(node.children), not node.progress.failing))
    lines = [
        f"  {node.ref}: {node.progress.message or node.progress.state}".replace("\n", "\n    ")
        for node in nodes[:_MOST_EXPLAINED]
    ]
    more = [f"  and {len(nodes) - _MOST_EXPLAINED} more"] if len(nodes) > _MOST_EXPLAINED else []
    return "\n".join([heading, *lines, *more])
