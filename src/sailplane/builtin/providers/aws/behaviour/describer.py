"""Calls AWS's Describe operations, for the fields that the plugin reads but does not keep in its state."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.providers.aws.auth.access import Access
from sailplane.builtin.providers.aws.behaviour.table import loader
from sailplane.builtin.providers.aws.conventions import ERRORS
from sailplane.builtin.providers.aws.sdk.client import Sdk
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.terraform.plugin.throttling import RateLimiter
from sailplane.terraform.plugin.values import Values


class Call(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`rows/calls.toml` explains the keys."""

    service: str
    operation: str
    arguments: dict[str, Any]
    result: str = ""


rows = loader(Call, "calls")


def addressed_by(terraform_type: str) -> list[str]:
    """The attributes that identify the resource in its Describe call."""
    call = rows().get(terraform_type)
    return re.findall(r"\{(\w+)\}", str(call.arguments)) if call else []


class Describer:
    def __init__(self, access: Access, sdk: Sdk, budget: RateLimiter | None = None) -> None:
        self._access = access
        self._sdk = sdk
        self._budget = budget

    async def describe(self, terraform_type: str, state: Values, paths: Collection[str]) -> Obj:
        """The top-level fields of the response that hold `paths`. Empty if the call is denied or finds nothing."""
        call, endpoints = rows()[terraform_type], self._access.endpoints
        # If the ProviderConfig has custom endpoints but none for this service, do not fall back on the real AWS.
        if endpoints and {"", call.service}.isdisjoint(endpoints):
            return {}
        try:
            arguments = _filled(call.arguments, {name: value for name, value in state.items() if value})
        except KeyError:  # Without its identifier, the call would describe every resource of the account.
            return {}
        if self._budget:
            await self._budget.spend()
        try:
            described: Obj = await self._sdk.ask(
                self._access,
                "description",
                state.get("region") or "",
                service=call.service,
                operation=call.operation,
                arguments=arguments,
                result=call.result,
                members=sorted({str(fieldpath.parse(path)[0]) for path in paths}),
            )
        except SailplaneError as error:
            if self._budget and ERRORS.is_throttled(str(error)):
                self._budget.report(throttled=True)
            raise
        return described


def _filled(template: Any, values: Values) -> Any:
    if isinstance(template, dict):
        return {key: _filled(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [_filled(item, values) for item in template]
    return template.format_map(values)
