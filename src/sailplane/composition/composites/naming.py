"""The names that an XR gives, which are upstream's so that either can take over from the other."""

from hashlib import sha256

from sailplane.api.objects import GVK, Obj, dig, labels_of, name_of, uid_of

FINALIZER = "composite.apiextensions.crossplane.io"
MANAGER = "apiextensions.crossplane.io/composite"

FORMER_MANAGER = "crossplane"
"""Under this name, upstream wrote claims' XRs and composed resources before it used server-side apply."""
ROOT_LABEL = "crossplane.io/composite"
"""Names the topmost XR, on itself and on everything beneath it."""

CLAIM_LABELS = ("crossplane.io/claim-name", "crossplane.io/claim-namespace")

MOVED_FROM = "sailplane.dev/moved-from"
HELD_AS = "sailplane.dev/held-as"
"""On a held object: the value that approves its deletion."""
LAST_HELD_AS = "sailplane.dev/last-held-as"

_MAX_NAME = 63
_HASH = 12


def root_name(xr: Obj) -> str:
    return labels_of(xr).get(ROOT_LABEL) or name_of(xr)


def name_prefix(xr: Obj, desired: Obj) -> str:
    return str(dig(desired, "metadata", "generateName") or f"{root_name(xr)}-")


def composed_name(prefix: str, xr: Obj, resource_name: str) -> str:
    """The same on every run, so that a crash or a stale cache cannot make a second object."""
    stem = prefix.removesuffix("-")[: _MAX_NAME - _HASH - 1]
    return f"{stem}-{sha256((uid_of(xr) + resource_name).encode()).hexdigest()[:_HASH]}"


def composed_manager(xr: Obj) -> str:
    """Each XR has a field manager of its own, so the API server refuses a second XR's claim to an object."""
    digest = sha256(f"{name_of(xr)}{GVK.of(xr)}".encode()).hexdigest()
    return f"apiextensions.crossplane.io/composed/{digest}"
