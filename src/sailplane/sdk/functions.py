"""A composition function as a typed Python function."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_type_hints

from sailplane.api.conditions import READY, is_true
from sailplane.api.objects import GVK, Obj, clone
from sailplane.api.schemas.model_crds import decode
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.redaction import Redactor
from sailplane.pipeline.contract import (
    Item,
    Request,
    Requirements,
    Response,
    Selector,
    Severity,
    State,
    StepResult,
    fatal,
)
from sailplane.sdk.calling import call
from sailplane.sdk.models import plain

_PARAMETERS = ("step", "spec", "input")


class Step:
    """One run of a function. Its desired state starts as the one that the pipeline's earlier steps returned."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._composite = replace(request.desired.composite)
        self._resources = dict(request.desired.resources)
        self._results: list[StepResult] = []
        self._selectors: dict[str, Selector] = {}
        self.composite: Obj = clone(request.observed.composite.resource)
        """The composite resource, as it is observed."""
        self.context: Obj = clone(dict(request.context))
        """The pipeline's context. Changes to it are passed to the next step."""

    def observed(self, name: str) -> Obj | None:
        """A composed resource as it is in the cluster, once it is there."""
        item = self._request.observed.resources.get(name)
        return clone(item.resource) if item else None

    def desired(self) -> dict[str, Obj]:
        return {name: clone(item.resource) for name, item in self._resources.items()}

    def compose(self, name: str, manifest: Mapping[str, Any], *, ready: bool | None = None) -> None:
        """Add or replace a desired resource. By default it counts as ready once its Ready condition is true."""
        if ready is None and is_true(self.observed(name) or {}, READY):
            ready = True
        self._resources[name] = Item(plain(dict(manifest), {}), ready=ready)

    def set_status(self, **fields: Any) -> None:
        self._composite.resource = merged(self._composite.resource, {"status": plain(fields, {})})

    def connection_details(self, name: str) -> dict[str, bytes]:
        """The connection details of a composed resource."""
        return dict(self._request.observed.resources.get(name, Item()).connection_details)

    def publish(self, key: str, value: bytes) -> None:
        """Add to the connection details of a v1 composite resource."""
        self._composite.connection_details = self._composite.connection_details | {key: value}

    def credentials(self, name: str) -> dict[str, bytes]:
        if name not in self._request.credentials:
            raise SailplaneError(f"the step has no credentials named {name}")
        return dict(self._request.credentials[name])

    def require(
        self,
        key: str,
        api_version: str,
        kind: str,
        *,
        name: str | None = None,
        labels: Mapping[str, str] | None = None,
        namespace: str | None = None,
    ) -> list[Obj] | None:
        """Ask for objects from the cluster. Returns None at first; the function is then run again, and gets them."""
        self._selectors[key] = Selector(GVK.parse(api_version, kind), name, labels or {}, namespace)
        found = self._request.resources.get(key)
        return None if found is None else clone(list(found))

    def warn(self, message: str) -> None:
        self._results.append(StepResult(Severity.WARNING, message))


class Function:
    """A composition function, as the decorator `function` returns it."""

    def __init__(self, code: Callable[..., Any]) -> None:
        self.code = code
        if unknown := [name for name in inspect.signature(code).parameters if name not in _PARAMETERS]:
            raise SailplaneError(
                f"{code.__name__} takes {unknown[0]}, but may take only step, spec and input"
            )

    def main(self, arguments: Sequence[str] | None = None) -> None:
        """Run as the program of a Function package: a gRPC server."""
        from sailplane.sdk.function_process import run

        run(lambda request: respond(self, request), arguments)


def function(code: Callable[..., Any]) -> Function:
    """Decorator for a composition function.

    The function may take `step`, `spec` (the XR's) and `input`. Annotate `spec` or `input` with a Model to validate it.
    """
    return Function(code)


async def respond(declared: Function, request: Request) -> Response:
    step, hints = Step(request), get_type_hints(declared.code)
    given = {"spec": step.composite.get("spec") or {}, "input": clone(request.input) or {}}
    try:
        arguments = {
            name: step if name == "step" else decode(given[name], hints.get(name, Any), "", name)
            for name in inspect.signature(declared.code).parameters
        }
        await call(declared.code, **arguments)
    except SailplaneError as error:
        secrets = [
            *request.credentials.values(),
            *(each.connection_details for each in request.observed.resources.values()),
        ]
        return fatal(
            Redactor(value.decode(errors="replace") for each in secrets for value in each.values())(
                str(error)
            )
        )
    desired = State(step._composite, step._resources)
    return Response(desired, step.context, step._results, requirements=Requirements(step._selectors))
