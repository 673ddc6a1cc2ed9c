"""Crossplane's own end-to-end manifests, renamed so that all scenarios can share one control plane."""

import pytest

from sailplane.api.composites import children_of
from sailplane.api.conditions import find_condition
from sailplane.api.errors import ApiError, Conflict, NotFound
from sailplane.api.objects import GVK, Ref, name_of
from sailplane.formats import fieldpath
from tests.support import objects as k
from tests.support.packages import install
from tests.support.shared import shared_path
from tests.support.waiting import eventually

MAIN, V1 = "e2e-main", "e2e-v1.20"
_SELECTING_LABELS = ("stage", "tier")


class Scenario:
    def __init__(self, kube, token, edition, path):
        self.kube, self.token = kube, token
        self._folder = shared_path(f"upstream/core/{edition}/test/e2e/manifests/{path}")
        objects = k.documents(*self._folder.rglob("*.yaml"))
        self._names = {name_of(obj) for obj in objects if "." not in name_of(obj)}

    def objects(self, *patterns):
        paths = [path for pattern in patterns for path in sorted(self._folder.glob(pattern))]
        assert paths, patterns
        return [self._owned(obj) for obj in k.documents(*paths)]

    def one(self, pattern):
        return self.objects(pattern)[0]

    def name(self, original):
        return f"{original}-{self.token[:8]}"

    def _owned(self, value, key=""):
        if isinstance(value, list):
            return [self._owned(item, key) for item in value]
        if isinstance(value, dict):
            return {name: self._owned(item, name) for name, item in value.items()}
        if not isinstance(value, str):
            return value
        if key == "name" and value in self._names:
            return self.name(value)
        if (key, value) == ("namespace", "default") or key in _SELECTING_LABELS:
            return self.token
        if (key, value) == ("foo", "bar"):
            return self.token
        value = value.replace('namespace="default"', f'namespace="{self.token}"')
        value = value.replace('match_name="test-configmap"', f'match_name="{self.name("test-configmap")}"')
        return value.replace("example.org", f"{self.token[:8]}.example.org")

    async def apply(self, *patterns):
        await k.apply(self.kube, k.make("v1", "Namespace", self.token))
        applied = []
        for obj in self.objects(*patterns):
            if obj["kind"] == "Provider":  # One package can be installed only once.
                await install(self.kube, "provider-nop")
            else:
                applied.append(await k.apply(self.kube, obj))
        return applied

    async def set_up(self, *patterns):
        for obj in await self.apply(*(patterns or ["setup/*.yaml"])):
            if obj["kind"] == "CompositeResourceDefinition":
                await self.reaches(obj, "Established", "True", "WatchingCompositeResource")
            elif obj["kind"] == "Function":
                await k.condition(self.kube, obj, "Healthy")

    async def delete(self, *patterns):
        objects = [obj for obj in self.objects(*patterns) if obj["kind"] != "Provider"]
        for obj in objects:
            try:
                await k.delete(self.kube, obj)
            except NotFound:
                continue
        await k.gone(self.kube, *objects)

    async def refuses(self, pattern):
        with pytest.raises(ApiError) as refusal:
            await self.kube.apply(self.one(pattern), "test")
        assert refusal.value.code in (400, 422, 500), refusal.value

    async def cannot_delete(self, pattern):
        with pytest.raises(Conflict, match=r'webhook "nousages.protection.crossplane.io" denied the request'):
            await k.delete(self.kube, self.one(pattern))

    async def reaches(self, obj, type_, status, reason):
        live = await k.condition(self.kube, self._object(obj), type_, status)
        return await k.holds(self.kube, live, lambda live: find_condition(live, type_)["reason"] == reason)

    async def is_ready(self, obj):
        return await self.reaches(obj, "Ready", "True", "Available")

    async def has(self, obj, fields):
        """A value of None stands for a field that is absent."""
        return await k.holds(
            self.kube,
            self._object(obj),
            lambda live: all(fieldpath.lookup(live, path) == value for path, value in fields.items()),
        )

    async def composite(self, claim):
        async def read():
            return await k.read(self.kube, children_of(await k.read(self.kube, self.one(claim)))[0])

        return await eventually(read)

    async def composed(self, xr, kind):
        async def read():
            refs = children_of(await k.read(self.kube, xr))
            return [await k.read(self.kube, ref) for ref in refs if ref.gvk.kind == kind]

        return await eventually(read)

    async def listed(self, api_version, kind, selector):
        return (await self.kube.list(GVK.parse(api_version, kind), label_selector=selector)).items

    def _object(self, obj):
        return Ref.of(self.one(obj)) if isinstance(obj, str) else obj
