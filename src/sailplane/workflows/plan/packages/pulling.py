"""Resolves and pulls packages for a plan. A failure here says nothing about what the controller could pull."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import replace

from sailplane.api.objects import Obj
from sailplane.api.reads import Reader
from sailplane.builtin.table import Builtins
from sailplane.engine.contract import ReconcileContext
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.oci.xpkg import Contents
from sailplane.packages.pull import ImageSource, Puller
from sailplane.packages.revisions.resolve import OriginResolver
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import PackageType
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.plan.packages.context import NotKnown
from sailplane.workflows.plan.trust import HINT, KnownRegistries


class PlanPuller(Puller):
    async def source(self, image: str, spec: Obj, reader: Reader) -> ImageSource:
        source = await super().source(image, spec, reader)
        if has_scheme(source.config.resolved):
            return source
        mirrored = self.qualified(Mirrors().pulled_from(str(source.image)))
        return replace(source, image=mirrored)

    async def digest(self, source: ImageSource, reader: Reader) -> str:
        if source.policy == "Never" and not source.image.digest:
            raise NotKnown(f"With packagePullPolicy Never, only the controller's cache has {source.image}.")
        async with self._pulling(source):
            return await super().digest(source, reader)

    async def contents(self, source: ImageSource, digest: str, reader: Reader) -> Contents:
        async with self._pulling(source):
            return await super().contents(source, digest, reader)

    async def tags(self, source: ImageSource, reader: Reader) -> list[str]:
        async with self._pulling(source):
            return await super().tags(source, reader)

    async def verify(self, source: ImageSource, digest: str, verified: str, reader: Reader) -> str:
        async with self._pulling(source):
            return await super().verify(source, digest, verified, reader)

    @asynccontextmanager
    async def _pulling(self, source: ImageSource) -> AsyncIterator[None]:
        try:
            yield
        except SailplaneError as error:
            problem = f"{source.image} cannot be pulled from here: {str(error).rstrip('.')}."
            if isinstance(self.registries, KnownRegistries) and not await self.registries.knows(source.image):
                problem += f" No login was sent, as the cluster has no package from that registry. {HINT}."
            raise NotKnown(problem) from None


class PlanResolver(OriginResolver):
    """Checking a `terraform://` or `python://` address runs its program, which must be among `runnable`, if given."""

    def __init__(
        self, puller: Puller, builtins: Builtins, settings: PackageSettings, runnable: Collection[str] | None
    ) -> None:
        super().__init__(puller, builtins, settings)
        self._runnable = runnable

    async def check_address(self, type_: PackageType, address: str, ctx: ReconcileContext) -> None:
        if self._runnable is not None and address not in self._runnable:
            raise NotKnown(
                f"Only the files install it, so it is not run, and what it brings is not known. {HINT}."
            )
        try:
            await super().check_address(type_, address, ctx)
        except SailplaneError as error:
            raise NotKnown(f"It cannot be run from here. {error}") from None
