"""Finds the version of a Function that a pipeline would call once the files are applied."""

from sailplane.api.kinds import FUNCTION
from sailplane.api.objects import annotations_of
from sailplane.api.packages import ENDPOINT, SOURCE, asks_for_image, image_of
from sailplane.api.reads import Reader
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.table import COMPOSITION
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Function
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster


async def planned_function(
    name: str, reader: Reader, functions: Functions, cluster: SimulatedCluster
) -> Function:
    """Raises if that version cannot be called from here. The running version never stands in for a new one."""
    package = await reader.get(FUNCTION, name) or {}
    if package and {ENDPOINT, SOURCE} & annotations_of(package).keys():
        image = ""
    elif version := cluster.function_versions.get(name):
        if version.problem:
            raise SailplaneError(f"the Function {name} {version.problem}")
        image = version.builtin
    else:
        # Going by the image spares the right to read revisions.
        image = image_of(package) if package and not asks_for_image(package) else ""
    return functions.builtin(image, COMPOSITION) or await functions.for_composition(name, reader)
