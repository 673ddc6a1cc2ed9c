"""A ProviderConfig for any plugin: its configuration's attributes, and the variables that it may see."""

from collections.abc import Iterator
from typing import Any

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.managed import crd_parts as parts
from sailplane.managed.provider_configs.configs import SECRET_KEY, Config
from sailplane.terraform.catalog.crds import shaped
from sailplane.terraform.catalog.fields import Fields, to_terraform
from sailplane.terraform.catalog.from_schema import fields_of
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.schema import Block

_SUFFIX = "SecretRef"
_VARIABLE = parts.record(
    {
        "name": parts.STRING | {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
        "value": parts.STRING,
        "secretRef": SECRET_KEY,
    },
    "name",
)


class ConfigSchema:
    def __init__(self, block: Block) -> None:
        self._block = block
        fields = _with_secret_refs(fields_of(block))
        self._fields = {"envAttribute" if name == "env" else name: field for name, field in fields.items()}

    def spec(self) -> Obj:
        schema = _schema(self._fields)
        schema.setdefault("properties", {})["env"] = parts.list_of(_VARIABLE)
        return schema

    async def read(self, config: Config) -> tuple[PluginConfig, tuple[str, ...]]:
        """The plugin's configuration, and the secrets in it."""
        if self._block.type[1] or config.spec:
            # Any attribute might read a local file or use the machine's own credentials. The schema does not say.
            config.require_trust("A plugin's configuration")
        secrets: list[str] = []

        async def secret(selector: Obj | None, path: str) -> str:
            secrets.append(await config.secret(selector, path))
            return secrets[-1]

        async def resolved(value: Any, fields: Fields, path: str) -> Any:
            if isinstance(value, list):
                return [await resolved(item, fields, f"{path}[{at}]") for at, item in enumerate(value)]
            result = dict(value)
            for name, field in _given(value, fields, path):
                if field.secret:
                    result[name] = await each_secret(value[name], field, f"{path}.{name}")
                elif field.fields and field.collection != "map":
                    result[name] = await resolved(value[name], field.fields, f"{path}.{name}")
            return result

        async def each_secret(value: Any, field: Field, path: str) -> Any:
            if field.collection == "map":
                return {key: await secret(item, f"{path}.{key}") for key, item in value.items()}
            if field.collection:
                return [await secret(item, path) for item in value]
            return await secret(value, path)

        values = to_terraform(await resolved(config.spec, self._fields, "spec"), self._fields, self._block)
        for name, nested in self._block.blocks.items():
            if nested.min_items and nested.nesting in ("list", "set"):  # A required block may be empty.
                values.setdefault(name, [{}])
        environment = {
            each["name"]: each["value"]
            if "value" in each
            else await secret(each.get("secretRef"), f"spec.env[{at}].secretRef")
            for at, each in enumerate(config.spec.get("env") or ())
        }
        return PluginConfig(values, environment), tuple(secrets)


def _given(value: Obj, fields: Fields, path: str) -> Iterator[tuple[str, Field]]:
    for name in (name for name in value if name in fields):
        if name + _SUFFIX in value:
            raise SailplaneError(f"{path} has both {name} and {name}{_SUFFIX}. Remove one")
        yield name, fields[name]


def _with_secret_refs(fields: Fields) -> dict[str, Field]:
    """Give each string field a `...SecretRef` alternative, since not every plugin marks its token as sensitive."""
    result = {}
    for name, field in fields.items():
        inner = field.fields if field.collection == "map" else _with_secret_refs(field.fields)
        result[name] = Field(field.terraform, field.type, field.collection, inner, secret=field.secret)
        if field.type == "string" and not (field.secret or field.collection):
            result[name + _SUFFIX] = Field(field.terraform, "string", secret=True)
    return result


def _schema(fields: Fields) -> Obj:
    def item(field: Field) -> Obj | None:
        if field.secret:
            return SECRET_KEY
        return _schema(field.fields) if field.type == "object" else None

    return parts.record({name: shaped(field, item(field)) for name, field in fields.items()})
