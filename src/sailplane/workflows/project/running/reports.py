"""Says when one of a project's XRs fails, and when it recovers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from sailplane.api.conditions import RECONCILE_PAUSED
from sailplane.api.errors import ApiError
from sailplane.api.kinds import XRD
from sailplane.api.objects import GVK, Obj, Ref, Resource
from sailplane.kube.client import Client
from sailplane.workflows.objects.readiness import Progress, progress_of
from sailplane.workflows.project.running.pausing import is_paused_by_user, served_kind


@dataclass(slots=True)
class Reports:
    _said: dict[Ref, str] = field(default_factory=dict)

    def news(self, states: dict[Ref, Progress]) -> Iterator[str]:
        """A line for each XR whose state is not the one that was last said."""
        before, self._said = self._said, {ref: _line(ref, each) for ref, each in states.items()}
        for ref, line in self._said.items():
            if states[ref].state == "Pending":  # Its controller has not seen its last change yet.
                self._said[ref] = before.get(ref, "")
            elif line != before.get(ref):
                yield line


def _line(ref: Ref, progress: Progress) -> str:
    return f"error: {ref}: {progress.message}" if progress.failing else f"{ref}: {progress.state}"


def _progress(xr: Obj, resource: Resource) -> Progress:
    progress = progress_of(xr, resource)
    is_between_edits = progress.state == RECONCILE_PAUSED.reason and not is_paused_by_user(xr)
    return Progress(False, "Pending") if is_between_edits else progress


async def states_of(client: Client, apis: Iterable[Obj]) -> dict[Ref, Progress]:
    states: dict[Ref, Progress] = {}
    for xrd in (each for each in apis if str(GVK.of(each)) == str(XRD)):
        if gvk := served_kind(xrd):
            with suppress(ApiError):  # The kind is not served yet, or the API server is restarting.
                resource = await client.resource(gvk)
                states |= {Ref.of(xr): _progress(xr, resource) for xr in (await client.list(gvk)).items}
    return states
