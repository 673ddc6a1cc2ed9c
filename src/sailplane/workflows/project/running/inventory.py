"""Remembers what a project has put on a control plane, and removes what has left the project since."""

from collections.abc import Collection
from contextlib import suppress

import msgspec

from sailplane.api.composites import storage_gvk
from sailplane.api.errors import Forbidden, KindNotServed, NotFound
from sailplane.api.kinds import COMPOSITION, CONFIG_MAP, FUNCTION, OPERATION, XRD
from sailplane.api.objects import CRD, GVK, Identity, Obj, Ref, dig, name_of
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.local.project_planes import key_of
from sailplane.workflows.objects.apply import MANAGER
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.objects.wait import Display
from sailplane.workflows.project.file import Project

_NAMESPACE = "kube-system"
"""Every control plane has it, whichever namespace the controllers are in."""
_PREFIX = "sailplane-project-"


def _name_for(project: Project) -> str:
    """It goes by the project's folder, since a project can be renamed and two can have one name."""
    return _PREFIX + key_of(project.root)


def _refs_in(config_map: Obj | None) -> list[Ref]:
    with suppress(msgspec.DecodeError):
        text = dig(config_map, "data", "objects") or "[]"
        return [Ref(GVK(*gvk), "", name) for *gvk, name in msgspec.json.decode(text, type=list[list[str]])]
    return []


async def recorded(client: Client, project: Project) -> list[Ref]:
    with suppress(Forbidden):
        return _refs_in(await get_if_exists(client, Ref(CONFIG_MAP, _NAMESPACE, _name_for(project))))
    return []


async def record(client: Client, project: Project, own: Collection[Ref], gone: Collection[Ref]) -> None:
    """An object belongs to the project that has applied it last, so one that moves is not deleted by its former."""
    await _write(client, _name_for(project), [*own, *gone])
    for other in (await client.list(CONFIG_MAP, _NAMESPACE)).items:
        is_record = name_of(other).startswith(_PREFIX) and name_of(other) != _name_for(project)
        if is_record and (kept := left_over(_refs_in(other), own)) != _refs_in(other):
            await _write(client, name_of(other), kept)


async def _write(client: Client, name: str, refs: Collection[Ref]) -> None:
    text = msgspec.json.encode(sorted({(*ref.gvk, ref.name) for ref in refs})).decode()
    header = {"apiVersion": CONFIG_MAP.api_version, "kind": CONFIG_MAP.kind}
    metadata = {"name": name, "namespace": _NAMESPACE}
    await client.apply(header | {"metadata": metadata, "data": {"objects": text}}, MANAGER)


def left_over(before: Collection[Ref], now: Collection[Ref]) -> list[Ref]:
    present = set(map(Identity.of, now))
    return [ref for ref in before if Identity.of(ref) not in present]


async def remove(client: Client, refs: Collection[Ref], display: Display) -> list[Ref]:
    """Delete the objects, and return those that have to stay.

    A file may be missing only for a moment, as while Git changes branches. So nothing goes that an XR would go with or
    would be left without, and no Operation, which would run again when its file came back.
    """
    staying = []
    deletable = (ref for ref in refs if str(ref.gvk) != str(OPERATION))
    # Functions go last, when the Compositions that called them have gone.
    for ref in sorted(deletable, key=lambda each: each.gvk == FUNCTION):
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
    if ref.gvk == FUNCTION:
        return [
            str(Ref.of(each))
            for each in (await client.list(COMPOSITION)).items
            if any(
                dig(step, "functionRef", "name") == ref.name for step in dig(each, "spec", "pipeline") or ()
            )
        ]
    if not (composed := dig(obj, "spec", "compositeTypeRef")):
        return []
    with suppress(KindNotServed):
        return [
            str(Ref.of(xr))
            for xr in (await client.list(GVK.of(composed))).items
            if dig(dig(xr, "spec", "crossplane") or xr.get("spec"), "compositionRef", "name") == ref.name
        ]
    return []
