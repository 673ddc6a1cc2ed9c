"""The annotation that overrides the poll interval for one object."""

from sailplane.api.objects import Obj, annotations_of
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration

POLL_INTERVAL = "crossplane.io/poll-interval"
SHORTEST_POLL = 1.0


def own_poll_interval(obj: Obj) -> float | None:
    if (text := annotations_of(obj).get(POLL_INTERVAL)) is None:
        return None
    try:
        return max(parse_duration(text), SHORTEST_POLL)
    except SailplaneError as error:
        raise SailplaneError(f"The annotation {POLL_INTERVAL}: {error}.") from None
