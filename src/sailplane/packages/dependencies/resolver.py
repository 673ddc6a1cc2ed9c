"""The controller of the Lock. It installs missing dependencies and, if allowed, changes their versions.

Like Crossplane, it installs the newest version that fits all current constraints, and does not backtrack.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sailplane.api.conditions import Condition, is_true
from sailplane.api.errors import AlreadyExists, Conflict, Forbidden
from sailplane.api.kinds import LOCK
from sailplane.api.objects import Key, Obj, Ref, annotations_of, is_deleting, name_of
from sailplane.api.packages import BUILTIN
from sailplane.api.reads import Reader
from sailplane.api.writes import Create, Delete, Patch
from sailplane.builtin.table import provider_package_for
from sailplane.engine.contract import DONE, FAILED, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.formats.images import dns_label, is_digest, parse_image
from sailplane.packages import status
from sailplane.packages.dependencies import versions
from sailplane.packages.dependencies.graph import (
    LOCK_NAME,
    PROBLEMS,
    Graph,
    Node,
    Requirement,
    describe_cycle,
    read_graph,
)
from sailplane.packages.flags import FLAGS, Flags
from sailplane.packages.pull import Puller
from sailplane.packages.revisions.resolve import builtin_name
from sailplane.packages.settings import PackageSettings
from sailplane.packages.switching.members import keeps_image, read_members, settled_runtime
from sailplane.packages.types import DEPENDENCY_ANNOTATION, MANAGER, TYPES, supersedes


@dataclass(frozen=True, slots=True)
class LockReconciler:
    puller: Puller
    settings: PackageSettings

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        if key.name != LOCK_NAME:
            return DONE
        lock = await ctx.get(LOCK, LOCK_NAME)
        if lock is None:
            header = {"apiVersion": LOCK.api_version, "kind": LOCK.kind, "metadata": {"name": LOCK_NAME}}
            lock = await ctx.perform(Create(header, MANAGER))
        graph = await read_graph(ctx)
        required = graph.required()
        found = await asyncio.gather(
            *(self.resolve(graph.with_identity(each), required[each], ctx) for each in required)
        )
        problems = {identity: problem for identity, problem in zip(required, found, strict=True) if problem}
        for node in _superseded(graph):
            try:
                await ctx.perform(Delete(node.package))
            except Forbidden as error:  # It owns an XRD that holds data and is not in the replacing package.
                problem = f"The {Ref.of(node.package)} is superseded, but stays: {error}"
                problems.setdefault(node.identity, problem)
        noted = msgspec.json.encode(problems, order="sorted").decode() if problems else None
        changes: Obj = {"packages": _entries(graph) or None}
        annotations = {
            PROBLEMS: noted,
            FLAGS: Flags.of(self.settings, self.puller.registries.settings).text(),
        }
        if differing := {
            key: text for key, text in annotations.items() if text != annotations_of(lock).get(key)
        }:
            changes["metadata"] = {"annotations": differing}
        lock = await ctx.perform(Patch(lock, changes, MANAGER))
        cycle = next(filter(None, map(graph.cycle_through, required)), None)
        message = " ".join([*problems.values(), *([describe_cycle(cycle)] if cycle else [])])
        reason = "DependencyResolutionFailed" if message else "DependencyResolutionSucceeded"
        await status.report(ctx, lock, [Condition("Resolved", not message, reason, message)])
        return FAILED if problems else DONE  # Retry: no watch event announces a new tag.

    async def resolve(self, nodes: list[Node], required: list[Requirement], ctx: ReconcileContext) -> str:
        """Install a dependency or change its version. Returns why it cannot be met, or ""."""
        constraints = [each.dependency.constraint for each in required]
        present = [node for node in nodes if not is_deleting(node.package)]
        running = [node for node in present if node.is_current]
        try:
            if not nodes:
                await self._install(required, ctx)
            elif running and not all(any(node.meets(each) for node in running) for each in constraints):
                await self._change_version(running[0], required, ctx)
        except Conflict:
            raise
        except SailplaneError as error:
            wanted = ", ".join(map(str, required))
            return f"{required[0].dependency.source} must be {wanted}, but {str(error).rstrip('.')}."
        return ""

    async def _install(self, required: list[Requirement], ctx: ReconcileContext) -> None:
        dependency, constraints = required[0].dependency, [each.dependency.constraint for each in required]
        type_, image = TYPES[dependency.kind], parse_image(dependency.source)
        source = await self.puller.source(dependency.source, {}, ctx)
        if versions.pinned(constraints):
            version = constraints[0]
        elif await _is_built_in(builtin_name(type_, dependency.source, source, self.settings), ctx):
            version = versions.builtin_tag(constraints)
        else:
            version = (await self._candidates(dependency.source, constraints, ctx))[-1]
        name = dns_label(image.repository)
        if await ctx.get(type_.gvk, name):
            raise SailplaneError(
                f"the {type_.gvk.kind} {name} holds another package. Install it under another name"
            )
        package = {
            "apiVersion": type_.gvk.api_version,
            "kind": type_.gvk.kind,
            "metadata": {"name": name, "annotations": {DEPENDENCY_ANNOTATION: "true"}},
            "spec": {"package": str(image.at(version))},
        }
        with suppress(AlreadyExists):
            await ctx.perform(Create(package, MANAGER))

    async def _change_version(self, node: Node, required: list[Requirement], ctx: ReconcileContext) -> None:
        constraints, image = [each.dependency.constraint for each in required], node.image
        problem = f"the {Ref.of(node.package)} is at {image.version}. Change its spec.package, or pass"
        if not self.settings.upgrades:
            raise SailplaneError(f"{problem} --enable-dependency-version-upgrades")
        if not (version := versions.pinned(constraints)):
            if node.origin.builtin:
                candidates = versions.fitting(constraints, versions.builtin_tags(constraints))
            else:
                candidates = await self._candidates(image.name, constraints, ctx)
            version = versions.nearest(candidates, image.tag, downgrades=self.settings.downgrades)
        if not version:
            raise SailplaneError(f"{problem} --enable-dependency-version-downgrades")
        await ctx.perform(Patch(node.package, {"spec": {"package": str(image.at(version))}}, MANAGER))

    async def _candidates(self, repository: str, constraints: list[str], ctx: ReconcileContext) -> list[str]:
        if any(map(is_digest, constraints)):
            raise SailplaneError("a digest goes with no other version. Change one of those packages")
        try:
            async with ctx.long_call():
                tags = await self.puller.tags(await self.puller.source(repository, {}, ctx), ctx)
        except SailplaneError as error:
            raise SailplaneError(f"its versions cannot be listed: {error}") from None
        if candidates := versions.fitting(constraints, tags):
            return candidates
        newest = ", ".join(versions.fitting([], tags)[-5:]) or "none"
        raise SailplaneError(f"no version fits (the newest are: {newest})")


async def _is_built_in(builtin: str, reader: Reader) -> bool:
    """Whether a new package of that built-in name needs no image, so that any tag will do."""
    if (package := provider_package_for(builtin)) and keeps_image(builtin, ()):
        return settled_runtime(await read_members(package.family, reader)) == BUILTIN
    return bool(builtin)


def _superseded(graph: Graph) -> list[Node]:
    """The auto-installed packages that duplicate a user's healthy one. Functions stay, as steps call them by name."""
    return [
        node
        for node in graph.nodes
        if node.package["kind"] != "Function" and not is_deleting(node.package)
        for other in graph.with_identity(node.identity)
        if supersedes(other.package, node.package) and is_true(other.package, status.HEALTHY)
    ]


def _entries(graph: Graph) -> list[Obj]:
    entries: dict[str, Obj] = {}
    for node in graph.nodes:
        if node.revision and node.image.name not in entries:
            entries[node.image.name] = _typed(node.package["kind"]) | {
                "name": name_of(node.revision),
                "source": node.image.name,
                "version": node.image.version,
                "dependencies": [
                    _typed(each.kind) | {"package": each.source, "constraints": each.constraint}
                    for each in node.origin.dependencies
                ],
            }
    return list(entries.values())


def _typed(kind: str) -> Obj:
    return {"apiVersion": TYPES[kind].gvk.api_version, "kind": kind, "type": kind}
