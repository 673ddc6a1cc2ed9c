"""The places that a dependency's kinds come from: a package, a folder of a Git repository, or a file on the web."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sailplane.errors import SailplaneError
from sailplane.formats.images import is_digest
from sailplane.formats.versions import Range, Version, parse_range, parse_version, release_of
from sailplane.workflows.project.spec import DependencySpec

_CROSSPLANE_REPOSITORY = re.compile(
    r"(https://|ssh://git@|git@)github\.com[/:]crossplane/crossplane(\.git)?/?"
)
_CROSSPLANE_CRD = re.compile(
    r"https://raw\.githubusercontent\.com/crossplane/crossplane/.+/cluster/crds/[^/]+"
)


@dataclass(frozen=True, slots=True)
class Package:
    image: str
    """Without a version, unless `constraint` is empty."""
    constraint: str = ""
    """A range of versions, a digest, or a tag that is no version."""

    def __str__(self) -> str:
        return f"{self.image} {self.constraint}".strip()


@dataclass(frozen=True, slots=True)
class GitFolder:
    repository: str
    ref: str
    path: str

    def __str__(self) -> str:
        return f"{without_secrets(self.repository)} ({self.ref})" + (f" at {self.path}" if self.path else "")


@dataclass(frozen=True, slots=True)
class WebFile:
    url: str

    def __str__(self) -> str:
        return without_secrets(self.url)


Source = Package | GitFolder | WebFile


def source_of(spec: DependencySpec) -> Source | None:
    """None for the kinds of Kubernetes and of Crossplane, which are built in whatever version is named."""
    if spec.xpkg:
        return Package(spec.xpkg.package, spec.xpkg.version)
    if git := spec.git:
        path = git.path.strip("/")
        if _CROSSPLANE_REPOSITORY.fullmatch(git.repository) and f"{path}/".startswith("cluster/crds/"):
            return None
        return GitFolder(git.repository, git.ref or "main", path)
    return WebFile(spec.http.url) if spec.http and not _CROSSPLANE_CRD.fullmatch(spec.http.url) else None


def range_of(constraint: str) -> Range | None:
    """As in Crossplane's command line, whatever can be read as a range is one: `v2` allows every v2.x.y."""
    with suppress(SailplaneError):
        return None if is_digest(constraint) else parse_range(constraint)
    return None


def newest(tags: Iterable[str], constraint: str) -> str:
    """The tag of the highest version in a range. `v2.0.0` goes before the same version's moving tag `v2`."""
    allowed, versions = parse_range(constraint), dict[str, Version]()
    for tag in tags:
        with suppress(SailplaneError):
            versions[tag] = parse_version(tag)
    ordered = sorted(versions, key=lambda tag: (versions[tag].order, bool(release_of(tag)), tag))
    if fitting := [tag for tag in ordered if allowed.allows(versions[tag])]:
        return fitting[-1]
    raise SailplaneError(
        f"no version fits {constraint} (the newest are: {', '.join(ordered[-5:]) or 'none'})"
    )


def without_secrets(url: str) -> str:
    return re.sub(r"://[^/]*@", "://", url).partition("?")[0]
