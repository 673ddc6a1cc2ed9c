"""The names of an XR's labels, field managers and resources. They match Crossplane's, to allow a takeover."""

from hashlib import sha256

from sailplane.api.objects import GVK, Obj, dig, labels_of, name_of, uid_of

FINALIZER = "composite.apiextensions.crossplane.io"
MANAGER = "apiextensions.crossplane.io/composite"

FORMER_MANAGER = "crossplane"
"""The field manager that Crossplane used for XRs and composed resources before server-side apply."""
ROOT_LABEL = "crossplane.io/composite"
"""The label with the name of the topmost XR. That XR and everything beneath it have it."""

CLAIM_LABELS = ("crossplane.io/claim-name", "crossplane.io/claim-namespace")

MOVED_FROM = "sailplane.dev/moved-from"
HELD_AS = "sailplane.dev/held-as"
"""The annotation on a held resource whose value, given as an approval, allows its deletion."""
LAST_HELD_AS = "sailplane.dev/last-held-as"

_MAX_NAME = 63
_HASH = 12


def root_name(xr: Obj) -> str:
    return labels_of(xr).get(ROOT_LABEL) or name_of(xr)


def name_prefix(xr: Obj, desired: Obj) -> str:
    return str(dig(desired, "metadata", "generateName") or f"{root_name(xr)}-")


def composed_name(prefix: str, xr: Obj, resource_name: str) -> str:
    """A deterministic name, so that a crash or a stale cache cannot lead to a second object."""
    stem = prefix.removesuffix("-")[: _MAX_NAME - _HASH - 1]
    return f"{stem}-{sha256((uid_of(xr) + resource_name).encode()).hexdigest()[:_HASH]}"


def composed_manager(xr: Obj) -> str:
    """The XR's own field manager. The API server then refuses a second XR that applies the same object."""
    digest = sha256(f"{name_of(xr)}{GVK.of(xr)}".encode()).hexdigest()
    return f"apiextensions.crossplane.io/composed/{digest}"
