"""Running one function, with no cluster."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sailplane import sdk
from sailplane.api.objects import Obj
from sailplane.pipeline.contract import Item, Request, Severity, State
from sailplane.sdk.functions import respond


@dataclass(frozen=True, slots=True)
class Outcome:
    resources: dict[str, Obj]
    ready: set[str]
    status: Obj
    context: Obj
    warnings: list[str]


def run_function(
    function: sdk.Function,
    composite: Mapping[str, Any],
    *,
    observed: Mapping[str, Obj] | None = None,
    input: Obj | None = None,
    required: Mapping[str, Sequence[Obj]] | None = None,
) -> Outcome:
    """Run the function once and return what it composed. A fatal result raises `AssertionError`."""
    state = State(Item(dict(composite)), {name: Item(each) for name, each in (observed or {}).items()})
    response = asyncio.run(respond(function, Request(state, State(), input, resources=required or {})))
    for result in response.results:
        if result.severity is Severity.FATAL:
            raise AssertionError(result.message)
    desired = response.desired
    return Outcome(
        {name: item.resource for name, item in desired.resources.items()},
        {name for name, item in desired.resources.items() if item.ready},
        desired.composite.resource.get("status", {}),
        dict(response.context),
        [result.message for result in response.results],
    )
