"""Takes the secret values out of the files' objects for a saved plan, and finds them again to apply it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import GVK, SECRET, Identity, Obj, Ref, clone, dig, name_of, namespace_of
from sailplane.api.redaction import HIDDEN
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.formats.yaml.documents import Document, Place
from sailplane.kube.client import Client
from sailplane.managed.contract import Location
from sailplane.workflows.manifests import Manifest, objects_in, read_objects
from sailplane.workflows.objects.apply import defines_kinds, ref_for
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.plan.saved.digests import Hasher
from sailplane.workflows.plan.saved.file import Input, SavedPlan
from sailplane.workflows.plan.saved.secret_values import texts_of


def withheld(
    manifests: Sequence[Manifest], paths: Sequence[Sequence[Location]]
) -> tuple[list[Input], dict[str, list[Any]]]:
    """The manifests without the values at their `paths`, and those values by subject."""
    inputs, values = [], {}
    for manifest, secret in zip(manifests, paths, strict=True):
        obj = clone(manifest.obj)
        if secret:
            values[_subject(obj)] = [_value_at(manifest.obj, at) for at in secret]
        for at in secret:
            _value_at(obj, at[:-1])[at[-1]] = HIDDEN
        line = manifest.document.line_of(manifest.at)
        inputs.append(Input(manifest.document.source, line, obj, [list(at) for at in secret]))
    return inputs, values


def for_deletion(manifest: Manifest) -> Input:
    """A deletion needs only an object's name, and a package's image, by which a plan knows its kinds."""
    obj = manifest.obj
    names = {key: obj["metadata"][key] for key in ("name", "namespace") if key in obj["metadata"]}
    package = dig(obj, "spec", "package") if defines_kinds(manifest.gvk) else None
    kept = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": names}
    line = manifest.document.line_of(manifest.at)
    return Input(manifest.document.source, line, kept | ({"spec": {"package": package}} if package else {}))


def manifest_of(saved: Input) -> Manifest:
    """Raises `SailplaneError`, `LookupError`, `TypeError` or `ValueError` if `withheld` did not make the input."""
    document = Document(saved.object, saved.source, Place(saved.line, {}))
    (manifest,) = objects_in(clone(saved.object), document, ())
    manifest.require_name()
    if any(_value_at(manifest.obj, at) != HIDDEN for at in saved.withheld):
        raise ValueError(f"{manifest.title} has a value where one is withheld")
    return manifest


async def restored(
    saved: SavedPlan,
    given: Sequence[Manifest],
    client: Client,
    hasher: Hasher,
    warn: Callable[[str], None],
) -> list[Manifest]:
    """The planned manifests, whole again.

    The withheld values come from `given`, or else from the files that were planned, or else from the live objects.
    """
    sources = dict.fromkeys(each.source for each in saved.inputs if each.withheld)
    at_hand = given or [each for source in sources for each in _read_again(source, warn)]
    by_identity = {Identity.of(Ref.of(each.obj)): each for each in at_hand}
    manifests, values, origins = list(map(manifest_of, saved.inputs)), {}, {}
    for manifest, entry in zip(manifests, saved.inputs, strict=True):
        if not entry.withheld:
            continue
        subject = _subject(manifest.obj)
        if found := by_identity.get(Identity.of(Ref.of(manifest.obj))):
            whole, origins[subject] = found.obj, f"{subject} (read from {found.where()})"
        else:
            whole = await _live(manifest, client, saved.settings.namespace)
            origins[subject] = f"{subject} (planned from {entry.source}, which is not at hand)"
        with suppress(LookupError, TypeError):
            values[subject] = [_value_at(whole, at) for at in entry.withheld]
            for at, value in zip(entry.withheld, values[subject], strict=True):
                _value_at(manifest.obj, at[:-1])[at[-1]] = value
    if groups := hasher.mismatches(saved.withheld_values, values):
        named = (
            f"  {'one of ' if group[1:] else ''}{some_of(origins.get(it, it) for it in group)}"
            for group in groups
        )
        raise SailplaneError(
            "nothing was applied. A saved plan holds no secrets, and those that were planned for these are missing or "
            "have changed:\n" + "\n".join(named) + "\nPass the planned files with -f, or plan again."
        )
    return manifests


def _read_again(source: str, warn: Callable[[str], None]) -> list[Manifest]:
    try:
        return read_objects(str(Path(source).absolute()), lambda _: None) if Path(source).is_file() else []
    except (SailplaneError, OSError) as error:
        warn(f"warning: {error}")
        return []


async def _live(manifest: Manifest, client: Client, namespace: str) -> Obj:
    live = None
    with suppress(Forbidden, KindNotServed):
        live = await get_if_exists(client, ref_for(manifest, await client.resource(manifest.gvk), namespace))
    if live and manifest.gvk == SECRET:
        return live | {"stringData": texts_of(live)}
    return live or {}


def _subject(obj: Obj) -> str:
    return f"{GVK.of(obj)} {'/'.join(filter(None, (namespace_of(obj), name_of(obj))))}"


def _value_at(obj: Obj, path: Sequence[str | int]) -> Any:
    """Not `fieldpath.get`, to which a key `*` is a wildcard."""
    return reduce(getitem, path, obj)  # type: ignore[arg-type]
