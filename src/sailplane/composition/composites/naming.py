"""Names of an XR's labels, field managers and resources. They match Crossplane's, so we can take over its XRs."""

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
"""The annotation that marks a held resource. Its value is the token with which a user approves the deletion."""
LAST_HELD_AS = "sailplane.dev/last-held-as"
RESULTS = "sailplane.dev/function-results"
"""The annotation that says which version of the built-in functions' results an XR's resources have."""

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
    """A field manager unique to this XR, so that the API server refuses a second XR's apply of the same object."""
    digest = sha256(f"{name_of(xr)}{GVK.of(xr)}".encode()).hexdigest()
    return f"apiextensions.crossplane.io/composed/{digest}"
