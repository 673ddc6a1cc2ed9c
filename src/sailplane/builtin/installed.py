"""From the name of a Function in the cluster to something that can be called."""

from collections.abc import Iterable

from sailplane.api.conditions import Condition
from sailplane.api.kinds import FUNCTION, FUNCTION_REVISION
from sailplane.api.objects import Obj, dig
from sailplane.api.reads import Reader
from sailplane.builtin.table import COMPOSITION, capabilities_of, function_for
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Function
from sailplane.pipeline.steps import FunctionSource


async def installed_function(name: str, reader: Reader, capability: str = COMPOSITION) -> Function:
    package = await reader.get(FUNCTION, name)
    if package is None:
        raise SailplaneError(f"the Function {name} is not installed. Create a Function of that name.")
    current = dig(package, "status", "currentRevision")
    revision = await reader.get(FUNCTION_REVISION, current) if current else None
    if revision is None or dig(revision, "spec", "desiredState") == "Inactive":
        raise SailplaneError(f"the Function {name} has no active revision. Its conditions say why.")
    image = revision["spec"]["image"]
    function = function_for(image)
    if function is None:
        raise SailplaneError(
            f"the Function {name} is {image}, and only built-in functions are supported yet."
        )
    if capability not in capabilities_of(image):
        raise SailplaneError(f"the Function {name} lacks the capability {capability}. Use another.")
    return function


async def pipeline_validity(pipeline: Iterable[Obj], reader: Reader, functions: FunctionSource) -> Condition:
    for step in pipeline:
        try:
            await functions(step["functionRef"]["name"], reader)
        except SailplaneError as error:
            return Condition("ValidPipeline", False, "MissingCapabilities", f'Step "{step["step"]}": {error}')
    return Condition("ValidPipeline", True, "ValidPipeline")
