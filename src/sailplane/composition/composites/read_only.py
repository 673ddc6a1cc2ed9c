"""Reports what an XR's plan would change, for a control plane that runs with `--read-only`."""

from collections.abc import Iterator

from sailplane.api.objects import Obj, Ref
from sailplane.api.writes import Apply
from sailplane.composition.composites.plan import CompositePlan
from sailplane.engine.contract import ReconcileContext
from sailplane.formats.patches import difference
from sailplane.formats.text import some_of


async def pending_changes_message(plan: CompositePlan, ctx: ReconcileContext) -> str:
    """The message for the Synced condition, or "" if the plan would change nothing."""
    changes = [f"delete {name}" for name in plan.deletes]
    if plan.publish:
        changes.append("write its connection secret")
    for name, write in plan.applies.items():
        if name not in plan.existing:
            changes.append(f"create {Ref.of(write.obj)}")
            continue
        after = await ctx.perform(Apply(write.obj, write.manager, dry_run=True))
        if paths := list(_paths(difference(_essence(plan.existing[name]), _essence(after)))):
            changes.append(f"update {Ref.of(write.obj)} ({some_of(paths)})")
    return f"Read-only, because of the flag --read-only: it would {some_of(changes, 10)}." if changes else ""


def _essence(obj: Obj) -> Obj:
    metadata = {key: obj["metadata"].get(key) or {} for key in ("labels", "annotations")}
    return {key: value for key, value in obj.items() if key != "status"} | {"metadata": metadata}


def _paths(changes: Obj, prefix: str = "") -> Iterator[str]:
    for key, value in changes.items():
        if isinstance(value, dict) and value:
            yield from _paths(value, f"{prefix}{key}.")
        else:
            yield prefix + key
