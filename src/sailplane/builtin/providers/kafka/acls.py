"""Access control lists. An entry has no ID, so its external name is all of its fields, as JSON."""

import re
from typing import Any, Literal

import msgspec
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from sailplane.builtin.providers.kafka.broker import BrokerResource
from sailplane.sdk import Immutable, Model, Refused

_Operation = Literal[
    "All", "Read", "Write", "Create", "Delete", "Alter", "Describe",
    "ClusterAction", "DescribeConfigs", "AlterConfigs", "IdempotentWrite"
]  # fmt: skip


class Entry(Model):
    """One ACL entry. Wildcards such as Any are not allowed: they would match, and delete, other people's entries."""

    resource_name: Immutable[str]
    resource_type: Immutable[Literal["Topic", "Group", "Cluster", "TransactionalID"]]
    resource_principal: Immutable[str]
    resource_host: Immutable[str]
    resource_operation: Immutable[_Operation]
    resource_permission_type: Immutable[Literal["Allow", "Deny"]]
    resource_pattern_type_filter: Immutable[Literal["Literal", "Prefixed"]]


class EntryState(Entry):
    id: str = ""
    """The external name."""


class AccessControlList(BrokerResource):
    subgroup = "acl"
    named_by_user = False
    holds_data = False
    spec: Entry

    def observe(self) -> EntryState | None:
        if not self._exists(entry := self._named()):
            return None
        return EntryState(**msgspec.structs.asdict(entry), id=self.name)

    def find(self) -> str | None:
        return _name_of(self.spec) if self._exists(self.spec) else None

    def create(self) -> str:
        self.answer(self.admin.create_acls([AclBinding(*_arguments(self.spec))]))
        return _name_of(self.spec)

    def delete(self) -> None:
        self.answer(self.admin.delete_acls([AclBindingFilter(*_arguments(self._named()))]))

    def _exists(self, entry: Entry) -> bool:
        return bool(self.answer(self.admin.describe_acls(AclBindingFilter(*_arguments(entry)))))

    def _named(self) -> Entry:
        try:
            fields = msgspec.json.decode(self.name, type=dict[str, str])
            return msgspec.convert({key[:1].lower() + key[1:]: value for key, value in fields.items()}, Entry)
        except msgspec.DecodeError:
            raise Refused(f"the external name must be JSON such as {_name_of(self.spec)}") from None


def _name_of(entry: Entry) -> str:
    fields = msgspec.to_builtins(entry)
    return msgspec.json.encode({key[0].upper() + key[1:]: value for key, value in fields.items()}).decode()


def _arguments(entry: Entry) -> tuple[Any, ...]:
    # confluent-kafka calls the resource type Cluster `BROKER`.
    types = {"Cluster": "BROKER", "TransactionalID": "TRANSACTIONAL_ID"}
    return (
        ResourceType[types.get(entry.resource_type, entry.resource_type.upper())],
        entry.resource_name,
        ResourcePatternType[entry.resource_pattern_type_filter.upper()],
        entry.resource_principal,
        entry.resource_host,
        AclOperation[re.sub("(?<=.)(?=[A-Z])", "_", entry.resource_operation).upper()],
        AclPermissionType[entry.resource_permission_type.upper()],
    )
