"""function-cel-filter: it drops each desired resource whose name matches a filter that evaluates to false."""

from sailplane.builtin.functions.cel import evaluate_on_request
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import input_of
from sailplane.pipeline.contract import Request, Response, State


async def run(request: Request, host: Host) -> Response:
    resources = request.desired.resources
    for each in input_of(request, "filters").sections("filters"):
        each.allow("name", "expression")
        names = each.regex("name", "^{}$")
        if not await evaluate_on_request(each.text("expression"), request, host):
            resources = {name: item for name, item in resources.items() if not names.search(name)}
    return Response(State(request.desired.composite, resources), request.context)
