"""What a composition function implements: the function protocol as plain values.

A function must not change its request, whose objects are shared with caches. It reports a failure as a
fatal result or by raising `SailplaneError`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from sailplane.api.conditions import Condition
from sailplane.api.objects import GVK, Obj
from sailplane.api.redaction import secrets_in_objects
from sailplane.errors import SailplaneError


@dataclass(slots=True)
class Item:
    """The composite resource or one composed resource, as observed or as desired."""

    resource: Obj = field(default_factory=dict)
    connection_details: dict[str, bytes] = field(default_factory=dict, repr=False)
    ready: bool | None = None


@dataclass(slots=True)
class State:
    composite: Item = field(default_factory=Item)
    resources: dict[str, Item] = field(default_factory=dict)

    def secret_values(self) -> Iterator[str | bytes]:
        for item in (self.composite, *self.resources.values()):
            yield from item.connection_details.values()
            yield from secrets_in_objects([item.resource])


class Severity(Enum):
    FATAL = "Fatal"
    WARNING = "Warning"
    NORMAL = "Normal"


@dataclass(frozen=True, slots=True)
class StepResult:
    severity: Severity
    message: str
    reason: str = ""
    for_claim: bool = False
    step: str = ""
    """The name of the step that reported this result. `run_pipeline` fills it in."""


@dataclass(frozen=True, slots=True)
class StepCondition:
    condition: Condition
    for_claim: bool = False


@dataclass(frozen=True, slots=True)
class Selector:
    """The objects that a function requires: one object by name, or all objects that match the labels."""

    gvk: GVK
    name: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    namespace: str | None = None


@dataclass(frozen=True, slots=True)
class Requirements:
    resources: Mapping[str, Selector] = field(default_factory=dict)
    schemas: Mapping[str, GVK] = field(default_factory=dict)


MOST_PRINTED = 64 * 2**10
"""The limit on the printed output that is kept from one run of a function's program."""

CAPABILITIES = ("CAPABILITIES", "REQUIRED_RESOURCES", "CREDENTIALS", "CONDITIONS", "REQUIRED_SCHEMAS")
"""The optional parts of the function protocol that we support, as announced in each request."""


@dataclass(frozen=True, slots=True)
class Request:
    observed: State
    desired: State
    input: Obj | None = None
    context: Mapping[str, object] = field(default_factory=dict)
    credentials: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict, repr=False)
    resources: Mapping[str, Sequence[Obj]] = field(default_factory=dict, repr=False)
    """The required objects, by requirement name: [] if nothing matched, and no entry if not yet requested."""
    schemas: Mapping[str, Obj | None] = field(default_factory=dict)
    variation: int = 0
    """Set only by a plan. For the numbers 1 and 2, a built-in function's program gets different times and choices."""


@dataclass(frozen=True, slots=True)
class Response:
    desired: State
    context: Mapping[str, object] = field(default_factory=dict)
    results: Sequence[StepResult] = ()
    conditions: Sequence[StepCondition] = ()
    requirements: Requirements = Requirements()
    """The function is called again with these resources, until it returns the same requirements twice in a row."""
    output: Obj | None = None
    ttl: float | None = None
    """The seconds for which the response may be reused. None means that it does not expire."""
    printed: str = field(default="", repr=False)
    """What a built-in function's program has printed."""
    varies: bool | None = None
    """Whether the same request may get another response, by chance or at another time. None if that is not known."""


def fatal(message: str, printed: str = "") -> Response:
    return Response(State(), results=[StepResult(Severity.FATAL, message)], printed=printed)


class Transient(SailplaneError):
    """A failure that a retry may not hit again, such as a function that cannot be reached."""


class LimitExceeded(SailplaneError):
    """A function's program ran out of time or memory. Usually the program is at fault, but a busy machine may be."""


class NotListening(Transient):
    """No process is at the function's address."""


class Function(Protocol):
    async def __call__(self, request: Request) -> Response: ...
