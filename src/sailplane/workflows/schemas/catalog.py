"""The CRDs that files and packages would install."""

from collections.abc import Iterable

from sailplane.api.kinds import MRD, XRD
from sailplane.api.objects import CRD, GVK, Obj, Resource, dig, served_version
from sailplane.api.xrd.crds import claim_crd, composite_crd, with_stores
from sailplane.builtin.table import Builtins, Family, provider_package_for
from sailplane.managed.provider import Offer, Provider
from sailplane.packages.crds.sources import crd_of


def kind_of(crd: Obj) -> str:
    return f"{crd['spec']['names']['kind']}.{crd['spec']['group']}"


def schema_for(crd: Obj, version: str) -> Obj | None:
    served = served_version(crd, version)
    return (dig(served, "schema", "openAPIV3Schema") or {}) if served else None


def resource_of(crd: Obj, gvk: GVK) -> Resource:
    spec = crd["spec"]
    return Resource(
        gvk,
        spec["names"]["plural"],
        spec["scope"] == "Namespaced",
        (),
        tuple(spec["names"].get("categories", ())),
    )


def crds_from(definition: Obj) -> list[Obj]:
    """Return the CRDs that an XRD, a CRD or a ManagedResourceDefinition installs, and [] for any other object."""
    kind = str(GVK.of(definition))
    if kind in (str(CRD), str(MRD)):
        return [crd_of(definition)]
    if kind != str(XRD):
        return []
    xrd = definition | {"metadata": {"uid": ""} | definition["metadata"]}
    sides = (composite_crd, claim_crd) if dig(xrd, "spec", "claimNames") else (composite_crd,)
    return [with_stores(generate(xrd), xrd).obj for generate in sides]


class Catalog:
    """CRDs by `Kind.group`. A built-in kind's CRD is generated only when it is first asked for."""

    def __init__(self, builtins: Builtins) -> None:
        self._builtins = builtins
        self._crds: dict[str, Obj] = {}
        self._offers: dict[str, tuple[Provider, Offer]] = {}
        self.families: dict[Provider, Family] = {}

    def add(self, crds: Iterable[Obj]) -> None:
        self._crds |= {kind_of(crd): crd for crd in crds}

    async def add_package(self, image: str) -> bool:
        """Add the kinds of a built-in provider package. Return False, adding nothing, if the image is not built in."""
        if package := provider_package_for(image):
            provider = self._builtins.provider(package.family)
            self.families[provider] = package.family
            self._offers |= {
                kind_of(each.summary): (provider, each) for each in await provider.offers(package.name)
            }
        return package is not None

    @property
    def kinds(self) -> set[str]:
        return {*self._crds, *self._offers}

    def provider(self, kind: str) -> Provider | None:
        return self._offers[kind][0] if kind in self._offers else None

    async def crd(self, kind: str) -> Obj | None:
        if kind not in self._crds and kind in self._offers:
            provider, offer = self._offers[kind]
            self._crds[kind] = await provider.definition(offer)
        return self._crds.get(kind)
