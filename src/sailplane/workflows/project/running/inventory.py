"""Remembers what a project has put on a control plane, and removes what has left the project since."""

from collections.abc import Collection
from contextlib import suppress

import msgspec

from sailplane.api.composites import storage_gvk
from sailplane.api.errors import Forbidden, KindNotServed, NotFound
from sailplane.api.kinds import CONFIG_MAP, XRD
from sailplane.api.objects import CRD, GVK, Identity, Ref, dig
from sailplane.formats.images import dns_label
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.workflows.objects.apply import MANAGER
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.objects.wait import Display
from sailplane.workflows.project.file import Project

_NAMESPACE = "kube-system"
"""Every control plane has it, whichever namespace the controllers are in."""


def _place(project: Project) -> Ref:
    return Ref(CONFIG_MAP, _NAMESPACE, f"sailplane-project-{dns_label(project.name.lower())}".rstrip("-"))


async def recorded(client: Client, project: Project) -> list[Ref]:
    with suppress(msgspec.DecodeError, Forbidden):
        text = dig(await get_if_exists(client, _place(project)), "data", "objects") or "[]"
        return [Ref(GVK(*gvk), "", name) for *gvk, name in msgspec.json.decode(text, type=list[list[str]])]
    return []


async def record(client: Client, project: Project, refs: Collection[Ref]) -> None:
    place = _place(project)
    text = msgspec.json.encode(sorted({(*ref.gvk, ref.name) for ref in refs})).decode()
    header = {"apiVersion": place.gvk.api_version, "kind": place.gvk.kind}
    metadata = {"name": place.name, "namespace": place.namespace}
    await client.apply(header | {"metadata": metadata, "data": {"objects": text}}, MANAGER)


def left_over(before: Collection[Ref], now: Collection[Ref]) -> list[Ref]:
    present = set(map(Identity.of, now))
    return [ref for ref in before if Identity.of(ref) not in present]


async def remove(client: Client, refs: Collection[Ref], display: Display) -> list[Ref]:
    """Delete the objects, and return those that have to stay.

    A file may be missing only for a moment, as while Git changes branches. So nothing goes that an XR would go with or
    would be left without.
    """
    staying = []
    for ref in refs:
        with suppress(NotFound, KindNotServed):
            if users := await _users(client, ref):
                display.say(
                    f"warning: the {ref} has left the project, but stays while these use it: {some_of(users)}."
                )
                staying.append(ref)
            else:
                await client.delete(ref.gvk, ref.name)
                display.result(f"{ref} deleted")
    return staying


async def _users(client: Client, ref: Ref) -> list[str]:
    obj = await client.get(ref.gvk, ref.name)
    if str(ref.gvk) == str(XRD):
        crd = await get_if_exists(client, Ref(CRD, "", ref.name))
        return [str(Ref.of(each)) for each in (await client.list(storage_gvk(crd))).items] if crd else []
    if not (composed := dig(obj, "spec", "compositeTypeRef")):
        return []
    with suppress(KindNotServed):
        return [
            str(Ref.of(xr))
            for xr in (await client.list(GVK.of(composed))).items
            if dig(dig(xr, "spec", "crossplane") or xr.get("spec"), "compositionRef", "name") == ref.name
        ]
    return []
