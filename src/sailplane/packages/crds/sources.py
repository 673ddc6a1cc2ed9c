"""Where a Provider's CRDs come from: an implementation that is built in, or a package that was pulled."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec

from sailplane.api.activation import is_activated
from sailplane.api.objects import CRD, Obj, annotations_of, dig, labels_of, name_of
from sailplane.api.packages import SAFE_START, has_capability
from sailplane.builtin.table import Builtins, ProviderPackage
from sailplane.managed.provider import Offer
from sailplane.oci.xpkg import Contents, is_definition


class CrdSource(Protocol):
    builtin: ProviderPackage | None

    async def offers(self) -> Sequence[Offer]: ...

    async def digest(self, offer: Offer) -> str:
        """A hash that changes whenever the CRD does."""

    async def crd(self, offer: Offer) -> Obj: ...

    async def definition_spec(self, offer: Offer) -> Obj:
        """The spec of the kind's ManagedResourceDefinition, without `state`."""


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]


def crd_of(definition: Obj) -> Obj:
    """The CRD to apply for a package's MRD or CRD, without the fields that only an MRD has."""
    spec = {
        key: value for key, value in definition["spec"].items() if key not in ("state", "connectionDetails")
    }
    metadata = {
        "name": name_of(definition),
        "labels": labels_of(definition),
        "annotations": annotations_of(definition),
    }
    return {"apiVersion": CRD.api_version, "kind": CRD.kind, "metadata": metadata, "spec": spec}


def _with_webhook(crd: Obj, client: Obj, versions: Sequence[str] = ()) -> Obj:
    webhook = {"conversionReviewVersions": list(versions) or ["v1"], "clientConfig": client}
    return crd | {"spec": crd["spec"] | {"conversion": {"strategy": "Webhook", "webhook": webhook}}}


class BuiltinCrds:
    """A built-in package's CRDs. They take megabytes, so only their digests are kept in memory."""

    def __init__(
        self, builtins: Builtins, package: ProviderPackage, conversion_client: Callable[[], Obj]
    ) -> None:
        self.builtin: ProviderPackage | None = package
        self._provider = builtins.provider(package.family)
        self._name = package.name
        self._client = conversion_client
        self._offers: Sequence[Offer] = ()
        self._digests: dict[str, str] = {}

    async def offers(self) -> Sequence[Offer]:
        self._offers = self._offers or await self._provider.offers(self._name)
        return self._offers

    async def digest(self, offer: Offer) -> str:
        if offer.name not in self._digests:
            await self.crd(offer)
        return self._digests[offer.name]

    async def crd(self, offer: Offer) -> Obj:
        crd = await self._provider.definition(offer)
        self._digests[offer.name] = self._digests.get(offer.name) or digest_of(crd)
        await asyncio.sleep(0)  # Yield, so that building hundreds of CRDs does not stall the webhooks.
        return _with_webhook(crd, self._client()) if len(crd["spec"]["versions"]) > 1 else crd

    async def definition_spec(self, offer: Offer) -> Obj:
        spec: Obj = offer.summary["spec"]
        versions = [{key: each[key] for key in ("name", "served", "storage")} for each in spec["versions"]]
        return spec | {"versions": versions}


class PulledCrds:
    builtin: ProviderPackage | None = None

    def __init__(self, contents: Contents, digest: str, conversion_client: Obj | None) -> None:
        """If `conversion_client` is None, the CRDs keep the webhook addresses from the package."""
        self._waits = has_capability(contents.meta.capabilities, SAFE_START)
        self._packed = {
            name_of(each.summary): each for each in contents.objects if is_definition(each.summary)
        }
        self._digest = digest_of([digest, conversion_client])
        self._client = conversion_client

    async def offers(self) -> Sequence[Offer]:
        """With the safe-start capability, a provider's managed kinds start out inactive."""
        offers = []
        for packed in self._packed.values():
            summary = crd_of(packed.summary)
            is_waiting = self._waits and Offer(summary).is_managed and not is_activated(packed.summary)
            offers.append(Offer(summary, is_active=not is_waiting))
        return offers

    async def digest(self, offer: Offer) -> str:
        return self._digest

    async def crd(self, offer: Offer) -> Obj:
        return crd_of(self._whole(offer))

    async def definition_spec(self, offer: Offer) -> Obj:
        return {key: value for key, value in self._whole(offer)["spec"].items() if key != "state"}

    def _whole(self, offer: Offer) -> Obj:
        whole = self._packed[offer.name].whole()
        if self._client and dig(whole, "spec", "conversion", "strategy") == "Webhook":
            versions = dig(whole, "spec", "conversion", "webhook", "conversionReviewVersions") or ()
            return _with_webhook(whole, self._client, versions)
        return whole
