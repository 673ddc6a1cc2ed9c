"""Installs the CRDs of a Provider's revision, built in or pulled."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from sailplane.api.conditions import find_condition
from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.engine.contract import ReconcileContext
from sailplane.packages import objects, status
from sailplane.packages.crds import decide
from sailplane.packages.crds.decide import Installation
from sailplane.packages.crds.sources import CrdSource


class CrdInstaller:
    def __init__(self, concurrency: int) -> None:
        self.concurrency = concurrency
        self._planning = asyncio.Lock()
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._writers: dict[str, asyncio.Event] = {}
        """For each CRD that is being written, by name: an event that is set when the write ends."""

    def lock(self, provider: Obj) -> asyncio.Lock:
        """The lock that `install` takes. While a caller holds it, the Provider gets no new CRD."""
        return self._locks[name_of(provider)]

    async def install(
        self, provider: Obj, revision: Obj, source: CrdSource, ctx: ReconcileContext
    ) -> tuple[Obj, Installation]:
        """Write the CRDs, unless the Provider is being deleted. Returns the updated revision and the plan."""
        await source.offers()
        async with ctx.long_call(), self.lock(provider):
            latest = await ctx.get(PROVIDER, name_of(provider))
            if latest is None or is_deleting(latest):
                return revision, Installation()
            plan = partial(decide.plan_installation, latest, revision, source, ctx)
            async with self._reserve(plan) as installation:
                if installation.plans:
                    # The RBAC manager builds roles from objectRefs, so those are reported before the CRDs are written.
                    is_new = not find_condition(revision, status.REVISION_HEALTHY)
                    refs = {"objectRefs": await decide.inventory(provider, installation.served, ctx)}
                    conditions = status.unhealthy_revision(decide.INSTALLING) if is_new else []
                    revision = await status.report(ctx, revision, conditions, refs)
                    await objects.perform(ctx, installation.plans, self.concurrency)
        return revision, installation

    @asynccontextmanager
    async def _reserve(self, plan: Callable[[], Awaitable[Installation]]) -> AsyncIterator[Installation]:
        """Plan an installation and reserve all its CRD names at once, waiting while another install holds one.

        Two Providers with the same kinds thus cannot get half of them each, while unrelated ones install in parallel.
        """
        done = asyncio.Event()
        while True:
            async with self._planning:
                others, installation = dict(self._writers), await plan()
                names = {name_of(writes[-1].obj) for writes in installation.plans}
                if not (clashes := names & others.keys()):
                    self._writers |= dict.fromkeys(names, done)
                    break
            await others[clashes.pop()].wait()
        try:
            yield installation
        finally:
            for name in names:
                del self._writers[name]
            done.set()
