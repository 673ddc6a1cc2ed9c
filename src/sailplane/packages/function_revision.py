"""The controller of FunctionRevisions. A built-in function runs in this process, so it only reports."""

from sailplane.api.objects import Key, annotations_of, is_deleting, is_paused
from sailplane.builtin.installed import ENDPOINT
from sailplane.builtin.table import capabilities_of
from sailplane.engine.contract import DONE, Result, Turn
from sailplane.packages import status
from sailplane.packages.types import FUNCTIONS, image_of, is_active, parent_name


async def reconcile_function_revision(key: Key, turn: Turn) -> Result:
    revision = await turn.get(FUNCTIONS.revision, key.name)
    if revision is None or is_deleting(revision):
        return DONE
    if is_paused(revision):
        await status.report_paused(turn, revision)
        return DONE
    image = image_of(revision)
    endpoint = annotations_of(await turn.get(FUNCTIONS.gvk, parent_name(revision)) or {}).get(ENDPOINT)
    if not (endpoint or FUNCTIONS.is_builtin(image)):
        conditions = status.unhealthy_revision("Its image is not built in, and pulling is not supported yet.")
    elif is_active(revision):
        remote = status.health(
            status.RUNTIME_HEALTHY, True, f"It is called at {endpoint}, and not watched over."
        )
        runtime = remote if endpoint else status.running_builtin()
        conditions = status.with_summary(status.health(status.REVISION_HEALTHY, True), runtime)
    else:
        conditions = status.inactive_revision()
    await status.report(
        turn, revision, conditions, {"resolvedImage": image, "capabilities": capabilities_of(image)}
    )
    return DONE
