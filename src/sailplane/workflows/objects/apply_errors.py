"""Turns the API server's rejection of a manifest into an error with the line at fault and a hint."""

import re
from contextlib import suppress
from typing import Any

from sailplane.api.errors import ApiError, Invalid
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, GVK, Obj, dig, name_of, served_version
from sailplane.api.refusals import faults_in
from sailplane.errors import SailplaneError
from sailplane.formats.openapi import schema_in
from sailplane.formats.text import did_you_mean
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Location, Manifest
from sailplane.workflows.objects.readiness import progress_of
from sailplane.workflows.schemas.object_names import faults_in_names

_STEP = re.compile(r"\[([^\]]*)\]|([^.\[\]]+)")
_MOST_FAULTS = 10
_INSTALL = " Install the Provider or XRD that defines it, or correct its apiVersion and kind."


def defines(definition: Obj, gvk: GVK) -> bool:
    kinds = [dig(definition, "spec", names, "kind") for names in ("names", "claimNames")]
    return dig(definition, "spec", "group") == gvk.group and gvk.kind in kinds


async def unknown_kind(manifest: Manifest, client: Client) -> SailplaneError:
    gvk, served = manifest.gvk, [resource.gvk for resource in await client.resources()]
    namesakes = [each.api_version for each in served if each.kind == gvk.kind]
    siblings = [each.kind for each in served if each.group == gvk.group]
    if versions := [name for name in namesakes if name.rpartition("/")[0] == gvk.group]:
        hint = f" It is served in {', '.join(versions)}. Correct apiVersion."
    else:
        hint = await _failed_definition(gvk, client) or did_you_mean(gvk.kind, siblings)
        hint = hint or did_you_mean(gvk.api_version, namesakes) + (
            (not siblings and _provider_for(gvk)) or _INSTALL
        )
    field = "apiVersion" if versions or not siblings else "kind"
    return manifest.error(f"the cluster has no kind {gvk.with_version}.{hint}", field)


async def _failed_definition(gvk: GVK, client: Client) -> str:
    with suppress(ApiError):
        for xrd in (await client.list(XRD, "")).items:
            if defines(xrd, gvk) and (progress := progress_of(xrd, await client.resource(XRD))).failing:
                return f" Its XRD {name_of(xrd)} has failed: {progress.message}"
    return ""


def _provider_for(gvk: GVK) -> str:
    from sailplane.builtin.table import (
        install_hint,  # Only this error needs the table, which is slow to import.
    )

    return install_hint(gvk.group)


async def refused(manifest: Manifest, error: ApiError, client: Client) -> SailplaneError:
    """What `validate` would say of the manifest, if it sees the fault too. Otherwise the server's words, tidied."""
    # A value that the server cannot decode, such as bad base64, comes back as an internal error.
    is_at_fault = isinstance(error, Invalid) or "failed to convert new object" in str(error)
    faults = await _offline_faults(manifest, client) if is_at_fault else []
    said = faults_in(str(error), obj=manifest.obj)
    faults = faults or [(_location(each.field, manifest.obj), each.message) for each in said]
    errors = [manifest.error(message, *path) for path, message in faults[:_MOST_FAULTS]]
    return SailplaneError("\nerror: ".join(map(str, errors))) if errors else manifest.error(str(error))


async def _offline_faults(manifest: Manifest, client: Client) -> list[tuple[Location, str]]:
    from sailplane.workflows.schemas.checking import (
        problems_in,  # An apply that succeeds starts faster without it.
    )

    faults: list[tuple[Location, str]] = list(faults_in_names(manifest.obj))
    with suppress(SailplaneError):
        if schema := await _schema_of(manifest.gvk, client):
            # The object may have its required fields from another manager.
            problems = problems_in(manifest.obj, schema, is_partial=True)
            faults += [(each.path, each.message) for each in problems if not each.is_warning]
    return faults


async def _schema_of(gvk: GVK, client: Client) -> Obj | None:
    """A CRD has its schema at once, and OpenAPI only seconds later. But not everyone may read CRDs."""
    with suppress(ApiError):
        crd = await client.get(CRD, f"{(await client.resource(gvk)).plural}.{gvk.group}", "")
        schema: Obj | None = dig(served_version(crd, gvk.version), "schema", "openAPIV3Schema")
        return schema
    return schema_in(await client.openapi(gvk), *gvk)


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
