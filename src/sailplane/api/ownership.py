"""Controller references and finalizers."""

from sailplane.api.objects import Obj, controller_of, dig, finalizers_of, uid_of
from sailplane.api.writes import Patch


def controls(owner: Obj, obj: Obj) -> bool:
    return bool(dig(controller_of(obj), "uid") == uid_of(owner))


def other_controller(owner: Obj, obj: Obj) -> str:
    """The kind and name of the controller of `obj`. Empty if it has none, or if `owner` is the controller."""
    controller = controller_of(obj)
    return f"{controller['kind']} {controller['name']}" if controller and not controls(owner, obj) else ""


def is_orphaning(owner: Obj) -> bool:
    """Whether `owner` is being deleted with `--cascade=orphan`, which asks that what it owns be kept."""
    return "orphan" in finalizers_of(owner)


def remove_finalizer(obj: Obj, finalizer: str, manager: str) -> Patch | None:
    finalizers = finalizers_of(obj)
    if finalizer not in finalizers:
        return None
    return Patch(obj, {"metadata": {"finalizers": [f for f in finalizers if f != finalizer]}}, manager)


def finalizer_patch(obj: Obj, finalizer: str) -> Obj:
    """The merge patch that adds a finalizer, which is empty if the object has it."""
    finalizers = finalizers_of(obj)
    return {} if finalizer in finalizers else {"metadata": {"finalizers": [*finalizers, finalizer]}}
