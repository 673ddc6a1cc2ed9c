"""What the bridge needs to know of AWS beyond the plugin's schema."""

from collections.abc import Mapping

from sailplane.api.objects import is_deleting, name_of
from sailplane.builtin.providers.aws.access import Access
from sailplane.builtin.providers.aws.account import Accounts
from sailplane.managed.contract import Desired
from sailplane.terraform.catalog import Kind
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.kinds import former_values, refuse_unsupported
from sailplane.terraform.values import Values

# By Terraform type: the keys of the connection secret, and the attribute behind each.
_CONNECTION_KEYS = {
    "aws_db_instance": {
        "endpoint": "endpoint",
        "address": "address",
        "host": "address",
        "port": "port",
        "username": "username",
        "password": "password",
    },
    "aws_iam_access_key": {"username": "id", "password": "secret"},
    "aws_rds_cluster": {key: key for key in ("endpoint", "reader_endpoint", "port", "master_username")},
    "aws_rds_global_cluster": {"endpoint": "endpoint"},
    "aws_s3_bucket": {key: key for key in ("id", "arn", "region")},
}
# On a global kind, it only chooses the partition.
_WITHOUT_ATTRIBUTE = frozenset({"region"})


class AwsCloud(Cloud):
    def __init__(self, kind: Kind, access: Access, accounts: Accounts) -> None:
        self._kind = kind
        self._access = access
        self._accounts = accounts

    async def template_value(self, name: str) -> str | None:
        if name == "account":
            return await self._accounts.of(self._access)
        return {"partition": self._access.partition, "root_path": "/"}.get(name)

    def qualify(self, import_id: str, config: Values) -> str:
        region = config.get("region")
        return f"{import_id}@{region}" if region else import_id

    async def amend(self, desired: Desired, config: Values) -> Values:
        obj, kind = desired.obj, self._kind
        if not is_deleting(obj):
            refuse_unsupported(obj, kind, _WITHOUT_ATTRIBUTE)
        config = former_values(obj, kind) | config
        tags = kind.row.fields.get("tags")
        if tags and tags.terraform and tags.settable and tags.collection == "map":
            config["tags"] = (config.get("tags") or {}) | {
                "crossplane-kind": f"{kind.kind}.{kind.group}".lower(),
                "crossplane-name": name_of(obj),
                "crossplane-providerconfig": self._access.name,
            }
        return config

    def connection_details(self, state: Values) -> Mapping[str, bytes]:
        keys = _CONNECTION_KEYS.get(self._kind.row.terraform_type, {})
        return {key: str(state[name]).encode() for key, name in keys.items() if state.get(name)}
