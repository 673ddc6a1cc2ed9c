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
RUNTIME = "sailplane.dev/runtime"
"""An annotation on a package. The value `image` pulls and runs the image even if the package is built in."""
ORIGIN = "sailplane.dev/origin"
SERVES_LABEL = "sailplane.dev/serves"
"""A label on a Deployment of Sailplane that runs built-in providers for one runtime configuration."""
PULLED_ONLY = "sailplane.dev/pulled-only"
"""A label on an activation policy, which then does not activate the kinds of built-in providers."""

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
    """The digest of the image, if it is pulled. If `builtin` is empty too, the function runs outside Sailplane."""
    verified: str = ""
    """A hash of the signing authorities against which the image was verified."""
    dependencies: tuple[Dependency, ...] = ()

    def annotation(self) -> dict[str, str]:
        return {ORIGIN: msgspec.json.encode(self).decode()}


def origin_of(revision: Obj) -> Origin | None:
    """None for a revision that Crossplane or a user has made."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(annotations_of(revision).get(ORIGIN, ""), type=Origin)
    return None


def builtin_image(revision: Obj) -> str:
    return origin.builtin if (origin := origin_of(revision)) else ""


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
    """Case and punctuation do not count: some providers write SafeStart."""
    return _letters(wanted) in map(_letters, capabilities)


def _letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower())


def _revision_of(deployment: Obj) -> Iterable[str]:
    return filter(None, [dig(deployment, "spec", "selector", "matchLabels", REVISION_LABEL)])


DEPLOYMENTS_BY_REVISION = Index("revision", _revision_of)


def account_of(revision: Obj) -> str:
    """The ServiceAccount that InjectedIdentity means, for a built-in provider without a pod."""
    refs = dig(revision, "status", "objectRefs") or ()
    return next((ref["name"] for ref in refs if ref["kind"] == SERVICE_ACCOUNT.kind), "")
