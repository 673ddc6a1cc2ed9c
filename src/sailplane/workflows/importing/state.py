"""The resources in a state file of Terraform or OpenTofu. It needs the plugins, but no cloud."""

import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from sailplane.builtin.providers.any_plugin.cloud import AnyCloud
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.table import catalog_provider
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_plugin
from sailplane.formats.decoding import decode_text
from sailplane.managed.contract import Desired, SavedState
from sailplane.terraform.catalog.rows import Kind
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.pool import unconfigured
from sailplane.terraform.plugin.values import Values
from sailplane.workflows.importing.manifests import Found

LARGEST = 512 * 2**20
_ARN = re.compile(r"arn:([\w-]+):[\w-]*:([\w-]*):(\d*):")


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


@dataclass(frozen=True, slots=True)
class _FromState(Cloud):
    """What a naming rule needs beyond the attributes is taken from the resource's ARN."""

    ids, errors = AnyCloud.ids, AnyCloud.errors
    arn: re.Match[str] | None

    async def template_value(self, name: str) -> str | None:
        return {"partition": self.arn[1], "account": self.arn[3]}.get(name) if self.arn else None


def _read(path: Path) -> _State:
    try:
        if path.stat().st_size > LARGEST:
            raise SailplaneError(f"{path} is larger than {LARGEST >> 20} MiB")
        state = msgspec.json.decode(decode_text(path.read_bytes(), str(path)), type=_State)
    except OSError as error:
        raise SailplaneError(f"cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise SailplaneError(
            f"{path} is not a state file ({error}). Write one with `tofu state pull`"
        ) from None
    if state.version != 4:
        raise SailplaneError(f"{path} has version {state.version}, and only 4 can be read")
    return state


def _accounts_of(resources: Sequence[_Resource]) -> dict[str, str]:
    """The AWS account of each provider configuration, aliases included: the one that most of its ARNs name."""
    named = defaultdict[str, Counter[str]](Counter)
    for resource in resources:
        for instance in resource.instances:
            if (arn := _ARN.match(str(instance.attributes.get("arn")))) and arn[3]:
                named[resource.provider][arn[3]] += 1
    return {provider: counts.most_common(1)[0][0] for provider, counts in named.items()}


async def from_state(
    path: Path, packages: Sequence[str], namespaced: bool, region: str, skip: Callable[[str], None]
) -> AsyncIterator[Found]:
    resources = [each for each in _read(path).resources if each.mode == "managed"]
    accounts = _accounts_of(resources)
    others = {parse_plugin(each).name: catalog_provider(each) for each in packages}
    async with AsyncExitStack() as stack:
        plugins: dict[str, Plugin] = {}
        for resource in resources:
            name = resource.provider.partition('"]')[0].rpartition("/")[2] or resource.type.partition("_")[0]
            address = ".".join(filter(None, (resource.module, resource.type, resource.name)))
            if name != "aws" and name not in others:
                skip(f"{address}: name its plugin with --provider terraform://namespace/{name}:version")
                continue
            kind = (
                (await others[name].catalog()).kind_for(resource.type, namespaced)
                if name in others
                else catalog.kind_for(resource.type, namespaced)
            )
            if kind is None:
                skip(f"{address}: no kind stands for this type")
                continue
            if name not in plugins:
                program = await (others.get(name) or catalog_provider(name)).program()
                plugins[name] = await stack.enter_async_context(unconfigured(*program))
            for instance in (each for each in resource.instances if not each.deposed):
                parts = (*resource.module.split(".")[1::2], resource.name, instance.index_key)
                try:
                    found = await _found(
                        plugins[name],
                        kind,
                        instance,
                        "-".join(str(each) for each in parts if each is not None),
                        region,
                    )
                    yield replace(found, account=accounts.get(resource.provider, "") if name == "aws" else "")
                except SailplaneError as error:
                    skip(f"{address}: {error}")


async def _found(plugin: Plugin, kind: Kind, instance: _Instance, hint: str, region: str) -> Found:
    type_, values = kind.row.terraform_type, instance.attributes
    if instance.schema_version < plugin.schemas.resource(type_).version:
        values = await plugin.upgrade(type_, values, instance.schema_version)
    # An attribute that a configuration has marked as sensitive is as secret as one that the plugin marks.
    marked = {
        path[0].get("value")
        for path in instance.sensitive_attributes
        if isinstance(path, list) and path and isinstance(path[0], dict)
    }
    arn = _ARN.match(str(values.get("arn")))
    values = {name: value for name, value in values.items() if name not in marked}
    given = {}
    if (
        kind.group.endswith("upbound.io")
        and "region" in kind.row.fields
        and kind.row.fields["region"].terraform
    ):
        given["region"] = values.get("region") or (arn and arn[2]) or region
        if not given["region"]:
            raise SailplaneError("the state does not say where it is. Pass --region")
    elif "region" in getattr(kind.version(kind.storage), "required", ()):
        given["region"] = region or "us-east-1"
    facts, parameters = await TerraformExternal(plugin, kind.row, _FromState(arn)).describe(
        Desired({}, given, "", SavedState()), values
    )
    if facts.external_name in ("", "none"):
        raise SailplaneError("it has no ID to be found by")
    return Found(kind, hint, facts, parameters)
