"""Publishes Kubernetes events in the background. Delivery is best effort: a failed event is dropped."""

import asyncio
import time
from collections import OrderedDict
from datetime import datetime

import structlog

from sailplane import clock
from sailplane.api.errors import ApiError
from sailplane.api.objects import Obj, name_of, namespace_of, uid_of
from sailplane.api.writes import Event
from sailplane.formats.text import with_short_lines
from sailplane.kube.client import Client

log = structlog.get_logger()

_BACKLOG = 5000
_REMEMBERED = 20_000
_LONGEST_MESSAGE = 2000


class Recorder:
    def __init__(self, client: Client, memory: float) -> None:
        self._client = client
        self._memory = memory
        self._recent: OrderedDict[int, float] = OrderedDict()
        self._backlog: asyncio.Queue[Obj] = asyncio.Queue(_BACKLOG)

    def record(self, event: Event, source: str) -> None:
        now = asyncio.get_running_loop().time()
        while self._recent and (len(self._recent) > _REMEMBERED or next(iter(self._recent.values())) < now):
            self._recent.popitem(last=False)
        identity = hash((uid_of(event.about), event.reason, event.message))
        if identity not in self._recent and not self._backlog.full():
            self._recent[identity] = now + self._memory
            self._backlog.put_nowait(_as_object(event, source, clock.now()))

    async def run(self) -> None:
        while True:
            event = await self._backlog.get()
            try:
                await self._client.create(event)
            except ApiError as error:
                log.debug("Cannot publish an event", reason=event["reason"], error=str(error))


def _as_object(event: Event, source: str, now: datetime) -> Obj:
    about = event.about
    involved = {
        "apiVersion": about["apiVersion"],
        "kind": about["kind"],
        "name": name_of(about),
        "namespace": namespace_of(about),
        "uid": uid_of(about),
    }
    return {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": f"{name_of(about)[:230]}.{time.time_ns():x}",
            "namespace": namespace_of(about) or "default",
        },
        "involvedObject": involved,
        "type": "Warning" if event.warning else "Normal",
        "reason": event.reason,
        "message": with_short_lines(event.message)[:_LONGEST_MESSAGE],
        "source": {"component": source},
        "firstTimestamp": clock.timestamp(now),
        "lastTimestamp": clock.timestamp(now),
        "count": 1,
    }
