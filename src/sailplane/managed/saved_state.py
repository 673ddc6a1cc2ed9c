"""Stores a provider's `SavedState` in an annotation and, for what is secret or large, in a Secret.

Both record the external name that they describe, and are ignored under any other name. The Secret has no owner
reference, because a foreground deletion would collect it while it is still needed to delete the external resource. The
controller deletes it after removing the finalizer.
"""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import msgspec

from sailplane.api.backups import RESTORE_HINT
from sailplane.api.objects import SECRET, Obj, Ref, annotations_of
from sailplane.api.writes import Apply, Delete, Write
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import (
    EXTERNAL_NAME,
    MANAGER,
    SAVED_STATE,
    Annotations,
    awaits_restore,
    external_name_of,
)
from sailplane.managed.contract import ExternalState, SavedState
from sailplane.managed.reader import ReconcileReader

_VERSION = 1
_SECRET_TYPE = "sailplane.dev/memory"
# All of an object's annotations share 256 KiB, and every watcher receives them.
_LARGEST_IN_ANNOTATION = 8 * 1024


class _Version(msgspec.Struct):
    version: int


class _Named(msgspec.Struct):
    name: str = ""


class _Note(_Version, omit_defaults=True):
    name: str
    public: Obj = {}
    secret: bool = False


class _Vault(msgspec.Struct, omit_defaults=True):
    name: str
    public: Obj = {}
    secret: Obj = {}
    details: dict[str, bytes] = {}


@dataclass(frozen=True, slots=True)
class StoredState:
    """A provider's `SavedState`, with the external name that it belongs to."""

    name: str = ""
    saved_state: SavedState = field(default_factory=SavedState)
    details: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The connection details that the create returned. The cloud may never return them again."""

    @classmethod
    def from_create(cls, state: ExternalState) -> Self:
        return cls(state.external_name, state.saved_state, state.connection_details)

    def updated(self, state: ExternalState) -> Self:
        details = {key: state.connection_details.get(key, value) for key, value in self.details.items()}
        return replace(
            self, name=state.external_name or self.name, saved_state=state.saved_state, details=details
        )

    def annotations(self) -> Annotations:
        vault = self._vault()
        public = {} if vault and vault.public else self.saved_state.public
        note = _Note(_VERSION, self.name, public, secret=vault is not None)
        return {EXTERNAL_NAME: self.name, SAVED_STATE: _encode(note).decode()}

    def secret_data(self) -> Obj | None:
        vault = self._vault()
        return {"memory": base64.b64encode(_encode(vault)).decode()} if vault else None

    def _vault(self) -> _Vault | None:
        large = (
            self.saved_state.public if len(_encode(self.saved_state.public)) > _LARGEST_IN_ANNOTATION else {}
        )
        if not (large or self.saved_state.secret or self.details):
            return None
        return _Vault(self.name, large, self.saved_state.secret, dict(self.details))


@dataclass(frozen=True, slots=True)
class SavedStateStore:
    reader: ReconcileReader
    namespace: str

    async def load(self, obj: Obj) -> StoredState:
        name, note = external_name_of(obj), _note_of(obj)
        if note is None or note.name != name:
            return StoredState(name)
        vault = await self._vault_of(Ref.of(obj)) if note.secret else None
        if note.secret and vault is None and awaits_restore(obj):
            await self.reader.get(
                SECRET, secret := _secret_name(Ref.of(obj)), self.namespace
            )  # So that it wakes us.
            raise SailplaneError(
                f"This object came from a backup, and waits for the Secret {self.namespace}/{secret}, "
                f"which holds what the cloud tells only once. {RESTORE_HINT}"
            )
        if vault is None or vault.name != name:
            return StoredState(name, SavedState(note.public))
        return StoredState(name, SavedState(vault.public or note.public, vault.secret), vault.details)

    async def write(self, ref: Ref, stored: StoredState) -> Write | None:
        """The write that brings the Secret up to date, or None if it already is."""
        data = stored.secret_data()
        if data is None:
            return await self.removal(ref)
        secret = await self._cached(ref)
        if secret and secret.get("data") == data:
            return None
        annotations = {"sailplane.dev/memory-of": f"{ref.gvk}/{ref.key}"}
        metadata = {"name": _secret_name(ref), "namespace": self.namespace, "annotations": annotations}
        body = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "type": _SECRET_TYPE,
            "data": data,
        }
        return Apply(body, MANAGER)

    async def removal(self, ref: Ref) -> Write | None:
        secret = await self._cached(ref)
        return Delete(secret) if secret else None

    async def _cached(self, ref: Ref) -> Obj | None:
        return await self.reader.untracked.get(SECRET, _secret_name(ref), self.namespace)

    async def _vault_of(self, ref: Ref) -> _Vault | None:
        secret = await self._cached(ref) or await self.reader.get_live(
            SECRET, _secret_name(ref), self.namespace
        )
        try:
            return msgspec.json.decode(base64.b64decode((secret or {})["data"]["memory"]), type=_Vault)
        except (KeyError, msgspec.DecodeError):
            return None


def last_external_name(obj: Obj) -> str:
    """The external name under which the resource was last found or created."""
    try:
        return msgspec.json.decode(annotations_of(obj).get(SAVED_STATE, "{}"), type=_Named).name
    except msgspec.DecodeError:
        return ""


def _note_of(obj: Obj) -> _Note | None:
    """A damaged annotation counts as absent, since a provider can find a resource by its name alone."""
    text = annotations_of(obj).get(SAVED_STATE, "")
    try:
        version = msgspec.json.decode(text, type=_Version).version
        if version > _VERSION:
            raise SailplaneError(
                f"The annotation {SAVED_STATE} has version {version}, and this Sailplane knows only {_VERSION}. "
                "Upgrade Sailplane."
            )
        return msgspec.json.decode(text, type=_Note)
    except msgspec.DecodeError:
        return None


def _secret_name(ref: Ref) -> str:
    # The name does not depend on the UID, which a restore from backup changes.
    return "sailplane-memory-" + hashlib.sha256(f"{ref.gvk}/{ref.key}".encode()).hexdigest()[:32]


def _encode(value: object) -> bytes:
    return msgspec.json.encode(value, order="deterministic")
