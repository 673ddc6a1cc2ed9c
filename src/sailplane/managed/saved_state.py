"""Stores a provider's `SavedState` in an annotation and, for what is secret or large, in a Secret.

Both record the external name that they belong to, and are ignored if the object now has another. The Secret has no
owner reference, because a foreground deletion would collect it while it is still needed to delete the external
resource. The controller deletes it after removing the finalizer.
"""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import msgspec

from sailplane.api.backups import RESTORE_HINT, is_restored
from sailplane.api.certificates import value_in
from sailplane.api.objects import SECRET, Obj, Ref, annotations_of, dig
from sailplane.api.writes import Apply, Delete, Write
from sailplane.engine.contract import ReconcileReader
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import EXTERNAL_NAME, MANAGER, SAVED_STATE, Annotations, external_name_of
from sailplane.managed.contract import ExternalState, SavedState
from sailplane.managed.secrets.manifests import private_secret, private_secret_name

_VERSION = 1
_PURPOSE = "memory"
# All of an object's annotations share 256 KiB, and every watcher receives them.
_LARGEST_IN_ANNOTATION = 8 * 1024


class _AnnotationJson(msgspec.Struct, omit_defaults=True):
    version: int
    name: str
    public: Obj = {}
    secret: bool = False
    """Whether the rest of the state is in a Secret."""


class _SecretJson(msgspec.Struct, omit_defaults=True):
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
        return type(self)(state.external_name or self.name, state.saved_state, details)

    def annotations(self) -> Annotations:
        in_secret = self._secret_json()
        public = {} if in_secret and in_secret.public else self.saved_state.public
        content = _AnnotationJson(_VERSION, self.name, public, secret=in_secret is not None)
        return {EXTERNAL_NAME: self.name, SAVED_STATE: _encode(content).decode()}

    def secret_data(self) -> Obj | None:
        content = self._secret_json()
        return {"memory": base64.b64encode(_encode(content)).decode()} if content else None

    def _secret_json(self) -> _SecretJson | None:
        public, secret = self.saved_state.public, self.saved_state.secret
        large = public if len(_encode(public)) > _LARGEST_IN_ANNOTATION else {}
        is_needed = large or secret or self.details
        return _SecretJson(self.name, large, secret, dict(self.details)) if is_needed else None


@dataclass(frozen=True, slots=True)
class SavedStateStore:
    reader: ReconcileReader
    namespace: str

    async def load(self, obj: Obj) -> StoredState:
        name, annotation = external_name_of(obj), _read_annotation(obj)
        if annotation is None or annotation.name != name:
            return StoredState(name)
        secret_name = private_secret_name(_PURPOSE, Ref.of(obj))
        secret = await self._read_secret(secret_name) if annotation.secret else None
        if annotation.secret and secret is None and is_restored(obj):
            await self.reader.get(SECRET, secret_name, self.namespace)  # Watch for the Secret to appear.
            raise SailplaneError(
                f"This object came from a backup, and waits for the Secret {self.namespace}/{secret_name}, "
                f"which holds what the cloud tells only once. {RESTORE_HINT}"
            )
        if secret is None or secret.name != name:
            return StoredState(name, SavedState(annotation.public))
        public = secret.public or annotation.public
        return StoredState(name, SavedState(public, secret.secret), secret.details)

    async def write(self, ref: Ref, stored: StoredState) -> Write | None:
        """The write that brings the Secret up to date, or None if it already is."""
        if (data := stored.secret_data()) is None:
            return await self.removal(ref)
        if dig(await self._cached(private_secret_name(_PURPOSE, ref)), "data") == data:
            return None
        return Apply(private_secret(_PURPOSE, ref, self.namespace, data), MANAGER)

    async def removal(self, ref: Ref) -> Write | None:
        secret = await self._cached(private_secret_name(_PURPOSE, ref))
        return Delete(secret) if secret else None

    async def _cached(self, name: str) -> Obj | None:
        return await self.reader.untracked.get(SECRET, name, self.namespace)

    async def _read_secret(self, name: str) -> _SecretJson | None:
        secret = await self._cached(name) or await self.reader.get_live(SECRET, name, self.namespace)
        try:
            return msgspec.json.decode(value_in(secret, "memory"), type=_SecretJson)
        except msgspec.DecodeError:
            return None


def last_external_name(obj: Obj) -> str:
    """The external name under which the resource was last found or created."""
    return name if isinstance(name := _annotation_fields(obj).get("name"), str) else ""


def _annotation_fields(obj: Obj) -> Obj:
    try:
        return msgspec.json.decode(annotations_of(obj).get(SAVED_STATE, "{}"), type=Obj)
    except (msgspec.DecodeError, RecursionError):
        return {}


def _read_annotation(obj: Obj) -> _AnnotationJson | None:
    """Parse the saved-state annotation. None if it is damaged, as a provider can find a resource by name alone."""
    fields = _annotation_fields(obj)
    if isinstance(version := fields.get("version"), int) and version > _VERSION:
        raise SailplaneError(
            f"The annotation {SAVED_STATE} has version {version}, and this Sailplane knows only {_VERSION}. "
            "Upgrade Sailplane."
        )
    try:
        return msgspec.convert(fields, _AnnotationJson)
    except msgspec.ValidationError:
        return None


def _encode(value: object) -> bytes:
    return msgspec.json.encode(value, order="deterministic")
