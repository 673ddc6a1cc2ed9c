"""References to OCI images: `[registry/]repository[:tag][@digest]`."""

import re
from typing import NamedTuple

from sailplane.errors import SailplaneError

_REGISTRY = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?")
_COMPONENT = re.compile(r"[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?")
_TAG = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
_MAX_LENGTH = 1024

DOCKER_HUB = "index.docker.io"
DEFAULT_REGISTRY = "xpkg.crossplane.io"


class Image(NamedTuple):
    """A parsed image reference. Parts that the reference omits are empty, so that the caller chooses the defaults."""

    registry: str
    repository: str
    tag: str = ""
    digest: str = ""

    @property
    def name(self) -> str:
        """The reference without its version."""
        return f"{self.registry}/{self.repository}" if self.registry else self.repository

    @property
    def version(self) -> str:
        return self.digest or self.tag or "latest"

    def at(self, version: str) -> "Image":
        """The same repository, at a tag or a digest."""
        tag, digest = ("", version) if is_digest(version) else (version, "")
        return Image(self.registry, self.repository, tag, digest)

    def qualified(self, default_registry: str) -> "Image":
        registry = canonical_registry(self.registry or default_registry)
        is_official = registry == DOCKER_HUB and "/" not in self.repository
        repository = f"library/{self.repository}" if is_official else self.repository
        return self._replace(registry=registry, repository=repository)

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")


def is_digest(text: str) -> bool:
    return bool(_DIGEST.fullmatch(text))


def is_tag(text: str) -> bool:
    return bool(_TAG.fullmatch(text))


def canonical_registry(host: str) -> str:
    return DOCKER_HUB if host.lower() in ("docker.io", "registry-1.docker.io") else host.lower()


def dns_label(text: str) -> str:
    """`text` as a DNS label, such as `org-name` for `org/name`. Packages are named so after their repository."""
    return re.sub(r"[^a-z0-9-]", "", re.sub(r"[./:]", "-", text[:63])).strip("-")


def parse_image(text: str) -> Image:
    if len(text) > _MAX_LENGTH:
        raise _invalid(text[:60] + "...", f"it is longer than {_MAX_LENGTH} characters")
    if "://" in text:
        raise _invalid(text.rpartition("://")[2].rpartition("@")[2], "leave out the URL scheme")
    rest, has_digest, digest = text.partition("@")
    first, has_path, path = rest.partition("/")
    has_registry = has_path and (first == "localhost" or "." in first or ":" in first)
    registry, rest = (first, path) if has_registry else ("", rest)
    repository, has_tag, tag = rest.partition(":")
    if registry and not _REGISTRY.fullmatch(registry):
        raise _invalid(text, "the registry must be a host name with an optional port")
    if not all(_COMPONENT.fullmatch(component) for component in repository.split("/")):
        raise _invalid(text, "a repository is lower-case letters and digits, joined by '/', '.', '_' or '-'")
    if has_tag and not _TAG.fullmatch(tag):
        raise _invalid(text, "a tag is 1 to 128 letters, digits, '_', '.' or '-'")
    if has_digest and not _DIGEST.fullmatch(digest):
        raise _invalid(text, "a digest is sha256: and 64 hexadecimal digits")
    return Image(registry, repository, tag, digest)


def _invalid(text: str, rule: str) -> SailplaneError:
    return SailplaneError(f"{text!r} is not an image reference such as registry.example/org/name:v1: {rule}")
