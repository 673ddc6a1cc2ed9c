"""The schemas that models are generated from: those of the project's kinds, and of the kinds of its tests."""

import difflib
import re
from collections.abc import Callable

from sailplane.api.objects import dig
from sailplane.builtin.table import image_for_group
from sailplane.formats.text import did_you_mean
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models.imports import Place
from sailplane.workflows.project.models.kind import Kind
from sailplane.workflows.project.models.test_kinds import TEST_CRDS, TEST_GROUP
from sailplane.workflows.schemas import kubernetes

GroupPath = Callable[[str], tuple[str, ...]]
"""Gives the folders of an API group in one language's models."""

_GROUP = re.compile(r"[a-z0-9][a-z0-9-]*(\.[a-z0-9][a-z0-9-]*)+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9-]*")


class Schemas:
    """The project's kinds, as the generators read them."""

    def __init__(self, kinds: ProjectKinds) -> None:
        self._kinds = kinds
        self.is_upbound = kinds.project.is_upbound

    async def groups(self) -> list[str]:
        """Every group that has CRDs. Kubernetes' own kinds are generated from its named definitions instead."""
        return _with_crds(await self._kinds.groups())

    async def groups_at(self, path_of: GroupPath, *paths: tuple[str, ...]) -> list[str]:
        """The groups whose models lie at one of the paths. Two may share one, since a path does not keep dashes."""
        if path_of(TEST_GROUP) in paths:
            return [TEST_GROUP]

        def is_there(group: str) -> bool:
            return path_of(group) in paths

        return [each for each in _with_crds(await self._kinds.groups(is_there)) if is_there(each)]

    async def require_groups(self, path: tuple[str, ...], path_of: GroupPath, place: Place) -> list[str]:
        if found := await self.groups_at(path_of, path):
            return found
        group = _likely_group(path, path_of)
        known = {
            each: f"{each}, whose models are in {'/'.join(path_of(each))}" for each in await self.groups()
        }
        # A group that a known package serves is no misspelling, however like another it is.
        close = [] if image_for_group(group) else difflib.get_close_matches(group, known, n=1, cutoff=0.88)
        spelling = f" Did you mean {known[close[0]]}?" if close else ""
        raise place.error(
            f"there are no models of {group}, since neither the project nor a dependency defines that API group."
            f"{spelling} {self._kinds.hint(group)}"
        )

    async def names(self, group: str) -> list[str]:
        if group == TEST_GROUP:
            return sorted(TEST_CRDS)
        return sorted(filter(_NAME.fullmatch, await self._kinds.kinds(group)))

    async def versions(self, group: str, name: str) -> dict[str, Kind]:
        crd = TEST_CRDS[name] if group == TEST_GROUP else await self._kinds.crd(group, name)
        return {
            each["name"]: Kind.of(group, name, each)
            for each in dig(crd, "spec", "versions") or ()
            if _NAME.fullmatch(each["name"])
        }

    async def all_kinds(self, group: str) -> list[Kind]:
        return [
            kind for name in await self.names(group) for kind in (await self.versions(group, name)).values()
        ]

    async def fetch_missing(self) -> bool:
        """Fetch the dependencies that are not in the cache, since any may add a kind to a known group."""
        return await self._kinds.fetch_missing()

    async def why_missing(self, groups: list[str], version: str, name: str) -> str:
        """Explain that the groups have no such kind in that version. `name` may be in lower case.

        It raises if a dependency could not be fetched, since that is then the likelier cause.
        """
        self._kinds.raise_failures()
        known = {each: group for group in groups for each in await self.names(group)}
        if kind := next((each for each in known if each.lower() == name.lower()), ""):
            versions = await self.versions(known[kind], kind)
            if version not in versions:
                return (
                    f"{kind}.{known[kind]} has no version {version}. Import {' or '.join(sorted(versions))}"
                )
        return (
            f"{groups[0]}/{version} has no model {name}.{did_you_mean(name, known)} If another package defines "
            "it, add that with `sailplane dependency add PACKAGE`"
        )


def _with_crds(groups: set[str]) -> list[str]:
    return sorted(each for each in (groups | {TEST_GROUP}) - kubernetes.groups() if _GROUP.fullmatch(each))


def _likely_group(path: tuple[str, ...], path_of: GroupPath) -> str:
    """The group that an import means. KCL's paths join the label `m` of namespaced kinds to the one before it."""
    group = ".".join(reversed(path))
    namespaced = re.sub(r"m(\.[^.]+\.[^.]+)$", r".m\1", group)
    return namespaced if path_of(namespaced) == path and image_for_group(namespaced) else group
