"""Which Providers belong to a family that keeps its images, and what each of them runs from.

Such a family runs from its images or is built in, as a whole. It changes only when one of its Providers is annotated.
Of any other family, the same holds for the Providers at an address that earlier releases pulled from.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sailplane.api.kinds import IMAGE_CONFIG
from sailplane.api.objects import Obj, annotations_of, finalizers_of, labels_of, name_of
from sailplane.api.packages import (
    BUILTIN,
    FAMILY_LABEL,
    IMAGE,
    RUNS_FROM,
    RUNTIME,
    active_among,
    builtin_image,
    image_of,
    parent_name,
)
from sailplane.api.reads import Reader
from sailplane.builtin.table import FAMILIES, Family, ProviderPackage, provider_package_for, was_pulled
from sailplane.packages.image_configs import effective_config
from sailplane.packages.types import PROVIDER_FINALIZER, PROVIDERS


@dataclass(frozen=True, slots=True)
class Member:
    provider: Obj
    package: ProviderPackage | None
    """None for a copy of one of the family's images under a name that is not built in."""
    revisions: Sequence[Obj]
    runs_from: str
    """`IMAGE` or `BUILTIN`. Empty for a Provider that is new to the family."""

    @property
    def name(self) -> str:
        return name_of(self.provider)

    @property
    def wish(self) -> str:
        return annotations_of(self.provider).get(RUNTIME, "")


def package_of(image: str, image_configs: Sequence[Obj]) -> ProviderPackage | None:
    return provider_package_for(image) or provider_package_for(
        effective_config(image, image_configs).resolved
    )


def keeps_image(image: str, image_configs: Sequence[Obj]) -> bool:
    """Whether a built-in Provider goes on running from its image if it does now, since earlier releases pulled it."""
    names = [
        each
        for each in (image, effective_config(image, image_configs).resolved)
        if provider_package_for(each)
    ]
    package = package_of(image, image_configs)
    return bool(package and (package.family.keeps_images or all(map(was_pulled, names))))


def members_among(
    family: Family, providers: Iterable[Obj], revisions: Iterable[Obj], image_configs: Sequence[Obj]
) -> list[Member]:
    """The family's Providers that switch together, sorted by name."""

    def is_of_family(revision: Obj) -> bool:
        package = package_of(image_of(revision), image_configs)
        return (
            package.family == family if package else labels_of(revision).get(FAMILY_LABEL) == family.package
        )

    by_parent, members = defaultdict(list), []
    for revision in revisions:
        by_parent[parent_name(revision)].append(revision)
    for provider in sorted(providers, key=name_of):
        own, package = by_parent[name_of(provider)], package_of(image_of(provider), image_configs)
        active = active_among(own)
        if package and package.family != family:
            continue
        if not (family.keeps_images or keeps_image(image_of(provider), image_configs)):
            continue
        if active and is_of_family(active):
            members.append(Member(provider, package, own, BUILTIN if builtin_image(active) else IMAGE))
        elif package:
            members.append(Member(provider, package, own, "" if active else recorded_runtime(provider)))
    return members


async def read_members(family: Family, reader: Reader) -> list[Member]:
    found = [await reader.select(gvk) for gvk in (PROVIDERS.gvk, PROVIDERS.revision, IMAGE_CONFIG)]
    return members_among(family, *found)


def recorded_runtime(provider: Obj) -> str:
    """What the Provider itself says that it runs from. A restore may bring it back before its revisions.

    The record is written together with the finalizer, so a finalizer alone is from a release that pulled the family.
    """
    was_installed = PROVIDER_FINALIZER in finalizers_of(provider)
    return annotations_of(provider).get(RUNS_FROM) or (IMAGE if was_installed else "")


def pulled_among(
    providers: Sequence[Obj], revisions: Sequence[Obj], image_configs: Sequence[Obj]
) -> set[str]:
    """The names of the Providers whose families run from their images, and are not asked to switch."""
    families = (members_among(each, providers, revisions, image_configs) for each in FAMILIES)
    return {each.name for members in families if settled_runtime(members) == IMAGE for each in members}


def present_runtime(members: Iterable[Member]) -> str:
    """What the family runs from until it is switched. If its Providers disagree, the images are the safe choice."""
    return IMAGE if any(each.runs_from == IMAGE for each in members) else BUILTIN


def settled_runtime(members: Sequence[Member]) -> str:
    """What the family runs from once a switch that has been asked for is done."""
    wishes = {each.wish for each in members} & {IMAGE, BUILTIN}
    return wishes.pop() if len(wishes) == 1 else present_runtime(members)
