"""Reads the resources in a state file of Terraform or OpenTofu. This runs their plugins, but calls no cloud."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from sailplane.api.objects import dig
from sailplane.builtin.providers.catalog.family import CatalogFamily
from sailplane.builtin.providers.catalog.provider import CatalogProvider
from sailplane.builtin.table import catalog_provider, family_of_plugin
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_plugin
from sailplane.formats.decoding import decode_text
from sailplane.managed.contract import Desired, SavedState
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.pool import unconfigured
from sailplane.terraform.plugin.values import Values
from sailplane.workflows.importing.manifests import Found

LARGEST = 512 * 2**20


class _Instance(msgspec.Struct):
    attributes: Values = {}
    schema_version: int = 0
    index_key: Any = None
    sensitive_attributes: list[Any] = []
    deposed: str = ""


class _Resource(msgspec.Struct):
    mode: str
    type: str
    name: str
    provider: str = ""
    module: str = ""
    instances: list[_Instance] = []


class _State(msgspec.Struct):
    version: int
    resources: list[_Resource]


def _read(path: Path) -> _State:
    try:
        with path.open("rb") as file:  # A pipe has no size to ask for.
            data = file.read(LARGEST + 1)
        if len(data) > LARGEST:
            raise SailplaneError(f"{path} is larger than {LARGEST >> 20} MiB. Split the state")
        state = msgspec.json.decode(decode_text(data, str(path)), type=_State)
    except OSError as error:
        raise SailplaneError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise SailplaneError(
            f"{path} is not a state file ({error}). Write one with `tofu state pull`"
        ) from None
    if state.version != 4:
        raise SailplaneError(f"{path} has version {state.version}, and only 4 can be read")
    return state


def _plugin_name(resource: _Resource) -> str:
    """Return the last part of the address in `provider["registry/namespace/name"].alias`."""
    return resource.provider.partition('"]')[0].rpartition("/")[2] or resource.type.partition("_")[0]


def _accounts_of(resources: Sequence[_Resource], providers: Mapping[str, CatalogProvider]) -> dict[str, str]:
    """Map each Terraform provider configuration, such as an alias, to the account that most of its resources are in."""
    named = defaultdict[str, Counter[str]](Counter)
    for resource in resources:
        provider = providers.get(_plugin_name(resource))
        for instance in resource.instances:
            if provider and (account := provider.family.account_in_state(instance.attributes)):
                named[resource.provider][account] += 1
    return {provider: counts.most_common(1)[0][0] for provider, counts in named.items()}


async def from_state(
    path: Path,
    packages: Sequence[str],
    namespaced: bool,
    location: Callable[[str], str],
    skip: Callable[[str], None],
) -> AsyncIterator[Found]:
    """Yield the state's resources. A plugin in `packages` takes the place of a built-in one of the same name.

    `location` gives the user's choice of a location for a family.
    """
    resources = [each for each in _read(path).resources if each.mode == "managed"]
    providers = {parse_plugin(each).name: catalog_provider(each) for each in packages}
    builtin = cache(catalog_provider)
    for name in set(map(_plugin_name, resources)) - providers.keys():
        if family := family_of_plugin(name):
            providers[name] = builtin(family.name)
    accounts = _accounts_of(resources, providers)
    async with AsyncExitStack() as stack:
        plugins: dict[CatalogProvider, Plugin] = {}
        for resource in resources:
            name = _plugin_name(resource)
            address = ".".join(filter(None, (resource.module, resource.type, resource.name)))
            if (provider := providers.get(name)) is None:
                skip(f"{address}: name its plugin with --provider terraform://namespace/{name}:version")
                continue
            await provider.family.load()
            for instance in (each for each in resource.instances if not each.deposed):
                if not (
                    kind := provider.family.kind_in_state(resource.type, instance.attributes, namespaced)
                ):
                    skip(f"{address}: no kind stands for this type")
                    break
                if provider not in plugins:
                    plugins[provider] = await stack.enter_async_context(
                        unconfigured(*await provider.program())
                    )
                parts = (*resource.module.split(".")[1::2], resource.name, instance.index_key)
                object_name = "-".join(str(each) for each in parts if each is not None)
                try:
                    found = await _found(
                        plugins[provider],
                        provider.family,
                        kind,
                        instance,
                        object_name,
                        location(provider.family.name),
                    )
                    yield replace(found, account=accounts.get(resource.provider, ""))
                except SailplaneError as error:
                    skip(f"{address}: {error}")


async def _found(
    plugin: Plugin, family: CatalogFamily, kind: Kind, instance: _Instance, name: str, location: str
) -> Found:
    type_, values = kind.row.terraform_type, instance.attributes
    if instance.schema_version < plugin.schemas.resource(type_).version:
        values = await plugin.upgrade(type_, values, instance.schema_version)
    given, cloud = family.from_state(kind, values, location)
    # Drop the attributes that the Terraform code marked as sensitive, even if the plugin's schema does not mark them.
    steps = (path[0] for path in instance.sensitive_attributes if isinstance(path, list) and path)
    sensitive = {str(dig(step, "value")) for step in steps}
    values = {key: value for key, value in values.items() if key not in sensitive}
    hidden = {name for name, field in kind.row.fields.items() if field.terraform in sensitive}
    located_by = family.location and family.location.field
    given = {key: value for key, value in given.items() if key not in hidden or key == located_by}
    external = TerraformExternal(plugin, kind.row, cloud)
    state, parameters = await external.describe(Desired({}, given, "", SavedState()), values)
    if state.external_name in ("", "none"):
        raise SailplaneError("it has no ID to be found by")
    return Found.of_row(kind, family, family.name_in_state(kind, values) or name, state, parameters)
