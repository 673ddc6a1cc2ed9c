"""Whether a desired resource and an existing object of the same kind describe the same external resource.

It must work on the kinds of any provider, not only built-in ones, so it relies on the names that providers commonly
give their parameters. In doubt, it reports no match.
"""

import re
from typing import Any

from sailplane.api.objects import Obj, dig, name_of, namespace_of
from sailplane.managed.annotations import EXTERNAL_NAME

# Parameters that give a resource's location or parent. Equal names mean the same resource only if these agree.
_LOCATION = re.compile(r"region|location|zone|availabilityZone|project|namespace|type|.+Scope")
_PARENT = re.compile(
    r"bucket|cluster|database|group|instance|role|user|(?!.*SecretRef$).+(Id|Arn|Url|Name|Identifier|Ref|Selector)"
)


def is_same(desired: Obj, existing: Obj) -> bool | None:
    """Whether both are the same external resource. None if `desired` has no name, as when the cloud picks the ID."""
    name = name_of(desired)
    if name == name_of(existing):
        return True
    if _has_other_location(desired, existing):
        return False
    wanted, actual = (dig(each, "metadata", "annotations", EXTERNAL_NAME) for each in (desired, existing))
    if wanted and actual:
        return bool(wanted == actual)
    # The external name of many kinds defaults to the object's name.
    if name and actual in (name, name_of(existing)) and not _wrapped(desired):
        return bool(name == actual)
    if names := _names(desired):
        return names.items() <= _names(existing).items()
    return False if name else None


def is_same_attachment(desired: Obj, existing: Obj) -> bool:
    """Match a resource without a name, such as a rule or a route, by its parent and all of its parameters."""
    wanted = _parameters(desired)
    return any(map(_PARENT.fullmatch, wanted)) and _is_subset(wanted, _parameters(existing))


def _parameters(obj: Obj) -> Obj:
    parts = (dig(obj, "spec", key) for key in ("initProvider", "forProvider"))
    return {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}


def _has_other_location(desired: Obj, existing: Obj) -> bool:
    configs = [dig(each, "spec", "providerConfigRef") or {"name": "default"} for each in (desired, existing)]
    wanted, actual = _parameters(desired), _parameters(existing)
    return not _is_subset(*configs) or any(
        (_LOCATION.fullmatch(key) or _PARENT.fullmatch(key)) and not _is_subset(wanted[key], actual[key])
        for key in wanted.keys() & actual.keys()
    )


def _names(obj: Obj) -> Obj:
    """The parameters that name the resource itself."""
    if wrapped := _wrapped(obj):
        group = str(wrapped.get("apiVersion")).rpartition("/")[0]
        name = name_of(wrapped) or name_of(obj)
        return {"manifest": (group, wrapped.get("kind"), namespace_of(wrapped), name)} if name else {}
    kind = obj["kind"].lower()
    keys = ("name", "identifier", "key", "path", kind, f"{kind}name", f"{kind}identifier", f"{kind}id")
    found = {
        key: value
        for key, value in _parameters(obj).items()
        if key.lower() in keys and value and isinstance(value, str)
    }
    # A path alone is no name: many resources may have the path "/".
    return found if found.keys() - {"path"} else {}


def _wrapped(obj: Obj) -> Obj | None:
    """The manifest in an Object of provider-kubernetes."""
    manifest = _parameters(obj).get("manifest")
    return manifest if isinstance(manifest, dict) else None


def _is_subset(wanted: Any, actual: Any) -> bool:
    """Whether `actual` has all of `wanted`. A stored object has more: defaults, references and late-init values."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(value is None or _is_subset(value, actual.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(actual, list):
        return len(wanted) == len(actual) and all(map(_is_subset, wanted, actual))
    return bool(wanted == actual)
