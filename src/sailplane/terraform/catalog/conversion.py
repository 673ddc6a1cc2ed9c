"""Conversion between the served versions of a catalog's kind, by way of the storage version.

Values that the target version cannot hold are kept in an annotation, under the name of their own version, and are put
back when the object returns to that version. Conversion never fails on an object's content, because one failing object
would make its whole kind unreadable.
"""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import msgspec

from sailplane.api.objects import Obj, annotations_of, clone, dig
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Location
from sailplane.terraform.catalog.rows import Field, Kind, Version

KEPT_ANNOTATION = "sailplane.dev/other-versions"
MERGE_KEY = "mergeKey"
"""The constant merge key of a single-item list. It is never stored. See `_list_of_one` in `crds.py`."""

_Kept: TypeAlias = dict[str, list[tuple[Location, Any]]]

_PARAMETERS: tuple[Location, ...] = (("spec", "forProvider"), ("spec", "initProvider"))
_SECTIONS = (*_PARAMETERS, ("status", "atProvider"))


def convert(obj: Obj, api_version: str, kind: Kind) -> Obj:
    source, target = _version(obj["apiVersion"], kind), _version(api_version, kind)
    obj = clone(obj)
    if source is target:
        return obj
    kept = _read_kept(obj)
    if source.name != kind.storage:
        kept[source.name] = _take(obj, _own_paths(source)) + _reshape(obj, source.reshaped)
        _put_back(obj, kept.pop(kind.storage, []))
    if target.name != kind.storage:
        kept[kind.storage] = _take(obj, _own_paths(target)) + _reshape(obj, target.reshaped)
        _put_back(obj, kept.pop(target.name, []))
    _write_kept(obj, kept)
    return obj | {"apiVersion": api_version}


def former_parameters(obj: Obj, kind: Kind) -> Iterator[tuple[str, Field | None, Any]]:
    """The path, field and value of each parameter that only another version has, and that `KEPT_ANNOTATION` holds."""
    for name, entries in _read_kept(obj).items():
        version = kind.version(name)
        for location, value in entries:
            path = ".".join(step for step in location[2:] if isinstance(step, str))
            if version and location[:2] == _PARAMETERS[0] and path in _own_paths(version):
                yield path, version.own_fields.get(path), value


def _version(api_version: str, kind: Kind) -> Version:
    group, _, name = api_version.rpartition("/")
    version = kind.version(name)
    if group != kind.group or version is None:
        served = ", ".join(version.name for version in kind.versions)
        raise SailplaneError(f"{kind.kind}.{kind.group} has no version {api_version}; it has {served}")
    return version


def _own_paths(version: Version) -> list[str]:
    paths = list(version.own_fields)
    for link in version.own_links:
        parent, dot, _ = link.path.rpartition(".")
        paths += [parent + dot + link.ref, parent + dot + link.selector]
    return paths


def _take(obj: Obj, paths: Iterable[str]) -> list[tuple[Location, Any]]:
    return [
        ((*at, name), holder.pop(name))
        for path in paths
        for at, holder, name in _holders(obj, _PARAMETERS, path)
    ]


def _reshape(obj: Obj, paths: Iterable[str]) -> list[tuple[Location, Any]]:
    """Turn single-item lists into objects and the reverse. Remove and return empty lists, which have no object form.

    Inner blocks go first, so that each returned location is a location in the source version.
    """
    empty: list[tuple[Location, Any]] = []
    for path in sorted(paths, reverse=True):
        for at, holder, name in _holders(obj, _SECTIONS, path):
            value = holder[name]
            if isinstance(value, dict):
                holder[name] = [value]
            elif value == []:
                empty.append(((*at, name), holder.pop(name)))
            elif isinstance(value, list) and isinstance(value[0], dict):
                holder[name] = {key: item for key, item in value[0].items() if key != MERGE_KEY}
    return empty


def _holders(obj: Obj, sections: Iterable[Location], path: str) -> list[tuple[Location, Obj, str]]:
    """For the path `a.b`: each dict at `a` that has the key `b`, as (location, dict, "b"). `a` may be a list."""
    *parents, last = path.split(".")
    found = [(section, dig(obj, *map(str, section))) for section in sections]
    for name in parents:
        found = [item for at, value in found for item in _items((*at, name), dig(value, name))]
    return [(at, value, last) for at, value in found if isinstance(value, dict) and last in value]


def _items(at: Location, value: Any) -> list[tuple[Location, Any]]:
    return [((*at, i), item) for i, item in enumerate(value)] if isinstance(value, list) else [(at, value)]


def _put_back(obj: Obj, entries: Iterable[tuple[Location, Any]]) -> None:
    """Restore kept values. A value is dropped if its field has since been set or its parent removed."""
    for location, value in entries:
        if len(location) <= 2 or location[:2] not in _SECTIONS or not isinstance(location[-1], str):
            continue
        holder: Any = obj
        try:
            for step in location[:-1]:
                holder = holder[step]
        except (LookupError, TypeError):
            continue
        if isinstance(holder, dict):
            holder.setdefault(location[-1], value)


def _read_kept(obj: Obj) -> _Kept:
    try:
        return msgspec.json.decode(annotations_of(obj).get(KEPT_ANNOTATION, "{}"), type=_Kept)
    except (msgspec.DecodeError, RecursionError):
        return {}


def _write_kept(obj: Obj, kept: _Kept) -> None:
    annotations = {key: value for key, value in annotations_of(obj).items() if key != KEPT_ANNOTATION}
    if entries := {name: values for name, values in kept.items() if values}:
        annotations[KEPT_ANNOTATION] = msgspec.json.encode(entries, order="sorted").decode()
    if annotations:
        obj.setdefault("metadata", {})["annotations"] = annotations
    else:
        obj.get("metadata", {}).pop("annotations", None)
