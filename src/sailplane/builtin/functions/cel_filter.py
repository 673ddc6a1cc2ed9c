"""function-cel-filter: it drops each desired resource whose name matches a filter that evaluates to false."""

from sailplane.builtin.functions.cel import evaluate_on_request
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import input_of, with_warnings
from sailplane.pipeline.contract import Request, Response, State


async def run(request: Request, host: Host) -> Response:
    resources = request.desired.resources
    root = input_of(request, "filters")
    for each in root.sections("filters"):
        each.allow("name", "expression")
        if not each.has("name"):
            each.warn("name", "is missing, so the filter applies to no resource")
            continue
        names = each.regex("name", "^{}$")
        if not await evaluate_on_request(each.text("expression"), request, host):
            resources = {name: item for name, item in resources.items() if not names.search(name)}
    return with_warnings(
        Response(State(request.desired.composite, resources), request.context), root.warnings
    )
