"""The rows of all objects, with a version that lets each browser tab ask for only what has changed."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from sailplane import clock
from sailplane.api.objects import Obj, Ref
from sailplane.ui.edits import Edit, Snapshot, edits_between
from sailplane.ui.rows import Row, id_of

MOST_EDITS = 20
"""How many edits of one object are remembered."""
MOST_DELETIONS = 10_000


@dataclass(slots=True)
class Entry:
    ref: Ref
    row: Row
    snapshot: Snapshot | None = None
    edits: deque[Edit] = field(default_factory=lambda: deque(maxlen=MOST_EDITS))


class StatusCache:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.deleted: dict[str, str] = {}
        """The time at which each object was seen to go, the oldest first."""
        self._changed_at: dict[str, int] = {}
        """The version at which each row last changed or went, the oldest first."""
        self._summary: Obj = {"loading": True}
        self._changed = asyncio.Event()
        # Versions start at the time, so a tab that knew an earlier server asks for one that is too old.
        self._version = self._oldest = time.time_ns() // 1000

    async def since(self, version: int, long_poll_timeout: float) -> Obj:
        """The rows that changed after `version`, with None for one that went. If there are none, wait for one.

        A version that this cache cannot answer for, such as 0, gets all rows at once.
        """
        if version == self._version:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), long_poll_timeout)
        is_whole = not self._oldest <= version <= self._version
        newer = takewhile(lambda id_: self._changed_at[id_] > version, reversed(self._changed_at))
        ids = self.entries if is_whole else newer
        rows = {id_: entry.row if (entry := self.entries.get(id_)) else None for id_ in ids}
        return {"version": self._version, "whole": is_whole, "rows": rows, **self._summary}

    def put(self, ref: Ref, row: Row, obj: Obj | None = None, shown: Obj | None = None) -> None:
        """Store a row. With the object and its masked copy, also remember how they differ from the last."""
        id_ = id_of(ref)
        if (entry := self.entries.get(id_)) is None:
            entry = self.entries[id_] = Entry(ref, row)
            self.deleted.pop(id_, None)
        elif entry.row == row:
            return
        before, entry.ref, entry.row = entry.snapshot, ref, row
        entry.snapshot = Snapshot.of(obj, shown) if obj and shown else None
        if obj and before and entry.snapshot:
            entry.edits.extendleft(edits_between(before, entry.snapshot, obj))
        self._touch(id_)

    def remove(self, id_: str, *, was_deleted: bool = True) -> None:
        if self.entries.pop(id_, None) is None:
            return
        self.deleted[id_] = clock.timestamp(clock.now()) if was_deleted else ""
        self._touch(id_)
        if len(self.deleted) > MOST_DELETIONS:
            del self.deleted[oldest := next(iter(self.deleted))]
            self._oldest = max(self._oldest, self._changed_at.pop(oldest))

    def summarize(self, **summary: object) -> None:
        """Set what each answer says about the cluster as a whole."""
        if summary != self._summary:
            self._summary = summary
            self._advance()

    def _touch(self, id_: str) -> None:
        self._changed_at.pop(id_, None)
        self._changed_at[id_] = self._advance()

    def _advance(self) -> int:
        self._version += 1
        self._changed.set()
        self._changed = asyncio.Event()
        return self._version
