"""Which fields cannot change in place. A plugin's schema does not say, so each is changed in a made-up plan."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sailplane.errors import SailplaneError
from sailplane.terraform.diff.proposal import propose
from sailplane.terraform.plugin.pool import PluginConfig, PluginPool, PoolSettings
from sailplane.terraform.plugin.schema import Block, CtyType
from sailplane.terraform.plugin.schema_cache import SchemaCache
from sailplane.terraform.plugin.values import State

_DEEPEST = 3
_REGIONS = ("us-east-1", "us-east-2")
# A few plans call AWS. Here they reach a socket that the prober holds and that accepts nothing.
_SETTINGS = {
    "access_key": "probe",
    "secret_key": "probe",
    "region": _REGIONS[0],
    "max_retries": 1,
    "skip_credentials_validation": True,
    "skip_requesting_account_id": True,
    "skip_metadata_api_check": "true",
}


class Prober:
    def __init__(self, executable: Path, schemas: SchemaCache, closed_port: int) -> None:
        self.pool = PluginPool(executable, schemas, PoolSettings(call_timeout=2))
        url = f"http://127.0.0.1:{closed_port}"
        self._config = PluginConfig(
            _SETTINGS, {"AWS_ENDPOINT_URL": url, "HTTP_PROXY": url, "HTTPS_PROXY": url}
        )
        self._schemas = schemas

    async def immutable_paths(self, type_: str) -> set[tuple[str, ...]]:
        block = self._schemas.resource(type_).block
        before, after = (dict(_values(block, side, 0)) for side in (0, 1))
        required = {name: before[name] for name, attribute in block.attributes.items() if attribute.required}
        paths = set()
        for name in before:
            prior = required | {"region": _REGIONS[0], "id": "a", name: before[name]}
            config = required | {"region": _REGIONS[0], name: after[name]}
            try:
                async with self.pool.lease("probe", self._config) as plugin:
                    plan = await plugin.plan(type_, State(prior), propose(prior, config, block), config)
            except SailplaneError:
                continue
            steps = (tuple(step for step in path if isinstance(step, str)) for path in plan.requires_replace)
            paths |= {path for path in steps if path[:1] == (name,)}
        return paths


def _values(block: Block, side: int, depth: int) -> Iterator[tuple[str, Any]]:
    for name, attribute in block.attributes.items():
        if (attribute.optional or attribute.required) and name != "id" and not attribute.write_only:
            yield name, _value(name, attribute.type, side)
    for name, nested in block.blocks.items() if depth < _DEEPEST else ():
        if nested.nesting in ("list", "set"):
            yield name, [dict(_values(nested.block, side, depth + 1))]


def _value(name: str, type_: CtyType, side: int) -> Any:
    if type_ == "string":
        if name == "region":
            return _REGIONS[side]
        if name.endswith(("policy", "json", "document")):
            return f'{{"Version":"2012-10-17","Id":"{side}","Statement":[]}}'
        return f"arn:aws:iam::123456789012:role/{side}" if "arn" in name else ("one", "two")[side]
    if type_ in ("number", "bool"):
        return side + 1 if type_ == "number" else bool(side)
    if type_[0] in ("list", "set"):
        return [_value(name, type_[1], side)]
    if type_[0] == "object":
        return {inner: _value(inner, member, side) for inner, member in type_[1].items()}
    return {"key": _value(name, type_[1], side)} if type_[0] == "map" else None
