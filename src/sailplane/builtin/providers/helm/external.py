"""Manages one Helm release. It is observed through Helm's release Secrets, so Helm runs only for a change."""

import base64
import hashlib
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import msgspec

from sailplane import clock
from sailplane.api.certificates import value_in
from sailplane.api.objects import (
    GVK,
    SECRET,
    Obj,
    Ref,
    annotations_of,
    dig,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
)
from sailplane.api.reads import Reader
from sailplane.api.redaction import HIDDEN
from sailplane.builtin.providers.clusters import connection_details, find, identities, missing_detail
from sailplane.builtin.providers.helm import versions
from sailplane.builtin.providers.helm.chart_login import ChartLogins
from sailplane.builtin.providers.helm.cli import Helm, chart_source, helm_for, wait_timeout
from sailplane.builtin.providers.helm.numbers import is_recorded_as
from sailplane.builtin.providers.helm.values import Inputs
from sailplane.builtin.providers.owner_labels import owner_labels, owner_tag_in
from sailplane.engine.sharding.shard import require_lease
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.text import some_of
from sailplane.formats.yaml import read_documents
from sailplane.kube.client import Client
from sailplane.managed.contract import (
    Account,
    Change,
    CreateFailed,
    Desired,
    External,
    ExternalState,
    Observation,
    OwnerTagState,
    SavedState,
)
from sailplane.managed.fields.ignored import IGNORE_FIELDS

_LARGEST_RECORD = 64 * 2**20
_CURRENT = "status notin (superseded)"
_CHART = "spec.forProvider.chart"


class _Record(msgspec.Struct):
    """The parts of Helm's release record that are read. `labels` come from the Secret that holds the record."""

    class Chart(msgspec.Struct):
        metadata: Obj

    version: int
    info: Obj
    chart: Chart
    config: Obj | None = None
    manifest: str = ""
    labels: dict[str, str] = {}

    @property
    def is_uninstalled(self) -> bool:
        return self.info.get("status") == "uninstalled"


