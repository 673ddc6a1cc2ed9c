"""Resolves an argument of the form `TYPE[.VERSION][.GROUP][/NAME]` to trees of resources or of packages."""

from contextlib import suppress
from dataclasses import dataclass

from sailplane.api.composites import connection_secret_of
from sailplane.api.errors import ApiError
from sailplane.api.kinds import CONTROLLER_CONFIG, RUNTIME_CONFIG
from sailplane.api.objects import GVK, SECRET, Obj, Ref, Resource, dig, name_of
from sailplane.api.packages import image_of, is_active, parent_name
from sailplane.errors import SailplaneError
from sailplane.formats.text import did_you_mean, some_of
from sailplane.kube.client import Client
from sailplane.packages.dependencies.graph import dependencies_of
from sailplane.packages.types import TYPES, identity_of
from sailplane.workflows.objects.listing import ObjectLister
from sailplane.workflows.objects.readiness import RECONCILED, progress_of
from sailplane.workflows.objects.tree import Node, read_trees


@dataclass(frozen=True, slots=True)
class TreeOptions:
    """What the trees include, as chosen by the --show-* flags."""

    secrets: bool = False
    dependencies: str = "unique"
    revisions: str = "active"
    runtime_configs: bool = False


async def find_refs(client: Client, subject: str, name: str, namespace: str) -> list[Ref]:
    """Return the object that the arguments name or, without a name, every object of the kind."""
    type_, slash, joined = subject.partition("/")
    if slash and (name or not joined or "/" in joined):
        raise SailplaneError(f"{subject} {name}".strip() + " is neither TYPE/NAME nor TYPE NAME")
    name, candidates = name or joined, kinds_called(type_, await client.resources())
    found: list[Ref] = []
    for each in candidates:
        home = namespace if each.namespaced else ""
        selector = f"metadata.name={name}" if name and not set(name) & set(",=!\\") else ""
        listed = (await client.list(each.gvk, home, field_selector=selector)).items
        found += [Ref.of(obj) for obj in listed if name in ("", name_of(obj))]
    if name and not found:
        raise SailplaneError(await _not_found(client, candidates, name, namespace))
    if name and len(found) > 1:
        kinds = some_of((str(ref.gvk) for ref in found), 5)
        raise SailplaneError(f"{name} is the name of a {kinds}. Add the group")
    return found


async def _not_found(client: Client, candidates: list[Resource], name: str, namespace: str) -> str:
    missing = f"there is no {candidates[0].gvk.kind} {name}"
    refs: list[Ref] = []
    for each in candidates:
        with suppress(ApiError):  # The user may be allowed only one namespace.
            refs += map(Ref.of, (await client.list(each.gvk, "")).items)
    if homes := [ref.namespace for ref in refs if ref.name == name]:
        return f"{missing} in the namespace {namespace}, but there is one in {some_of(homes)}. Pass -n {homes[0]}"
    near = [ref.name for ref in refs if ref.namespace in ("", namespace)]
    if near:
        return f"{missing}.{did_you_mean(name, near) or f' Name one of these: {some_of(near, 5)}'}"
    is_namespaced = any(each.namespaced for each in candidates)
    return missing + (f" in the namespace {namespace}. Name another with -n" if is_namespaced else "")


def kinds_called(text: str, served: list[Resource]) -> list[Resource]:
    word, _, rest = text.lower().partition(".")
    matching = {
        str(each.gvk): each
        for each in reversed(served)
        if word in (each.gvk.kind.lower(), each.plural, *each.short_names)
        and (
            not rest
            or f"{each.gvk.group}.".startswith(f"{rest}.")
            or rest == f"{each.gvk.version}.{each.gvk.group}"
        )
    }
    if not matching:
        hint = did_you_mean(word, {each.gvk.kind for each in served})
        raise SailplaneError(f"the cluster has no kind {text}.{hint}")
    return sorted(matching.values(), key=lambda each: RECONCILED.isdisjoint(each.categories))


async def trees_under(client: Client, refs: list[Ref], options: TreeOptions) -> list[Node]:
    roots = await read_trees(client, refs)
    if any(is_package(ref.gvk) for ref in refs):
        kinds = [gvk for each in TYPES.values() for gvk in (each.gvk, each.revision)]
        tree = _PackageTree(client, await ObjectLister(client).of_kinds(*kinds), options, set())
        for root in roots:
            await tree.add_children(root, ())
    for node in [node for root in roots for node in root.walk()] if options.secrets else ():
        if key := connection_secret_of(node.obj or {}):
            node.children += await read_trees(client, [Ref(SECRET, *key)])
    return roots


def is_package(gvk: GVK) -> bool:
    return gvk.group == RUNTIME_CONFIG.group and gvk.kind.removesuffix("Revision") in TYPES


@dataclass(frozen=True, slots=True)
class _PackageTree:
    client: Client
    objects: list[Obj]
    options: TreeOptions
    seen: set[str]

    async def add_children(self, node: Node, above: tuple[str, ...]) -> None:
        obj, options = node.obj or {}, self.options
        revisions = [
            each
            for each in self.objects
            if each["kind"] == f"{node.ref.gvk.kind}Revision" and parent_name(each) == node.ref.name
        ]
        active = [each for each in revisions if is_active(each)]
        shown = {"all": revisions, "active": active}.get(options.revisions, ())
        node.children += [await self._node(each) for each in shown]
        for gvk, field in ((RUNTIME_CONFIG, "runtimeConfigRef"), (CONTROLLER_CONFIG, "controllerConfigRef")):
            if options.runtime_configs and (name := dig(obj, "spec", field, "name")):
                node.children += await read_trees(self.client, [Ref(gvk, "", name)])
        for dependency in (each for revision in active for each in dependencies_of(revision)):
            identity = identity_of(dependency.source)
            is_repeat = options.dependencies == "unique" and identity in self.seen
            if options.dependencies == "none" or identity in above or is_repeat:
                continue
            self.seen.add(identity)
            of_kind = (each for each in self.objects if each["kind"] == dependency.kind)
            holder = next((each for each in of_kind if identity_of(image_of(each)) == identity), None)
            missing = Node(Ref(TYPES[dependency.kind].gvk, "", dependency.source))
            node.children.append(child := await self._node(holder) if holder else missing)
            await self.add_children(child, (*above, identity))

    async def _node(self, obj: Obj) -> Node:
        return Node(Ref.of(obj), obj, progress_of(obj, await self.client.resource(GVK.of(obj))))
