"""Which kinds the server serves, and under which paths.

Only hits are cached. An unknown kind triggers a new discovery request, so that a CRD that was just installed is
found. Concurrent callers share that request.
"""

import asyncio
import itertools
from collections import defaultdict
from urllib.parse import quote

from sailplane.api.errors import ApiError, KindNotServed, NotFound
from sailplane.api.objects import GVK, Resource
from sailplane.kube.transport import Transport


def api_path(group: str, version: str) -> str:
    prefix = f"/apis/{quote(group, safe='')}" if group else "/api"
    return f"{prefix}/{quote(version, safe='')}"


def not_served(gvk: GVK) -> KindNotServed:
    return KindNotServed(f"the cluster does not serve the kind {gvk.with_version}", code=404)


class Discovery:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._known: dict[tuple[str, str], dict[str, Resource]] = {}
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._ticks = itertools.count(1)
        self._asked_at: dict[tuple[str, str], int] = {}

    async def resource(self, gvk: GVK) -> Resource:
        found = self._known.get((gvk.group, gvk.version), {}).get(gvk.kind)
        found = found or (await self._refresh(gvk.group, gvk.version)).get(gvk.kind)
        if found is None:
            raise not_served(gvk)
        return found

    async def resources(self) -> list[Resource]:
        """Every kind in every version, a group's preferred version first. A broken group is left out."""
        versions = [("", "v1")]
        for group in (await self._transport.request("GET", "/apis")).get("groups") or ():
            versions += [(group["name"], entry["version"]) for entry in group["versions"]]
        answers = await asyncio.gather(*(self._refresh(*entry) for entry in versions), return_exceptions=True)
        found: list[Resource] = []
        for answer in answers:
            if isinstance(answer, dict):
                found += answer.values()
            elif not (isinstance(answer, ApiError) and answer.code):
                raise answer
        return found

    def forget(self, group: str) -> None:
        for key in [key for key in self._known if key[0] == group]:
            del self._known[key]

    async def _refresh(self, group: str, version: str) -> dict[str, Resource]:
        key, wanted_at = (group, version), next(self._ticks)
        async with self._locks[key]:
            if key not in self._known or self._asked_at[key] < wanted_at:
                asked_at = next(self._ticks)
                self._known[key] = await self._fetch(group, version)
                self._asked_at[key] = asked_at
            return self._known[key]

    async def _fetch(self, group: str, version: str) -> dict[str, Resource]:
        if not version or "/" in group or {group, version} & {".", ".."}:
            return {}
        try:
            answer = await self._transport.request("GET", api_path(group, version))
        except (KindNotServed, NotFound):
            return {}
        return {
            entry["kind"]: Resource(
                GVK(group, version, entry["kind"]),
                entry["name"],
                entry["namespaced"],
                tuple(entry.get("shortNames") or ()),
                tuple(entry.get("categories") or ()),
            )
            for entry in answer.get("resources") or ()
            if "/" not in entry["name"]
        }
