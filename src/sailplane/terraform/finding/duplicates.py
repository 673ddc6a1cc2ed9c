"""Finds the duplicates that a create has made, by searching for the object's owner tag before and after it.

A resource that has the tag beforehand may come from a create that the object has forgotten, because etcd was restored
from a snapshot. A resource that has the tag only afterwards was made by this create. Unless the create returned it, it
is a duplicate, made when a plugin or a proxy resent a request. The managed reconciler decides what to do with it.

If the first search fails, the create goes ahead unchecked. Otherwise, an account that may not search could create
nothing. If only the second search fails, the user is told to look for duplicates.
"""

from contextlib import suppress
from dataclasses import dataclass

import structlog

from sailplane.api.objects import Ref
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.managed.annotations import external_name_of
from sailplane.managed.contract import Desired
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.finding.lost_creates import read_tagged
from sailplane.terraform.plugin.values import PluginError, State, Values

log = structlog.get_logger()

_ATTEMPTS = 3


@dataclass(slots=True)
class DuplicateCheck:
    lookup: Lookup
    desired: Desired
    config: Values
    _before: list[list[str]] | None = None
    _doubt: str = ""

    async def begin(self) -> None:
        """Search before the create. Raises if a forgotten resource has the tag; `External.search` then adopts it."""
        if self.lookup.row.naming.argument or not self.lookup.cloud.finds_duplicates:
            return
        self._before = await self._hits()
        # An object with an external name had a resource before, which its user may have abandoned on purpose.
        if not external_name_of(self.desired.obj) and (found := await self._read(self._before or [])):
            raise SailplaneError(f"the cloud already shows this object's mark on {some_of(found)}")

    async def may_have_created(self) -> bool:
        """Whether a refused create may have made a resource: a resent request is refused if the first succeeded."""
        return await self._new_hits() != []

    async def find_named_leftover(self) -> State | None:
        """The resource that a failed create left behind, if it has our owner tag. Only for kinds that users name."""
        if not self.lookup.row.naming.argument:
            return None
        try:
            found = await self.lookup.find_by_name(self.desired, self.desired.external_name, self.config)
        except PluginError:
            return None
        return found if found and self.lookup.cloud.is_owned(self.desired, found.values) else None

    async def copies(self, name: str, made: State) -> tuple[dict[str, State], str]:
        """The duplicates by external name, and a message or "". It does not raise, as that would lose the new ID."""
        own = {name, external_name_of(self.desired.obj), *self._ids(made)}
        if (hits := await self._new_hits()) is None:
            return {}, f"{name} was created, but {self._doubt}. Look for a copy, and delete it by hand."
        others = [hit for hit in hits if own.isdisjoint(hit)]
        for _ in range(_ATTEMPTS):
            with suppress(SailplaneError):
                found = (await self._read(others)).items()
                return {
                    other: state for other, state in found if own.isdisjoint({other, *self._ids(state)})
                }, ""
        problem = f"The create seems to have made copies too. Delete them by hand: {some_of(hit[0] for hit in others)}."
        log.error(problem, object=str(Ref.of(self.desired.obj)))
        return {}, problem

    async def _hits(self) -> list[list[str]] | None:
        """The tagged resources, or None if every attempt fails. Later reconciles cannot tell which is a duplicate."""
        for _ in range(_ATTEMPTS):
            search_result = await self.lookup.cloud.find_tagged(self.desired, self.config)
            if not search_result.doubt:
                return list(search_result.hits)
            self._doubt = search_result.doubt
        subject = str(Ref.of(self.desired.obj))
        log.warning("Cannot check a create for copies", object=subject, error=self._doubt)
        return None

    async def _new_hits(self) -> list[list[str]] | None:
        if self._before is None:
            return []
        hits = await self._hits()
        return None if hits is None else [hit for hit in hits if hit not in self._before]

    async def _read(self, hits: list[list[str]]) -> dict[str, State]:
        found = [await read_tagged(self.lookup, self.desired, self.config, hit) for hit in hits]
        return dict(filter(None, found))

    def _ids(self, state: State) -> list[str]:
        keys = ("id", self.lookup.cloud.ids.global_attribute)
        return [state.values[key] for key in keys if state.values.get(key)]
