"""Writes as values. Deciding code returns them; a controller performs them, and a preview prints them."""

from dataclasses import dataclass
from typing import TypeAlias

from sailplane.api.objects import Obj


@dataclass(frozen=True, slots=True)
class Apply:
    """Server-side apply with force. It is conditional where `obj` has a resourceVersion or a UID."""

    obj: Obj
    manager: str
    former_manager: str = ""
    """A manager that wrote the object without server-side apply. Its share in a field would keep that for ever."""
    dry_run: bool = False
    uid: str = ""
    """Of the object that the author saw and means to change. If that has gone since, nothing is created."""


@dataclass(frozen=True, slots=True)
class Create:
    obj: Obj
    manager: str


@dataclass(frozen=True, slots=True)
class Patch:
    """A JSON merge patch of `obj`, never of a successor with the same name.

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
    """Delete `obj`, never a successor with the same name. One that is already gone is no error."""

    obj: Obj
    foreground: bool = False


Write: TypeAlias = Apply | Create | Patch | SetStatus | Delete


@dataclass(frozen=True, slots=True)
class Event:
    about: Obj
    reason: str
    message: str
    warning: bool = False
