"""Detects that an object was restored from a backup.

A restored object keeps its annotations but gets a new UID. So each object that owns something is stamped with its UID
in an annotation, and a mismatch means a restore. The object's dependents may not have been restored yet, and
recreating them would duplicate an external resource or change a password.
"""

from sailplane.api.objects import Obj, annotations_of, labels_of, uid_of

STAMP = "sailplane.dev/uid"
RESTORE_HINT = f"If it is not coming, set the annotation {STAMP} to this object's UID."


def is_restored(obj: Obj) -> bool:
    """Whether the stamp differs from the UID. Without a stamp (as under Crossplane), Velero's restore label decides."""
    stamp = annotations_of(obj).get(STAMP)
    return stamp != uid_of(obj) if stamp else "velero.io/restore-name" in labels_of(obj)


def stamp_of(obj: Obj) -> dict[str, str]:
    return {STAMP: uid_of(obj)} if uid_of(obj) else {}


def stamp_patch(obj: Obj) -> Obj:
    """The merge patch that stamps the object with its UID. Empty if the stamp is already there."""
    is_due = not stamp_of(obj).items() <= annotations_of(obj).items()
    return {"metadata": {"annotations": stamp_of(obj)}} if is_due else {}
