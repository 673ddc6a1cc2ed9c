"""Finds the root causes of an object's not being Ready, each with a hint on how to fix it."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field

from sailplane.api.conditions import NOT_THERE_YET, conditions_of
from sailplane.api.errors import ApiError
from sailplane.api.kinds import PROVIDER, XRD
from sailplane.api.objects import CRD, Obj, Ref, controller_of, dig, is_deleting
from sailplane.kube.client import Client
from sailplane.packages.owners import provider_name
from sailplane.workflows.objects.cures import explained
from sailplane.workflows.objects.readiness import RECONCILED, warnings_of
from sailplane.workflows.objects.tree import Node
from sailplane.workflows.trace.lookup import TreeOptions, trees_under

_NAMED = r"([A-Z]\w*) (?:([\w.-]+)/)?([\w.-]*\w)"
_AWAITED = re.compile(rf"{_NAMED} (?:{NOT_THERE_YET}|is being deleted|has no )")
_USERS = re.compile(r"still use this resource: (.*)")
_NO_RESOURCES = (
    "It composes no resources. If it should, see what its pipeline returns with `sailplane render`."
)


@dataclass(frozen=True, slots=True)
class Cause:
    path: list[str]
    cause: str
    cure: str


@dataclass(slots=True)
class _CauseSearch:
    client: Client
    known: list[Node]
    seen: set[Ref] = field(default_factory=set)

    async def under(self, node: Node, path: list[str]) -> AsyncIterator[Cause]:
        if str(node.ref) in path:
            cure = "Remove one of the references until the other resource exists."
            yield Cause([*path, str(node.ref)], "These wait for each other.", cure)
        if node.ref in self.seen:
            return
        self.seen.add(node.ref)
        path, progress = [*path, str(node.ref)], node.progress
        beneath = await self._awaited(node)
        beneath += [each for each in node.children if any(map(_is_unready, each.walk()))]
        if is_deleting(node.obj or {}):
            beneath = [each for each in beneath if not each.is_gone]
        # A failing composite resource has an error of its own, whereas a claim only repeats its XR's error.
        is_claim = dig(node.obj, "spec", "resourceRef")
        is_own = progress.failing and node.children and not is_claim and "Revision" not in progress.state
        if is_own or (_is_unready(node) and not beneath):
            yield Cause(path, *await self._explain(node))
        for each in sorted(beneath, key=lambda each: not each.progress.failing):
            if each.obj or not is_own:
                async for cause in self.under(each, path):
                    yield cause

    async def _awaited(self, node: Node) -> list[Node]:
        """Return the unready objects that the node's condition message names as dependencies or users."""
        if node.children:
            return []
        found, users = [], _USERS.search(node.progress.message)
        named = re.findall(_NAMED, users[1]) if users else _AWAITED.findall(node.progress.message)
        for kind, namespace, name in named:
            same = [n for n in self.known if (n.ref.gvk.kind, *n.ref.key) == (kind, namespace, name)]
            if not same:
                kinds = {str(each.gvk): each for each in reversed(await self.client.resources())}.values()
                refs = [
                    Ref(each.gvk, namespace, name)
                    for each in kinds
                    if each.gvk.kind == kind and each.namespaced == bool(namespace)
                ]
                same = [each for each in await trees_under(self.client, refs, TreeOptions()) if each.obj]
            found += [each for each in same[:1] if _is_unready(each)]
        return found

    async def _explain(self, node: Node) -> tuple[str, str]:
        if node.obj is None:
            if node.unreadable:
                return node.progress.message, "Ask for the right to read it."
            return "It does not exist.", "Wait, or look at the conditions of the object above it."
        if not conditions_of(node.obj) and (explanation := await self._explain_unreconciled(node)):
            return explanation
        message = _message(node)
        if not message:
            return f"It is {node.progress.state}, with no error.", "Wait for it."
        if _USERS.search(message):
            return message, "Delete those too, or take this resource out of their specs."
        return explained(message, node.obj, failing=node.progress.failing)

    async def _explain_unreconciled(self, node: Node) -> tuple[str, str] | None:
        """Return the cause and hint for an object without conditions, which is new or has no controller."""
        resource = await self.client.resource(node.ref.gvk)
        if RECONCILED.isdisjoint(resource.categories):
            return None
        with suppress(ApiError):
            crd = await self.client.get(CRD, f"{resource.plural}.{resource.gvk.group}")
            provider, xrd = provider_name(crd), dig(controller_of(crd), "name")
            ref = Ref(PROVIDER, "", provider) if provider else Ref(XRD, "", xrd or "-")
            (owner,) = await trees_under(self.client, [ref], TreeOptions())
            if owner.obj and not owner.progress.ready:
                cause, cure = await self._explain(owner)
                return f"Its {owner.ref} is not ready: {cause}", cure
        hint = "Check that the controller runs: `sailplane status`, or its pod."
        if "managed" in resource.categories:
            cause = (
                "It has no status yet, which is normal for up to a minute while it waits or is being created."
            )
            return cause, f"Is it older than that? {hint}"
        return "No controller has looked at it yet.", hint


def _is_unready(node: Node) -> bool:
    return not node.progress.ready


def _message(node: Node) -> str:
    conditions = conditions_of(node.obj or {})
    said = [str(each.get("message", "")) for each in conditions if each.get("status") == "False"]
    return (node.progress.message or next(filter(None, said), "")).strip()


async def why(client: Client, root: Node) -> list[Cause]:
    """Return the root causes under `root`. The list is empty if the whole tree is Ready."""
    return [cause async for cause in _CauseSearch(client, list(root.walk())).under(root, [])]


def _has_composition(obj: Obj | None) -> bool:
    return bool(dig(dig(obj, "spec", "crossplane") or dig(obj, "spec"), "compositionRevisionRef"))


def warnings_under(root: Node) -> list[str]:
    """Return each warning once, for the topmost object that has it, since a claim repeats its XR's warnings."""
    first: dict[str, Ref] = {}
    for node in root.walk():
        for each in warnings_of(node.obj or {}):
            first.setdefault(each.message, node.ref)
        if node.progress.ready and not node.children and _has_composition(node.obj):
            first.setdefault(_NO_RESOURCES, node.ref)
    return [f"{ref}: {message}" for message, ref in first.items()]