class ReleaseExternal(External):
    def __init__(
        self, client: Client, reader: Reader, access: Account, logins: ChartLogins | None = None
    ) -> None:
        self._logins = logins
        self._client = client
        self._reader = reader
        self._access = access
        self._secrets: list[str] = []
        self._knows_secrets = False

    async def account(self) -> Account:
        return self._access

    async def observe(self, desired: Desired) -> Observation | None:
        if (found := await self._observe(desired)) is None:
            return None
        before = dig(desired.obj, "status", "atProvider", "firstDeployed")
        is_another = before not in (None, found.state.at_provider.get("firstDeployed"))
        return replace(
            found,
            is_successor=is_another
            and found.state.owner_tag not in (OwnerTagState.OWN, OwnerTagState.SAME_NAME),
        )

    async def _observe(self, desired: Desired) -> Observation | None:
        _refuse_ignoring(desired)
        inputs = None
        # Reading the inputs collects the secrets to redact from Helm's messages. A failure is ignored here, so that a
        # deletion works without the Secrets.
        with suppress(SailplaneError):
            inputs = await self._inputs(desired)
        if (located := await self._locate(desired)) is None:
            return None
        (namespace, record), saved, changes = located, desired.saved_state, []
        if is_deleting(desired.obj):
            return Observation(self._state(desired, record, namespace, saved))
        if namespace != _namespace(desired):
            change = Change("spec.forProvider.namespace", namespace, _namespace(desired), immutable=True)
            return Observation(self._state(desired, record, namespace, saved), [change])
        if desired.compare:
            # If the inputs could not be read above, this second read raises the error.
            values, patches = inputs or await self._inputs(desired)
            changes = list(_changes(desired, record, values, patches))
            saved = saved if changes else _saved_state(desired, patches, saved.public.get("retries", 0))
            changes = changes or list(_recovery(desired, record))
        state = record.info.get("status")
        waiting = "" if state == "deployed" else f"The release is {state}: {self._description(record)}"
        details, missing = ({}, "") if waiting else await self._details(desired, namespace)
        late = (
            versions.late_init(desired.parameters["chart"], record.chart.metadata) if desired.compare else {}
        )
        return Observation(
            self._state(desired, record, namespace, saved, details),
            changes,
            late,
            unready=waiting or missing,
        )

    async def check(self, desired: Desired) -> None:
        chart_source(desired.parameters["chart"])
        wait_timeout(desired.parameters)
        await self._inputs(desired)

    async def create(self, desired: Desired) -> ExternalState:
        try:
            # Helm would upgrade a release that someone else has installed since `observe` found none.
            if await self._latest(desired.external_name, _namespace(desired)):
                raise SailplaneError(f"the release {desired.external_name} exists already")
            return await self._install(desired, 0, None)
        except SailplaneError as error:
            # A partial install is safe to report as failed, since the next reconcile finds it by its name.
            raise CreateFailed(str(error)) from None

    async def update(self, desired: Desired) -> ExternalState:
        namespace = _namespace(desired)
        latest = await self._latest(desired.external_name, namespace)
        retries = 0
        if latest and str(latest[1].info.get("status")).startswith("pending"):
            if not _is_abandoned(desired, latest[1]):
                raise SailplaneError("another run of Helm is changing the release. It is waited for")
            # Helm refuses to upgrade a pending release. With the abandoned record deleted, it adopts the objects that
            # the interrupted run has created.
            await self._client.delete(SECRET, name_of(latest[0]), namespace)
        elif latest and not any(_changes(desired, latest[1], *await self._inputs(desired))):
            retries = _retries(desired) + 1
        return await self._install(desired, retries, latest[1] if latest else None)

    async def delete(self, desired: Desired) -> None:
        if (located := await self._locate(desired)) is None:
            return
        namespace, record = located
        async with self._helm(desired, namespace) as helm:
            if desired.parameters.get("wait"):
                # Helm removes its record even when its wait times out, and the Release would then be finalized while
                # its objects still exist. So the history is kept until they have gone.
                if not record.is_uninstalled:
                    await helm.change("uninstall", "--wait", "--keep-history")
                if left := await self._terminating(record, namespace):
                    raise SailplaneError(f"the uninstall waits for these objects to go: {some_of(left, 10)}")
            await helm.change("uninstall", "--ignore-not-found")

    async def _locate(self, desired: Desired) -> tuple[str, _Record] | None:
        """Find the release, first in the namespace where it was last seen, and then in the spec's."""
        is_awaited = is_deleting(desired.obj) and desired.parameters.get("wait")
        for namespace in dict.fromkeys(
            filter(None, (desired.saved_state.public.get("namespace"), _namespace(desired)))
        ):
            latest = await self._last_record(desired.external_name, namespace)
            if latest and (is_awaited or not latest[1].is_uninstalled):
                return namespace, latest[1]
        return None

    async def _terminating(self, record: _Record, namespace: str) -> list[str]:
        """The objects of an uninstalled release that a finalizer still holds."""
        left = []
        for document in read_documents(record.manifest.encode(), "the release's manifest"):
            each = document.value
            if isinstance(each, dict) and "kind" in each and dig(each, "metadata", "name"):
                live = await find(
                    self._client, Ref(GVK.of(each), namespace_of(each) or namespace, name_of(each))
                )
                left += [str(Ref.of(live))] if live and is_deleting(live) else []
        return left

    async def _install(self, desired: Desired, retries: int, installed: _Record | None) -> ExternalState:
        namespace, (values, patches) = _namespace(desired), await self._inputs(desired)
        before = await self._latest(desired.external_name, namespace)
        version, failure = _version_to_install(desired, installed), None
        try:
            async with self._helm(desired, namespace) as helm:
                await helm.upgrade(values, patches, version, owner_labels(desired.obj))
        except SailplaneError as error:
            failure = error
        after = await self._latest(desired.external_name, namespace)
        # If Helm failed but recorded a new revision, that revision's status shows the failure. Its state is returned
        # instead of raising, so that the count of retries is saved.
        if after is None or (before and before[1].version == after[1].version and failure):
            raise failure or SailplaneError("Helm reported success, but has no record of the release")
        return self._state(desired, after[1], namespace, _saved_state(desired, patches, retries))

    @asynccontextmanager
    async def _helm(self, desired: Desired, namespace: str) -> AsyncIterator[Helm]:
        require_lease()
        try:
            async with helm_for(
                self._client.config, desired.external_name, namespace, desired.parameters, self._logins
            ) as helm:
                yield helm
        except SailplaneError as error:
            raise SailplaneError(Redactor(self._secrets)(str(error))) from None

    async def _inputs(self, desired: Desired) -> tuple[Obj, list[Any]]:
        inputs = Inputs(self._reader, namespace_of(desired.obj), self._secrets)
        found = await inputs.values(desired.parameters), await inputs.patches(desired.parameters)
        self._knows_secrets = True
        return found

    async def _latest(self, name: str, namespace: str) -> tuple[Obj, _Record] | None:
        last = await self._last_record(name, namespace)
        return None if last and last[1].is_uninstalled else last

    async def _last_record(self, name: str, namespace: str) -> tuple[Obj, _Record] | None:
        if len(name) > 53 or not name.replace("-", "").replace(".", "").isalnum():
            raise SailplaneError(
                "a release's name has at most 53 letters, digits, '-' and '.'. Set a shorter external name"
            )
        found = (await self._client.list(SECRET, namespace, f"owner=helm,name={name},{_CURRENT}")).items
        secret = max(
            found, key=lambda each: int(dig(each, "metadata", "labels", "version") or 0), default=None
        )
        if secret is None:
            return None
        try:
            content = zlib.decompressobj(wbits=31).decompress(
                base64.b64decode(value_in(secret, "release")), _LARGEST_RECORD
            )
            record = msgspec.json.decode(content, type=_Record)
        except (ValueError, zlib.error, msgspec.DecodeError):
            raise SailplaneError(f"Helm's record {namespace}/{name_of(secret)} cannot be read") from None
        return secret, msgspec.structs.replace(record, labels=dict(labels_of(secret)))

    async def _details(self, desired: Desired, namespace: str) -> tuple[dict[str, bytes], str]:
        wanted = desired.obj["spec"].get("connectionDetails") or ()
        details, sources = await connection_details(self._client, wanted, namespace)
        for at, (each, source) in enumerate(zip(wanted, sources, strict=True)):
            owner = tuple(
                annotations_of(source or {}).get(f"meta.helm.sh/release-{part}")
                for part in ("name", "namespace")
            )
            if (
                source
                and owner != (desired.external_name, namespace)
                and not each.get("skipPartOfReleaseCheck")
            ):
                raise SailplaneError(
                    f"what spec.connectionDetails[{at}] names is no part of the release. "
                    "To read it all the same, set skipPartOfReleaseCheck"
                )
        return details, missing_detail(sources)

    def _description(self, record: _Record) -> str:
        text = str(record.info.get("description", "")) if self._knows_secrets else HIDDEN
        return Redactor(self._secrets)(text)[:1000]

    def _state(
        self,
        desired: Desired,
        record: _Record,
        namespace: str,
        saved: SavedState,
        details: dict[str, bytes] | None = None,
    ) -> ExternalState:
        seen = {
            "state": record.info.get("status"),
            "releaseDescription": self._description(record),
            "revision": record.version,
            "version": record.chart.metadata.get("version"),
            "firstDeployed": record.info.get("first_deployed"),
            "digest": saved.public.get("digest"),
            "ownershipTaken": record.info.get("status") == "deployed"
            and desired.parameters.get("takeOwnership"),
        }
        tag = owner_tag_in(record.labels, desired.obj)
        return ExternalState(
            desired.external_name,
            {key: value for key, value in seen.items() if value},
            saved,
            details or {},
            *identities(self._client, f"{namespace} {desired.external_name}"),
            # Releases of Crossplane's provider have no owner label, so a missing label proves nothing.
            OwnerTagState.UNSUPPORTED if tag is OwnerTagState.MISSING else tag,
        )


