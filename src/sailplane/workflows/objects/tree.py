"""Reads the tree under an object (a claim's XR, an XR's composed resources), with each object's readiness."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sailplane.api.composites import children_of
from sailplane.api.errors import ApiError, KindNotServed, NotFound
from sailplane.api.objects import GVK, Obj, Ref, name_of
from sailplane.kube.client import Client
from sailplane.workflows.objects.readiness import Progress, progress_of

# With at least this many objects of one kind and namespace, one LIST is cheaper than a GET for each.
_WORTH_A_LIST = 8


@dataclass(slots=True)
class Node:
    ref: Ref
    obj: Obj | None = field(default=None, repr=False)
    progress: Progress = field(default_factory=lambda: Progress(False, "Absent"))
    unreadable: bool = False
    children: list["Node"] = field(default_factory=list)

    @property
    def is_gone(self) -> bool:
        return self.obj is None and not self.unreadable

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def rows(trees: Sequence[Node], indent: str | None = None) -> Iterator[tuple[str, Node]]:
    """Yield each node, after the box-drawing prefix that shows its place in the tree."""
    for node in trees:
        last = node is trees[-1]
        branch = "" if indent is None else indent + ("└─ " if last else "├─ ")
        yield branch, node
        yield from rows(node.children, "" if indent is None else indent + ("   " if last else "│  "))


async def read_trees(client: Client, refs: Iterable[Ref]) -> list[Node]:
    """Read the tree under each of `refs`. An object appears only once, so a cycle of references cannot loop."""
    roots = level = [Node(ref) for ref in refs]
    seen = {node.ref for node in roots}
    while level:
        groups: dict[tuple[GVK, str], list[Node]] = defaultdict(list)
        for node in level:
            groups[node.ref.gvk, node.ref.namespace].append(node)
        await asyncio.gather(*(_fill(client, nodes) for nodes in groups.values()))
        for node in level:
            node.children = [Node(ref) for ref in children_of(node.obj or {}) if ref not in seen]
            seen.update(child.ref for child in node.children)
        level = [child for node in level for child in node.children]
    return roots


async def _fill(client: Client, nodes: Sequence[Node]) -> None:
    gvk, namespace, _ = nodes[0].ref
    try:
        resource = await client.resource(gvk)
        if len(nodes) >= _WORTH_A_LIST:
            listed = {name_of(obj): obj for obj in (await client.list(gvk, namespace)).items}
            found = [listed.get(node.ref.name) for node in nodes]
        else:
            found = await asyncio.gather(*(get_if_exists(client, node.ref) for node in nodes))
    except KindNotServed:
        return
    except ApiError as error:
        for node in nodes:
            node.progress, node.unreadable = Progress(False, "Unknown", str(error)), True
        return
    for node, obj in zip(nodes, found, strict=True):
        if obj:
            node.obj, node.progress = obj, progress_of(obj, resource)


async def get_if_exists(client: Client, ref: Ref) -> Obj | None:
    try:
        return await client.get(ref.gvk, ref.name, ref.namespace)
    except NotFound:
        return None
