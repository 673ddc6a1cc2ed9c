"""Stops a claim or an XR from deleting its resources when its own deletion was never allowed.

When a CRD is deleted, Kubernetes deletes its objects without calling any admission webhook, so the controller checks.
If it refuses, the object keeps its finalizer: once it had gone, the garbage collector would delete all that it owns.
"""

from sailplane.api.objects import GVK, Obj, Ref, name_of
from sailplane.api.ownership import is_orphaning
from sailplane.api.safety.data import data_lost_with
from sailplane.api.safety.destruction import Cause, Destruction, is_deleted_with_crd, kind_approval, objection
from sailplane.engine.contract import ReconcileReader
from sailplane.engine.live_reads import live_crd_of
from sailplane.formats.text import some_of

_ORPHAN_HINT = "To let it go and keep all that lies beneath it, delete it again with --cascade=orphan."


async def refusal_to_delete(obj: Obj, ctx: ReconcileReader) -> str:
    """Why the object's resources may not be deleted with it, or "" if they may."""
    if is_orphaning(obj):
        return ""
    crd = await live_crd_of(GVK.of(obj), ctx)
    if not (crd and is_deleted_with_crd(obj, crd)):
        found = objection(Destruction(obj, Cause.DELETED))
        return f"Nothing beneath it is deleted. {found.message} {_ORPHAN_HINT}" if found else ""
    data = [str(Ref.of(each)) for each in await data_lost_with(obj, ctx)]
    found = objection(Destruction(obj, Cause.DEFINITION, bool(data), approval=kind_approval(obj, crd)))
    if found is None:
        return ""
    stake = f" That would destroy {some_of(data)}." if data else ""
    return (
        f"It is being deleted only because the CRD {name_of(crd)} is, so nothing beneath it is deleted.{stake} "
        f"{found.message} {_ORPHAN_HINT}"
    )
