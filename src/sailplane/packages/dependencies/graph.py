"""The graph of installed packages, and whether a revision's dependencies are met."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from sailplane.api.conditions import conditions_of, is_true
from sailplane.api.kinds import LOCK
from sailplane.api.objects import Obj, Ref, annotations_of, dig, is_deleting, name_of
from sailplane.api.packages import Dependency, Origin, active_among, image_of, origin_of, parent_name
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_package
from sailplane.formats.images import Image, is_digest
from sailplane.formats.versions import release_of
from sailplane.packages.dependencies.versions import allows
from sailplane.packages.status import HEALTHY
from sailplane.packages.types import FUNCTIONS, PROVIDERS, TYPES, identity_of

LOCK_NAME = "lock"
PROBLEMS = "sailplane.dev/problems"
"""An annotation on the Lock: a JSON object that maps each unmet dependency to the reason why it is unmet."""
_WAITING = re.compile(r"Waiting for the (?P<awaited>\w+ \S+) to become healthy(?P<why>[:.].*)")
_NEEDS = "it needs the "


@dataclass(frozen=True, slots=True)
class Node:
    package: Obj
    revision: Obj | None
    """The package's active revision."""

    @property
    def identity(self) -> str:
        """The name that dependencies match. For a built-in Function it is the object's name, which steps call."""
        image = image_of(self.package)
        return name_of(self.package) if FUNCTIONS.is_builtin(image) else identity_of(image)

    @property
    def origin(self) -> Origin:
        return origin_of(self.revision or {}) or Origin("")

    @property
    def image(self) -> Image:
        """The active revision's image or, without an active revision, the package's."""
        with suppress(SailplaneError):
            return parse_package(image_of(self.revision or self.package))
        return Image("", "")

    @property
    def is_current(self) -> bool:
        """Whether the active revision has the image that the package asks for. False during an upgrade."""
        return self.revision is not None and image_of(self.revision) == image_of(self.package)

    @property
    def dependencies(self) -> tuple[Dependency, ...]:
        return () if is_deleting(self.package) else dependencies_of(self.revision or {})

    def meets(self, constraint: str) -> bool:
        """Whether the version meets `constraint`. Built-in providers and unversioned built-in functions do."""
        tag = self.image.tag
        if self.origin.builtin:
            is_versioned = self.package["kind"] != PROVIDERS.gvk.kind and release_of(tag)
            return not is_versioned or is_digest(constraint) or allows(constraint, tag)
        if is_digest(constraint):
            return constraint in (self.image.digest, self.origin.digest)
        return allows(constraint, tag)


class Requirement(NamedTuple):
    by: Node
    dependency: Dependency

    def __str__(self) -> str:
        return f"{self.dependency.constraint} for the {Ref.of(self.by.package)}"


class Graph:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = list(nodes)
        self._by_identity = defaultdict(list)
        for node in self.nodes:
            self._by_identity[node.identity].append(node)

    def with_identity(self, identity: str) -> list[Node]:
        return self._by_identity.get(identity, [])

    def required(self) -> dict[str, list[Requirement]]:
        required = defaultdict(list)
        for node in self.nodes:
            for dependency in node.dependencies:
                required[identity_of(dependency.source)].append(Requirement(node, dependency))
        return required

    def cycle_through(self, identity: str) -> list[str]:
        """The shortest chain of dependencies that leads from a package back to itself, or []."""
        paths, seen = [[identity]], set()
        for path in paths:
            for following in self._needed_by(path[-1]):
                if following == identity:
                    return [*path, identity]
                if following not in seen:
                    seen.add(following)
                    paths.append([*path, following])
        return []

    def _needed_by(self, identity: str) -> Iterator[str]:
        for node in self.with_identity(identity):
            yield from (identity_of(each.source) for each in node.dependencies)


@dataclass(frozen=True, slots=True)
class DependencyStatus:
    counts: Obj
    message: str = ""
    """A message about the dependencies that the revision waits for; empty if there are none."""
    is_unmet: bool = False
    """True if a dependency is missing, at the wrong version or in a cycle, and not merely unhealthy."""


def dependencies_of(revision: Obj) -> tuple[Dependency, ...]:
    origin = origin_of(revision)
    return origin.dependencies if origin and not dig(revision, "spec", "skipDependencyResolution") else ()


async def read_graph(reader: Reader) -> Graph:
    nodes = []
    for type_ in TYPES.values():
        revisions = defaultdict(list)
        for revision in await reader.select(type_.revision):
            revisions[parent_name(revision)].append(revision)
        for package in await reader.select(type_.gvk):
            nodes.append(Node(package, active_among(revisions[name_of(package)])))
    return Graph(nodes)


async def dependency_status(revision: Obj, reader: Reader) -> DependencyStatus:
    if not dependencies_of(revision):
        return _evaluate(revision, Graph([]), {})
    problems = {}
    with suppress(msgspec.DecodeError):
        noted = annotations_of(await reader.get(LOCK, LOCK_NAME) or {}).get(PROBLEMS, "")
        problems = msgspec.json.decode(noted, type=dict[str, str])
    return _evaluate(revision, await read_graph(reader), problems)


def _evaluate(revision: Obj, graph: Graph, problems: dict[str, str]) -> DependencyStatus:
    dependencies, unmet, unhealthy, installed, invalid = dependencies_of(revision), [], [], 0, 0
    for dependency in dependencies:
        identity = identity_of(dependency.source)
        present = [each for each in graph.with_identity(identity) if not is_deleting(each.package)]
        running = [each for each in present if each.revision]
        fitting = [each for each in running if each.meets(dependency.constraint)]
        installed, invalid = installed + bool(running), invalid + bool(running and not fitting)
        if not fitting and (identity in problems or not present):
            unmet.append(problems.get(identity) or f"Waiting for {dependency.source} to be installed.")
        elif not fitting:
            unmet.append(_waiting_for(present[0], f"to be at {dependency.constraint}"))
        elif not any(is_true(each.package, HEALTHY) for each in fitting):
            unhealthy.append(_waiting_for(fitting[0], "to become healthy"))
    if cycle := graph.cycle_through(identity_of(image_of(revision))):
        unmet = [describe_cycle(cycle)]
    counts = {"foundDependencies": len(dependencies), "installedDependencies": installed}
    message = "\n".join((unmet or unhealthy)[:3])
    return DependencyStatus(counts | {"invalidDependencies": invalid or None}, message, bool(unmet))


def describe_cycle(cycle: list[str]) -> str:
    return f"These packages depend on each other: {' -> '.join(cycle)}. Take one of those dependencies out."


def _waiting_for(node: Node, what: str) -> str:
    """One line. If the package waits for another in turn, the line names only the last of that chain, and its cause."""
    failed = next((each for each in conditions_of(node.package) if each.get("status") == "False"), {})
    cause = failed.get("message") or ""
    if nested := _WAITING.match(cause):
        awaited, why = nested["awaited"], nested["why"]
        cause = why[2:] if why.startswith(f": {_NEEDS}") else f"{_NEEDS}{awaited}{why}"
    text = f": {' '.join(cause.split())[:600]}" if cause else "."
    return f"Waiting for the {Ref.of(node.package)} {what}{text}"
