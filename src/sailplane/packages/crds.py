"""Installs the CRDs of built-in providers.

A CRD names its Provider in an annotation and has no owner reference, so Kubernetes' garbage collector can
never delete it, nor with it every resource of its kind. A second annotation holds a digest of what was
applied, so that a restart or an upgrade rewrites only what differs.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import msgspec

from sailplane.api.activation import KIND_LABEL, activation, is_activated
from sailplane.api.kinds import MRD, PROVIDER
from sailplane.api.objects import (
    CRD,
    GVK,
    Obj,
    Ref,
    annotations_of,
    controller_of,
    controller_reference,
    dig,
    is_deleting,
    labels_of,
    name_of,
)
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Apply, Write
from sailplane.builtin.table import Builtins, Family, ProviderPackage
from sailplane.engine.contract import Turn
from sailplane.errors import SailplaneError
from sailplane.managed.provider import Offer
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import MANAGER, builtin_of

_PROVIDER = "sailplane.dev/provider"
_DIGEST = "sailplane.dev/digest"


def provider_name(crd: Obj) -> str:
    return annotations_of(crd).get(_PROVIDER, "")


_BY_PROVIDER = Index("provider", lambda crd: filter(None, [provider_name(crd)]))


def drop_provider_schemas(crd: Obj) -> None:
    """They are most of a cluster's bytes, and only the API server reads them."""
    for version in crd["spec"]["versions"] if provider_name(crd) else ():
        version.pop("schema", None)


async def owned_crds(provider: str, reader: Reader) -> list[Obj]:
    return await reader.lookup(CRD, _BY_PROVIDER, provider)


def has_webhook(crd: Obj) -> bool:
    return bool(dig(crd, "spec", "conversion", "strategy") == "Webhook")


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Installation:
    writes: list[Write]
    served: dict[str, GVK]
    """By the name of each CRD that the package wants now: the kind of object that stands for it."""


class Installer:
    def __init__(self, builtins: Builtins, settings: PackageSettings) -> None:
        self._builtins = builtins
        self._settings = settings
        self._locks: defaultdict[Family | None, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._offers: dict[ProviderPackage, Sequence[Offer]] = {}
        # The definitions are megabytes, so only their digests are kept between turns.
        self._digests: dict[str, str] = {}

    def lock(self, package: ProviderPackage | None) -> asyncio.Lock:
        """Held from planning to writing, so that two Providers cannot each win half of a package."""
        return self._locks[package.family if package else None]

    async def offers(self, package: ProviderPackage) -> Sequence[Offer]:
        if package not in self._offers:
            self._offers[package] = await self._builtins.provider(package.family).offers(package.name)
        return self._offers[package]

    async def plan(
        self, provider: Obj, revision: Obj, package: ProviderPackage, reader: Reader
    ) -> Installation:
        """The definitions and CRDs that are missing or differ. Raises if any of them is another's."""
        metadata = {
            "labels": dig(revision, "spec", "commonLabels") or {},
            "annotations": (dig(revision, "spec", "commonAnnotations") or {})
            | {_PROVIDER: name_of(provider)},
        }
        crds: list[Write] = []
        definitions: list[Write] = []
        served = {}
        for offer in await self.offers(package):
            crd = await reader.get(CRD, offer.name)
            mrd = await reader.get(MRD, offer.name) if offer.is_managed else None
            if offer.is_active or crd or is_activated(mrd):
                served[offer.name] = MRD if offer.is_managed else CRD
            if (held := crd or mrd) and await _is_shared(held, name_of(provider), package, reader):
                definitions += [activation(mrd)] if mrd and offer.is_active and not is_activated(mrd) else []
                continue
            if offer.is_managed:
                wanted = _with_digest(_definition(offer, provider, metadata, offer.name in served))
                definitions += (
                    [Apply(wanted, MANAGER)] if _differs(mrd, annotations_of(wanted)[_DIGEST]) else []
                )
            if offer.name in served:
                crds += await self._plan_crd(offer, package, metadata, crd)
        return Installation(crds + definitions, served)

    async def _plan_crd(
        self, offer: Offer, package: ProviderPackage, metadata: Obj, found: Obj | None
    ) -> list[Write]:
        build = partial(self._builtins.provider(package.family).definition, offer)
        crd = None
        if offer.name not in self._digests:
            self._digests[offer.name] = _digest(crd := await build())
            await asyncio.sleep(0)  # Hundreds of these would hold up the webhook.
        digest = _digest([self._digests[offer.name], metadata["labels"], metadata["annotations"]])
        if not _differs(found, digest):
            return []
        annotations = metadata["annotations"] | {_DIGEST: digest}
        return [Apply(self._completed(crd or await build(), metadata["labels"], annotations), MANAGER)]

    async def perform(self, turn: Turn, writes: Iterable[Write]) -> None:
        """Try every write, several at a time, and raise the first failure afterwards."""
        slots = asyncio.Semaphore(self._settings.concurrent_crd_writes)

        async def send(write: Write) -> None:
            async with slots:
                await turn.perform(write)

        for outcome in await asyncio.gather(*map(send, writes), return_exceptions=True):
            if outcome is not None:
                raise outcome

    def _completed(self, crd: Obj, labels: dict[str, str], annotations: dict[str, str]) -> Obj:
        metadata = {
            **crd["metadata"],
            "labels": {**labels_of(crd), **labels},
            "annotations": {**annotations_of(crd), **annotations},
        }
        spec = dict(crd["spec"])
        if len(spec["versions"]) > 1:
            webhook = {"conversionReviewVersions": ["v1"], "clientConfig": self._settings.conversion_client}
            spec["conversion"] = {"strategy": "Webhook", "webhook": webhook}
        return {**crd, "metadata": metadata, "spec": spec}


def _definition(offer: Offer, provider: Obj, metadata: Obj, is_active: bool) -> Obj:
    spec = offer.summary["spec"]
    own = {
        "name": offer.name,
        "labels": metadata["labels"] | {KIND_LABEL: spec["names"]["kind"]},
        "annotations": metadata["annotations"],
        "ownerReferences": [controller_reference(provider) | {"blockOwnerDeletion": False}],
    }
    versions = [{key: each[key] for key in ("name", "served", "storage")} for each in spec["versions"]]
    spec = spec | {"versions": versions} | ({"state": "Active"} if is_active else {})
    return {"apiVersion": MRD.api_version, "kind": MRD.kind, "metadata": own, "spec": spec}


def _with_digest(obj: Obj) -> Obj:
    annotations = obj["metadata"]["annotations"] | {_DIGEST: _digest(obj)}
    return obj | {"metadata": obj["metadata"] | {"annotations": annotations}}


def _differs(found: Obj | None, digest: str) -> bool:
    return found is None or (annotations_of(found).get(_DIGEST) != digest and not is_deleting(found))


async def _is_shared(held: Obj, provider: str, package: ProviderPackage, reader: Reader) -> bool:
    """Whether another package of the family serves the kind already, as the single package may."""
    if not provider_name(held) and (owner := controller_of(held)):
        raise SailplaneError(
            f"The {Ref.of(held)} is controlled by the {owner['kind']} {owner['name']}. "
            "Remove that owner reference to let this Provider take it over."
        )
    if provider_name(held) in ("", provider):
        return False
    holder = await reader.get(PROVIDER, provider_name(held))
    if holder is None or is_deleting(holder):
        return False
    if builtin_of(holder) == package:
        raise SailplaneError(
            f"The Provider {name_of(holder)} already installs {package.name}. "
            "Delete one of the two: the other keeps the kinds and their resources."
        )
    return builtin_of(holder) is not None
