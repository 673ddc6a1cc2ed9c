"""Tells an object that has come out of a backup from one that is merely new.

A restored object has its annotations but a new UID, so each object that owns something is stamped with its UID.
What it refers to may not be back yet, and making that anew would double a cloud resource or change a password.
"""

from sailplane.api.objects import Obj, annotations_of, labels_of, uid_of

STAMP = "sailplane.dev/uid"
RESTORE_HINT = f"If it is not coming, set the annotation {STAMP} to this object's UID."


def is_restored(obj: Obj) -> bool:
    """An object from Crossplane has no stamp, and is known by Velero's label."""
    stamp = annotations_of(obj).get(STAMP)
    return stamp != uid_of(obj) if stamp else "velero.io/restore-name" in labels_of(obj)


def stamp_of(obj: Obj) -> dict[str, str]:
    return {STAMP: uid_of(obj)} if uid_of(obj) else {}


def stamp_patch(obj: Obj) -> Obj:
    """A merge patch, which is empty if the object has its stamp."""
    is_due = not stamp_of(obj).items() <= annotations_of(obj).items()
    return {"metadata": {"annotations": stamp_of(obj)}} if is_due else {}
