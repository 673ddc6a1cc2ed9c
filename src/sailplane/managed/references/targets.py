"""Reads the objects that a reference or selector points at.

Every reconcile of an existing resource costs a read of the cloud. So a dependant watches only the value that it takes
from a target, and not the rest of the target's status.
"""

import re
from dataclasses import dataclass
from typing import Any

from sailplane.api.conditions import NOT_THERE_YET
from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.objects import Obj, Ref, controller_of, dig, is_deleting, labels_of, namespace_of, uid_of
from sailplane.api.reads import Index
from sailplane.engine.cache.stubs import MetadataIndex
from sailplane.engine.contract import ReconcileReader
from sailplane.formats import fieldpath
from sailplane.managed.contract import Reference
from sailplane.managed.lifecycle.resource import exists


def _controller_name(obj: Obj) -> str:
    """The object's controller by name, which a restore from a backup keeps although it changes the UID."""
    controller = controller_of(obj)
    return f"{controller.get('kind')} {controller.get('name')}" if controller else ""


def siblings_key(obj: Obj) -> str:
    """The value in `BY_CONTROLLER` of the objects that share this one's controller, in any namespace."""
    return f" {_controller_name(obj)}"


def _controller_keys(obj: Obj) -> set[str]:
    """One key within the object's namespace, and one for a search of all namespaces."""
    return {f"{namespace} {_controller_name(obj)}" for namespace in (namespace_of(obj), "")}


def _keys_if_not_created(obj: Obj) -> list[str]:
    if exists(obj):
        return []
    return ["", *_controller_keys(obj), *(f"{key}={value}" for key, value in labels_of(obj).items())]


BY_CONTROLLER = MetadataIndex("managed-controller", _controller_keys)
NOT_CREATED = Index("managed-newcomers", _keys_if_not_created)


def source_value(target: Obj, reference: Reference) -> Any:
    """What the reference takes from the target; None while the target lacks it."""
    # A parameter that the cloud chose may be missing from the spec, but is always in the status.
    observed = reference.source.replace("spec.forProvider.", "status.atProvider.", 1)
    value = fieldpath.lookup(target, reference.source)
    value = fieldpath.lookup(target, observed) if value in ("", None) else value
    if reference.rewrite and isinstance(value, str):
        value = re.sub(*reference.rewrite, value)
    return None if value in ("", None) else f"{reference.prefix}{value}" if reference.prefix else value


def why_unusable(target: Obj, reference: Reference) -> str:
    """Why the target cannot be referred to; empty when it can."""
    if is_deleting(target):
        return f"{Ref.of(target)} is being deleted"
    if not exists(target):
        return f"{Ref.of(target)} {NOT_THERE_YET}"
    if source_value(target, reference) is None:
        return f"{Ref.of(target)} has no {reference.source}"
    return ""


@dataclass(frozen=True, slots=True)
class Targets:
    dependant: Obj
    reference: Reference
    reader: ReconcileReader

    async def named(self, name: str) -> Obj | None:
        gvk, namespace = self.reference.target, namespace_of(self.dependant)
        try:
            target = await self.reader.untracked.get(gvk, name, namespace)
        except (KindNotServed, Forbidden):
            # Fail again through a tracked read, which triggers a reconcile once the kind becomes readable.
            return await self.reader.get(gvk, name, namespace)
        self.reader.wake_on(Ref(gvk, namespace, name), self._summary)
        return target

    async def matching(self, selector: Obj, *, waiting: bool) -> list[Obj]:
        """The selector's matches that are not being deleted.

        With `waiting`, any change to a match triggers a reconcile. Otherwise only a change of `_summary` does, or of an
        object whose resource does not exist yet.
        """
        gvk, namespace = self.reference.target, namespace_of(self.dependant) or None
        labels = selector.get("matchLabels") or {}
        if selector.get("matchControllerRef"):
            found = await self._siblings(labels, waiting=waiting)
        elif waiting:
            found = await self.reader.select(gvk, labels, namespace)
        else:
            await self.reader.resource(gvk)  # If the kind cannot be read, this subscribes to its arrival.
            await self.reader.lookup(gvk, NOT_CREATED, await self._rarest(labels))
            found = await self.reader.untracked.select(gvk, labels, namespace)
        for target in () if waiting else found:
            self.reader.wake_on(Ref.of(target), self._summary)
        return [target for target in found if self._is_candidate(target, selector)]

    async def _siblings(self, labels: Obj, *, waiting: bool) -> list[Obj]:
        """The objects with these labels that have the dependant's controller, or that it may yet adopt.

        All XRs of a Composition use the same labels. A search by label would have each dependant read, and be woken by,
        the targets of every other XR.
        """
        gvk, controller = self.reference.target, _controller_name(self.dependant)
        namespace = namespace_of(self.dependant) if (await self.reader.resource(gvk)).namespaced else ""
        if not controller:
            return []
        key, uncontrolled = f"{namespace} {controller}", f"{namespace} "
        if waiting:
            found = await self.reader.lookup(gvk, BY_CONTROLLER, key)
        else:
            await self.reader.lookup(gvk, NOT_CREATED, key)
            lookup = self.reader.untracked.lookup
            found = [obj for each in (key, uncontrolled) for obj in await lookup(gvk, BY_CONTROLLER, each)]
        return [target for target in found if labels.items() <= labels_of(target).items()]

    async def _rarest(self, labels: Obj) -> str:
        """The label that the fewest objects have, as `key=value`. A common one would wake the dependant for nothing."""
        select, gvk = self.reader.untracked.select, self.reference.target
        counts = {f"{key}={value}": len(await select(gvk, {key: value})) for key, value in labels.items()}
        return min(counts, key=counts.__getitem__, default="")

    def _is_candidate(self, target: Obj, selector: Obj) -> bool:
        if is_deleting(target) or uid_of(target) == uid_of(self.dependant):
            return False
        owner = _controller_uid(self.dependant)
        return not selector.get("matchControllerRef") or (bool(owner) and owner == _controller_uid(target))

    def _summary(self, target: Obj) -> object:
        value = source_value(target, self.reference)
        return why_unusable(target, self.reference), value, labels_of(target), _controller_uid(target)


def _controller_uid(obj: Obj) -> str:
    return dig(controller_of(obj), "uid") or ""
