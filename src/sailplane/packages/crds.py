"""Installs the CRDs of built-in providers.

A CRD names its Provider in an annotation and has no owner reference, so Kubernetes' garbage collector can
never delete it, nor with it every resource of its kind. A second annotation holds a digest of what was
applied, so that a restart or an upgrade rewrites only what differs.
"""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import (
    CRD,
    GVK,
    Obj,
    annotations_of,
    controller_of,
    dig,
    is_deleting,
    labels_of,
    name_of,
)
from sailplane.api.reads import Index, Reader
from sailplane.api.writes import Apply, Write
from sailplane.builtin.table import Builtins, ProviderPackage
from sailplane.engine.contract import Turn
from sailplane.errors import SailplaneError
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import MANAGER, builtin_of, parent_name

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


def stored_kind(crd: Obj) -> GVK:
    spec = crd["spec"]
    version = next(version["name"] for version in spec["versions"] if version["storage"])
    return GVK(spec["group"], version, spec["names"]["kind"])


def has_webhook(crd: Obj) -> bool:
    return bool(dig(crd, "spec", "conversion", "strategy") == "Webhook")


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


class Installer:
    def __init__(self, builtins: Builtins, settings: PackageSettings) -> None:
        self._builtins = builtins
        self._settings = settings
        self._locks: defaultdict[ProviderPackage | None, asyncio.Lock] = defaultdict(asyncio.Lock)
        # The definitions are megabytes, so only their digests are kept between turns.
        self._digests: dict[ProviderPackage, dict[str, str]] = {}

    def lock(self, package: ProviderPackage | None) -> asyncio.Lock:
        """Held from planning to writing, so that two Providers cannot each win half of a package."""
        return self._locks[package]

    async def names(self, package: ProviderPackage) -> list[str]:
        if package not in self._digests:
            self._digests[package] = {name_of(crd): _digest(crd) for crd in await self._definitions(package)}
        return list(self._digests[package])

    async def plan(self, revision: Obj, package: ProviderPackage, reader: Reader) -> list[Apply]:
        """The CRDs that are missing or differ. Raises if any of them is another's."""
        labels = dig(revision, "spec", "commonLabels") or {}
        annotations = (dig(revision, "spec", "commonAnnotations") or {}) | {_PROVIDER: parent_name(revision)}
        outdated = {}
        for name in await self.names(package):
            digest = _digest([self._digests[package][name], labels, annotations])
            found = await reader.get(CRD, name)
            if found:
                await _check_owner(found, parent_name(revision), package, reader)
            if found is None or (annotations_of(found).get(_DIGEST) != digest and not is_deleting(found)):
                outdated[name] = annotations | {_DIGEST: digest}
        if not outdated:
            return []
        return [
            Apply(self._completed(crd, labels, outdated[name_of(crd)]), MANAGER)
            for crd in await self._definitions(package)
            if name_of(crd) in outdated
        ]

    async def perform(self, turn: Turn, writes: Iterable[Write]) -> None:
        """Try every write, several at a time, and raise the first failure afterwards."""
        slots = asyncio.Semaphore(self._settings.concurrent_crd_writes)

        async def send(write: Write) -> None:
            async with slots:
                await turn.perform(write)

        for outcome in await asyncio.gather(*map(send, writes), return_exceptions=True):
            if outcome is not None:
                raise outcome

    async def _definitions(self, package: ProviderPackage) -> Sequence[Obj]:
        return await self._builtins.provider(package.family).definitions(package.name)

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


async def _check_owner(crd: Obj, provider: str, package: ProviderPackage, reader: Reader) -> None:
    if owner := controller_of(crd):
        raise SailplaneError(
            f"The CRD {name_of(crd)} is controlled by the {owner['kind']} {owner['name']}. "
            "Remove that owner reference to let this Provider take it over."
        )
    if provider_name(crd) in ("", provider):
        return
    holder = await reader.get(PROVIDER, provider_name(crd))
    if holder and not is_deleting(holder) and builtin_of(holder) == package:
        raise SailplaneError(
            f"The Provider {name_of(holder)} already installs {package.name}. "
            "Delete one of the two: the other keeps the kinds and their resources."
        )
