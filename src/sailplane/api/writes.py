"""Writes as values: reconcile logic returns them, a controller performs them, and a preview prints them."""

from dataclasses import dataclass
from typing import TypeAlias

from sailplane.api.objects import Obj


@dataclass(frozen=True, slots=True)
class Apply:
    """Server-side apply with force. A resourceVersion or a UID in `obj` acts as a precondition."""

    obj: Obj
    manager: str
    former_manager: str = ""
    """A field manager that used Update. `manager` takes over its fields, or else an apply could never remove them."""
    dry_run: bool = False
    uid: str = ""
    """The UID of the object that the caller read. If that object has been deleted since, the apply creates nothing."""


@dataclass(frozen=True, slots=True)
class Create:
    obj: Obj
    manager: str


@dataclass(frozen=True, slots=True)
class Patch:
    """A JSON merge patch of `obj`. It is never applied to a recreated object of the same name.

    Unless `conditional` is off, it also fails with `Conflict` if the object has changed since it was read.
    """

    obj: Obj
    changes: Obj
    manager: str
    conditional: bool = True


@dataclass(frozen=True, slots=True)
class SetStatus:
    """Replace the whole status of `obj`, provided that the object has not changed since it was read."""

    obj: Obj
    status: Obj
    manager: str


@dataclass(frozen=True, slots=True)
class Delete:
    """Delete `obj`, but never a newer object of the same name. It is no error if `obj` is already gone."""

    obj: Obj
    foreground: bool = False


Write: TypeAlias = Apply | Create | Patch | SetStatus | Delete


@dataclass(frozen=True, slots=True)
class Event:
    about: Obj
    reason: str
    message: str
    warning: bool = False
