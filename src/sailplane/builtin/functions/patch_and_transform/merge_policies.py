"""A patch's `policy.toFieldPath`: how the new value is merged with the existing one."""

from typing import Any, NamedTuple

from sailplane.builtin.functions.inputs import Section
from sailplane.formats.gojson import marshal
from sailplane.formats.unknown import is_unknown, marker_for


class Merge(NamedTuple):
    keep_values: bool
    append_lists: bool


_POLICIES = {
    "Replace": None,
    "MergeObjects": Merge(keep_values=True, append_lists=False),
    "MergeObjectsAppendArrays": Merge(keep_values=True, append_lists=True),
    "ForceMergeObjects": Merge(keep_values=False, append_lists=False),
    "ForceMergeObjectsAppendArrays": Merge(keep_values=False, append_lists=True),
    # Early releases of the function used these two names.
    "MergeObject": Merge(keep_values=True, append_lists=False),
    "AppendArray": Merge(keep_values=False, append_lists=True),
}


def compile_merge(policy: Section) -> Merge | None:
    """How the patch merges its value, or None if it replaces the existing one."""
    if not policy.has("mergeOptions"):
        return _POLICIES[policy.choice("toFieldPath", _POLICIES, "Replace")]
    if policy.has("toFieldPath"):
        raise policy.error("mergeOptions", "cannot be set together with toFieldPath, which replaces it")
    options = policy.section("mergeOptions", "keepMapValues", "appendSlice")
    return Merge(options.get("keepMapValues", bool, False), options.get("appendSlice", bool, False))


def merge(old: Any, new: Any, how: Merge) -> Any:
    if old is None or new is None:
        return new
    # Items that are already present are skipped only in the patched list itself, not in lists nested in the value.
    if how.append_lists and isinstance(old, list) and isinstance(new, list):
        present = set(map(marshal, old))
        new = [item for item in new if marshal(item) not in present]
    return _merge(old, new, how)


def _merge(old: Any, new: Any, how: Merge) -> Any:
    merging = (dict, list) if how.append_lists else (dict,)
    if any(map(is_unknown, (old, new))) and any(isinstance(each, merging) for each in (old, new)):
        return marker_for(old, new, how)
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merge(old.get(key), value, how) for key, value in new.items()}
    if how.append_lists and isinstance(old, list) and isinstance(new, list):
        return old + new
    # As in upstream, an existing value that is empty, zero or false is overwritten even if values are kept.
    return old if how.keep_values and old else new
