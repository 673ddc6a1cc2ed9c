"""Keeps the record of `api/followers.py`. A read inside `following()` is recorded before its result is used."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

import structlog

from sailplane.api.errors import AlreadyExists, ApiError, NotFound
from sailplane.api.followers import FOLLOWERS, covered, follows, follows_any
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import GVK, Key, Obj, controller_of, dig, labels_of, uid_of

if TYPE_CHECKING:  # The `render` command starts faster without importing the client.
    from sailplane.kube.client import Client

log = structlog.get_logger()

MOST_NAMES = 8
"""A kind that follows more objects of another kind than this is recorded as following them all."""
_MANAGER = "sailplane-followers"
_RECHECK_AFTER, _RETRY_AFTER = 600.0, 10.0
_OTHERS_WRITE_WITHIN = _RECHECK_AFTER + 3 * _RETRY_AFTER


class Record:
    """The facts that this process has found. It writes them again if the ConfigMap is deleted or set back."""

    def __init__(
        self, client: "Client", namespace: str, is_shared: Callable[[], bool] = lambda: False
    ) -> None:
        """`is_shared` says whether other replicas have some of the objects, and so some of the facts."""
        self._client = client
        self._namespace = namespace
        self.is_shared = is_shared
        self._facts: set[str] = set()
        self._coverage: dict[str, float] = {}
        """Each `covered` that holds for this replica's objects, and since when the ConfigMap is known to lack it."""
        self._stored: set[str] = set()
        self._unstored: set[str] = set()
        self._checked_at = self._failed_at = -inf
        self._lock = asyncio.Lock()

    def has(self, fact: str) -> bool:
        return fact in self._facts or fact in self._stored

    def add(self, fact: str) -> None:
        self._facts.add(fact)
        if fact not in self._stored:
            self._unstored.add(fact)

    def cover(self, fact: str) -> None:
        self._coverage.setdefault(fact, asyncio.get_running_loop().time())
        self._admit(fact)

    def _admit(self, fact: str) -> None:
        """A replica says that a kind is covered only once the others have had time to write their part of it."""
        waited = asyncio.get_running_loop().time() - self._coverage[fact]
        if not self.is_shared() or waited > _OTHERS_WRITE_WITHIN:
            self.add(fact)

    def _found(self, stored: set[str]) -> None:
        if self._stored - stored:  # It was deleted or set back, and has lost the facts of other replicas too.
            self._facts -= self._coverage.keys()
            self._coverage = dict.fromkeys(self._coverage, asyncio.get_running_loop().time())
        self._stored = stored
        for fact in self._coverage:
            self._admit(fact)
        self._unstored = self._facts - stored

    def add_name(self, follower: GVK, followed: GVK, name: str) -> None:
        every, one = follows_any(follower, followed), follows(follower, followed, name)
        is_exact = bool(name) and not self.has(every)
        if is_exact and not self.has(one):
            is_exact = sum(each.startswith(every) for each in self._facts | self._stored) < MOST_NAMES
        self.add(one if is_exact else every)

    async def load(self) -> None:
        if self._checked_at == -inf:
            await self.store()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_AFTER)
            for fact in self._coverage:
                self._admit(fact)
            await self.store()

    async def store(self) -> None:
        """Write what is missing. A failure is left for `run` to retry, since it must not stop a reconcile."""
        if self._is_due():
            async with self._lock:
                if self._is_due():
                    await self._synchronize()

    def _is_due(self) -> bool:
        now = asyncio.get_running_loop().time()
        is_needed = bool(self._unstored) or now - self._checked_at > _RECHECK_AFTER
        return is_needed and now - self._failed_at >= _RETRY_AFTER

    async def _synchronize(self) -> None:
        try:
            while True:
                try:
                    answer = await self._request()
                except NotFound:
                    self._found(set())
                    answer = await self._create()
                self._found(set(answer.get("data") or ()))
                if not self._unstored:
                    break
            self._checked_at = asyncio.get_running_loop().time()
        except ApiError as error:
            if self._failed_at == -inf:
                log.warning("Cannot write the ConfigMap that plans read", name=FOLLOWERS, error=str(error))
            self._failed_at = asyncio.get_running_loop().time()

    async def _request(self) -> Obj:
        if not self._unstored:
            return await self._client.get(CONFIG_MAP, FOLLOWERS, self._namespace)
        changes = {"data": dict.fromkeys(self._unstored, "")}
        return await self._client.patch(CONFIG_MAP, FOLLOWERS, self._namespace, changes, _MANAGER)

    async def _create(self) -> Obj:
        if not self._facts:
            return {}
        metadata = {"name": FOLLOWERS, "namespace": self._namespace}
        new = {"apiVersion": "v1", "kind": CONFIG_MAP.kind, "metadata": metadata}
        try:
            return await self._client.create(new | {"data": dict.fromkeys(self._facts, "")}, _MANAGER)
        except AlreadyExists:  # Another replica was faster.
            return await self._request()


class KindRecord:
    """One controller's part of the record."""

    def __init__(self, record: Record, gvk: GVK) -> None:
        self._record = record
        self._gvk = gvk
        self.is_follower = False
        self._unseen: set[Key] | None = None

    @contextmanager
    def reconciling(self, obj: Obj | None) -> Iterator[None]:
        token = _reconcile.set(_Reconcile(self, obj or {}))
        try:
            yield
        finally:
            _reconcile.reset(token)

    async def note(self, followed: GVK, name: str) -> None:
        await self._record.load()
        self._record.add_name(self._gvk, followed, name)
        # Until the kind is covered, a plan looks through all of it, so these facts can wait and share one write.
        # Another replica may cover it at any time.
        if self._record.has(covered(self._gvk)) or self._record.is_shared():
            await self._record.store()

    def took_over(self, key: Key) -> None:
        """Note that an object has become this replica's. It was passed over before, without a look."""
        if self._unseen is not None:
            self._unseen.add(key)

    async def passed(self, key: Key, keys: Iterable[Key]) -> None:
        """Note that an object has had its turn. The kind is covered once all `keys` of the first call have."""
        if self._unseen is None:
            self._unseen = set(keys)
        self._unseen.discard(key)
        if self.is_follower and not self._unseen:
            self._record.cover(covered(self._gvk))
            await self._record.store()


@dataclass(frozen=True, slots=True)
class _Reconcile:
    kind: KindRecord
    obj: Obj


_reconcile: ContextVar[_Reconcile | None] = ContextVar("reconcile", default=None)
_following: ContextVar[_Reconcile | None] = ContextVar("following", default=None)


@contextmanager
def following() -> Iterator[None]:
    """Marks the reads in the block as inputs of the object that is reconciled. It does nothing outside an engine."""
    if reconcile := _reconcile.get():
        reconcile.kind.is_follower = True
    token = _following.set(reconcile)
    try:
        yield
    finally:
        _following.reset(token)


async def note_read(gvk: GVK, name: str = "", found: Obj | None = None) -> None:
    """Record a read of the named object, or without a name, of any object of the kind."""
    reconcile = _following.get()
    if reconcile and not (found and _is_planned_together(reconcile.obj, found)):
        await reconcile.kind.note(gvk, name)


def _is_planned_together(obj: Obj, other: Obj) -> bool:
    """Whether a plan goes from `other` to the object by their owners alone: it is itself, its child or its sibling."""
    own, theirs = (dig(controller_of(each), "uid") for each in (obj, other))
    is_composed = bool(own) and "crossplane.io/composite" in labels_of(obj)
    return uid_of(obj) in (uid_of(other), theirs) or (is_composed and own == theirs)
