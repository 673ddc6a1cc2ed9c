"""Builds the CRDs, ProviderConfigs and managed kinds of a provider that is written with the SDK."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, get_type_hints

import msgspec

from sailplane.api.objects import GVK, Obj, clone
from sailplane.api.reads import Reader
from sailplane.api.schemas.model_crds import decode
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed import crd_parts as parts
from sailplane.managed.contract import External, ManagedKind, SecretInput
from sailplane.managed.fields.paths import blocks_at
from sailplane.managed.parameters import strings_in
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.configs import SECRET_KEY, Config, Configs, Groups
from sailplane.managed.static_provider import FunctionConnector, StaticProvider, anonymous_account
from sailplane.sdk.calling import call
from sailplane.sdk.comparing import blocks_in
from sailplane.sdk.external import ID_FIELDS, KindSchema, SdkExternal
from sailplane.sdk.models import SECRET, SOURCED, SUFFIX, Model, marked, published, schema_of
from sailplane.sdk.resources import Resource


class _Nothing(Model):
    pass


class Implementation(StaticProvider):
    def __init__(
        self, settings: ProviderSettings, groups: Groups, version: str, resources: Sequence[type[Resource]]
    ) -> None:
        super().__init__(settings)
        models = {get_type_hints(each)["config"] for each in resources} - {Any}
        if len(models) > 1:
            raise SailplaneError("all kinds of a provider must annotate config with the same Model")
        self._groups, self._version, self._model = groups, version, next(iter(models), _Nothing)
        self._schema = schema_of(self._model)
        self._configs = Configs(groups, settings, self.interpret, has_default=self._model is _Nothing)
        self._category = groups.cluster.partition(".")[0]
        self.crds = groups.definitions(published(self._schema, SECRET_KEY), self._category)
        for shape in map(KindSchema.of, resources):
            for namespaced in groups.scopes:
                self._add(shape, namespaced)

    def _add(self, shape: KindSchema, namespaced: bool) -> None:
        resource, groups = shape.resource, self._groups
        gvk, *twins = (
            GVK(groups.of(scope, resource.subgroup), self._version, resource.__name__)
            for scope in sorted(groups.scopes, key=lambda scope: scope != namespaced)
        )
        parameters = published(shape.spec_schema, parts.secret(namespaced, "key"))
        initial = {key: value for key, value in _without_defaults(parameters).items() if key != "required"}
        spec = {"forProvider": parameters, "initProvider": initial}
        observed, holds_data = published(shape.state_schema, None), resource.holds_data
        crd = parts.managed_crd(
            gvk,
            self._category,
            spec,
            observed,
            parts.MANAGED_COLUMNS,
            namespaced=namespaced,
            holds_data=holds_data,
        )
        self.crds.append(crd)
        self.kinds.append(
            ManagedKind(
                gvk,
                FunctionConnector(partial(self._connect, shape)),
                secret_inputs=[SecretInput((*parent, name + SUFFIX)) for *parent, name in shape.secrets],
                id_fields=ID_FIELDS,
                named_by_user=resource.named_by_user,
                holds_data=holds_data,
                always_exists=resource.always_exists,
                equivalent_kinds=twins,
                parameters=list(parameters.get("properties", ())),
                blocks=list(blocks_in(shape.spec_schema)),
            )
        )

    async def interpret(self, config: Config) -> tuple[Any, list[str]]:
        """The ProviderConfig as its model, and the secrets in it."""
        spec, secrets = clone(config.spec), []
        for mark, suffix in ((SECRET, SUFFIX), (SOURCED, "")):
            for *parent, name in marked(self._schema, mark):
                for path, block in blocks_at(spec, tuple(parent), "spec"):
                    if given := block.pop(name + suffix, None):
                        read = config.secret if suffix else config.credentials
                        block[name] = await read(given, f"{path}.{name}{suffix}")
                        secrets += _with_its_parts(block[name])
        return decode(spec, self._model, "", "spec"), secrets

    @asynccontextmanager
    async def _connect(self, shape: KindSchema, obj: Obj, reader: Reader) -> AsyncIterator[External]:
        ref, (config, secrets) = await self._configs.read(obj, reader)
        resource = await call(shape.resource) if "__init__" in vars(shape.resource) else shape.resource()
        resource.config = config
        external = SdkExternal(
            shape, resource, str(ref.key), anonymous_account(self.settings), Redactor(secrets)
        )
        try:
            yield external
        finally:
            with suppress(SailplaneError):  # A failure to close must not hide the result of the reconcile.
                await external.close()


def _without_defaults(schema: Obj) -> Obj:
    """The schema without defaults, for `initProvider`, where a default would count as a value that the user set."""
    fields = schema.get("properties", {})
    bare = {
        name: {key: value for key, value in each.items() if key != "default"} for name, each in fields.items()
    }
    return schema | ({"properties": bare} if bare else {})


def _with_its_parts(secret: str) -> list[str]:
    """The strings to redact: the whole secret and, if it is JSON, each password or token inside it."""
    try:
        found = msgspec.json.decode(secret)
    except (msgspec.DecodeError, RecursionError):
        return [secret]
    return [secret, *_named_secrets(found)]


def _named_secrets(value: Any) -> list[str]:
    if not isinstance(value, dict):
        return []
    words = ("password", "secret", "token", "key")
    found: list[str] = []
    for name, item in value.items():
        found += strings_in(item) if any(word in name.lower() for word in words) else _named_secrets(item)
    return found
