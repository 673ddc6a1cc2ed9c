"""The labels, annotations and fields of packages and their revisions that several controllers read."""

import re
from collections.abc import Iterable
from contextlib import suppress

import msgspec

from sailplane.api.kinds import CONFIGURATION, FUNCTION, PROVIDER, SERVICE_ACCOUNT
from sailplane.api.objects import Obj, annotations_of, dig, labels_of
from sailplane.api.reads import Index

PACKAGE_KINDS = {gvk.kind: gvk for gvk in (PROVIDER, FUNCTION, CONFIGURATION)}

PARENT_LABEL = "pkg.crossplane.io/package"
REVISION_LABEL = "pkg.crossplane.io/revision"
FAMILY_LABEL = "pkg.crossplane.io/provider-family"

ENDPOINT = "sailplane.dev/endpoint"
"""An annotation on a Function that runs outside Sailplane. It holds the function's gRPC address."""
SOURCE = "sailplane.dev/source"
"""An annotation on a project's embedded Function. It holds the digest of the bundle of its source."""
RUNTIME = "sailplane.dev/runtime"
"""An annotation on a package. The value `image` pulls and runs the image even if the package is built in.

The value `builtin` switches a family that runs from its images to the built-in provider.
"""
IMAGE, BUILTIN = "image", "builtin"
RUNS_FROM = "sailplane.dev/runs-from"
"""An annotation in which the controller records `IMAGE` or `BUILTIN` on a Provider, so that a backup has it."""
ORIGIN = "sailplane.dev/origin"
SERVES_LABEL = "sailplane.dev/serves"
"""A label on a dedicated Deployment that runs built-in providers for one runtime config. Its value names the pool."""
PULLED_ONLY = "sailplane.dev/pulled-only"
"""A label that limits an activation policy to pulled providers, so that it activates no built-in provider's kind."""

PERMISSIONS_GRANTED = "PermissionsGranted"
SAFE_START = "safe-start"


class Dependency(msgspec.Struct, frozen=True):
    kind: str
    source: str
    constraint: str
    """A range of versions, or a digest."""


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a revision's implementation comes from. The package controller records it in the annotation `ORIGIN`."""

    resolved: str
    """The image after any rewrite by an ImageConfig."""
    builtin: str = ""
    """The well-known name of the image, if the package is built in."""
    digest: str = ""
    """The digest of a pulled image. If both this and `builtin` are empty, the function runs outside Sailplane."""
    verified: str = ""
    """A hash of the signing authorities against which the image was verified."""
    dependencies: tuple[Dependency, ...] = ()

    def annotation(self) -> dict[str, str]:
        return {ORIGIN: msgspec.json.encode(self).decode()}


def origin_of(revision: Obj) -> Origin | None:
    """The revision's `ORIGIN` annotation, decoded. None for a revision that Crossplane or a user created."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(annotations_of(revision).get(ORIGIN, ""), type=Origin)
    return None


def builtin_image(revision: Obj) -> str:
    return origin.builtin if (origin := origin_of(revision)) else ""


def asks_for_image(package: Obj) -> bool:
    return annotations_of(package).get(RUNTIME) == IMAGE


def image_of(obj: Obj) -> str:
    """The image of a package or of a revision."""
    return dig(obj, "spec", "package") or dig(obj, "spec", "image") or ""


def parent_name(revision: Obj) -> str:
    return labels_of(revision).get(PARENT_LABEL, "")


def is_active(revision: Obj) -> bool:
    return bool(dig(revision, "spec", "desiredState") == "Active")


def active_among(revisions: Iterable[Obj]) -> Obj | None:
    """The active revision. During an upgrade two may be active for a moment, and then the newer one counts."""
    active = filter(is_active, revisions)
    return max(active, key=lambda each: dig(each, "spec", "revision") or 0, default=None)


def has_capability(capabilities: Iterable[str], wanted: str) -> bool:
    """Whether `wanted` is listed, ignoring case and punctuation: some providers write safe-start as SafeStart."""
    return _letters(wanted) in map(_letters, capabilities)


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _revision_of(deployment: Obj) -> Iterable[str]:
    return filter(None, [dig(deployment, "spec", "selector", "matchLabels", REVISION_LABEL)])


DEPLOYMENTS_BY_REVISION = Index("revision", _revision_of)


def account_of(revision: Obj) -> str:
    """The name of the ServiceAccount that a built-in provider, which has no pod, uses for `InjectedIdentity`."""
    refs = dig(revision, "status", "objectRefs") or ()
    return next((ref["name"] for ref in refs if ref["kind"] == SERVICE_ACCOUNT.kind), "")