def _refuse_ignoring(desired: Desired) -> None:
    if desired.ignored:
        raise SailplaneError(
            f"a Release cannot ignore fields, since Helm upgrades it whole. Remove {IGNORE_FIELDS}"
        )


def _namespace(desired: Desired) -> str:
    return str(desired.parameters.get("namespace") or namespace_of(desired.obj))


def _saved_state(desired: Desired, patches: list[Any], retries: int) -> SavedState:
    """The inputs that Helm's record lacks, saved so that a later change of them can be noticed."""
    chart = desired.parameters["chart"]
    known = {
        "namespace": _namespace(desired),
        "url": _digest(chart.get("url")),
        "digest": chart.get("digest"),
        "patches": _digest(patches),
        "retries": retries,
    }
    return SavedState({key: value for key, value in known.items() if value})


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16] if value else ""


def _changes(desired: Desired, record: _Record, values: Obj, patches: list[Any]) -> Iterator[Change]:
    chart, found = desired.parameters["chart"], record.chart.metadata
    if not chart.get("url"):
        if not versions.names(chart, found):
            yield Change(f"{_CHART}.name", found.get("name"), chart.get("name"))
        if not versions.fits(str(found.get("version")), chart.get("version") or ""):
            yield Change(f"{_CHART}.version", found.get("version"), chart["version"])
    if not is_recorded_as(values, record.config or {}):
        yield Change("spec.forProvider.values", HIDDEN, HIDDEN)
    before, after = desired.saved_state.public, _saved_state(desired, patches, 0).public
    for key, path in (
        ("url", f"{_CHART}.url"),
        ("digest", f"{_CHART}.digest"),
        ("patches", "spec.forProvider.patchesFrom"),
    ):
        # An adopted release has no saved state, and is assumed to match the spec.
        if before and before.get(key) != after.get(key):
            yield Change(path, before.get(key), after.get(key))


def _version_to_install(desired: Desired, installed: _Record | None) -> str:
    chart, before = desired.parameters["chart"], desired.saved_state.public
    has_new_url = bool(before) and before.get("url", "") != _digest(chart.get("url"))
    return versions.to_install(chart, installed.chart.metadata if installed and not has_new_url else None)


def _retries(desired: Desired) -> int:
    return int(desired.saved_state.public.get("retries", 0))


def _is_abandoned(desired: Desired, record: _Record) -> bool:
    began = clock.parse_timestamp(record.info.get("last_deployed"))
    return began is None or (clock.now() - began).total_seconds() > wait_timeout(desired.parameters)


def _recovery(desired: Desired, record: _Record) -> Iterator[Change]:
    state = str(record.info.get("status"))
    may_retry = _retries(desired) < (desired.obj["spec"].get("rollbackLimit") or 0)
    if (state == "failed" and may_retry) or (state.startswith("pending") and _is_abandoned(desired, record)):
        yield Change("status.atProvider.state", f"{state} in revision {record.version}", "deployed")
