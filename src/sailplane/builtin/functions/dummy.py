"""function-dummy: it returns the response in its input, merged over the request's desired state and context."""

from dataclasses import replace

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.inputs import input_of, with_warnings
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Request, Response, State
from sailplane.pipeline.protojson import read_response


async def run(request: Request, host: Host | None = None) -> Response:
    section = input_of(request, "response", ignores_unknown=bool(host and host.is_before("0.4.0")))
    given = _read(section.get("response", dict, {}))
    old, new = request.desired.composite, given.desired.composite
    composite = Item(
        old.resource | new.resource,
        old.connection_details | new.connection_details,
        old.ready if new.ready is None else new.ready,
    )
    desired = State(composite, request.desired.resources | given.desired.resources)
    response = replace(given, desired=desired, context={**request.context, **given.context})
    return with_warnings(response, section.warnings)


def _read(given: Obj) -> Response:
    where = "invalid input: response"
    try:
        return read_response(given, where)
    except SailplaneError:
        from sailplane.pipeline.messages import canonical_response

        return read_response(canonical_response(given), where)
