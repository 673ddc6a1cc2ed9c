"""Turns the API server's rejection of a manifest into an error with the line at fault and a hint."""

import re
from contextlib import suppress
from typing import Any

from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, Obj, dig
from sailplane.errors import SailplaneError
from sailplane.formats.openapi import schema_in
from sailplane.formats.text import did_you_mean
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Location, Manifest

_UNDECLARED = re.compile(r"(\.\S+): field not declared in schema")
_MISTYPED = re.compile(r"(\.\S+): expected (\w+)")
_FIRST_FIELD = re.compile(r"is invalid: \[?([\w.\[\]]+):")
_STEP = re.compile(r"\[([^\]]*)\]|([^.\[\]]+)")
_TYPES = {"numeric": "a number", "boolean": "true or false", "string": "a string. Put it in quotes"}


async def unknown_kind(manifest: Manifest, client: Client) -> SailplaneError:
    gvk, served = manifest.gvk, [resource.gvk for resource in await client.resources()]
    namesakes = [each.api_version for each in served if each.kind == gvk.kind]
    siblings = [each.kind for each in served if each.group == gvk.group]
    if versions := [name for name in namesakes if name.rpartition("/")[0] == gvk.group]:
        hint = f" It is served in {', '.join(versions)}."
    else:
        hint = did_you_mean(gvk.kind, siblings) or did_you_mean(gvk.api_version, namesakes)
    hint = hint or " Install the Provider or XRD that defines it, or correct its apiVersion and kind."
    return manifest.error(f"the cluster has no kind {gvk.with_version}.{hint}", "kind")


async def refused(manifest: Manifest, error: ApiError, client: Client) -> SailplaneError:
    message = str(error)
    if found := _UNDECLARED.search(message):
        path = _location(found[1], manifest.obj)
        hint = " Remove it."
        with suppress(ApiError):
            known = _fields_at(await client.openapi(manifest.gvk), manifest.gvk, path[:-1])
            hint = did_you_mean(str(path[-1]), known) or hint
        return manifest.error(f"{found[1][1:]} is not a field of this kind.{hint}", *path)
    if found := _MISTYPED.search(message):
        expected = _TYPES.get(found[2], f"a {found[2]}")
        return manifest.error(f"{found[1][1:]} must be {expected}.", *_location(found[1], manifest.obj))
    if found := _FIRST_FIELD.search(message):
        return manifest.error(message.partition("is invalid: ")[2], *_location(found[1], manifest.obj))
    return manifest.error(message)


def _location(text: str, value: Any) -> Location:
    """Parse a field path from the server's message, in which a list item has an index or keys, as in `[step="a"]`."""
    path: list[str | int] = []
    for bracket, name in _STEP.findall(text):
        step: str | int = name or bracket
        if isinstance(value, list):
            keys = dict(re.findall(r'(\w+)="([^"]*)"', bracket)).items()
            matching = (
                at for at, item in enumerate(value) if isinstance(item, dict) and keys <= item.items()
            )
            step = int(bracket) if bracket.isdecimal() else next(matching, 0)
            value = value[step] if step < len(value) else None
        else:
            value = dig(value, name or bracket)
        path.append(step)
    return tuple(path)


def _fields_at(openapi: Obj, gvk: GVK, path: Location) -> list[str]:
    schema = schema_in(openapi, *gvk)
    for step in path:
        schema = dig(schema, "items") if isinstance(step, int) else dig(schema, "properties", step)
    return list(dig(schema, "properties") or ())
