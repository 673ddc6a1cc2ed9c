"""function-dummy: it returns the response in its input, merged over the request's desired state and context."""

from dataclasses import replace

from sailplane.builtin.functions.inputs import input_of
from sailplane.pipeline.contract import Item, Request, Response, State
from sailplane.pipeline.protojson import read_response


async def run(request: Request) -> Response:
    section = input_of(request, "response")
    given = read_response(section.get("response", dict, {}), "invalid input: response")
    old, new = request.desired.composite, given.desired.composite
    composite = Item(
        old.resource | new.resource,
        old.connection_details | new.connection_details,
        old.ready if new.ready is None else new.ready,
    )
    desired = State(composite, request.desired.resources | given.desired.resources)
    return replace(given, desired=desired, context={**request.context, **given.context})
