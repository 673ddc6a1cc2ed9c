"""The keys that upstream adds to connection secrets, beside those of the sensitive attributes."""

from collections.abc import Mapping

from sailplane.formats import fieldpath
from sailplane.terraform.plugin.values import Values


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _endpoints(name: str) -> dict[str, str]:
    return {f"{name}_{{}}_{part}": f"{name}[*].{part}" for part in ("address", "port")}


# By Terraform type: each key, and the path of its value. Each `{}` in a key takes the index that a `*` matched.
_KEYS = {
    "aws_acmpca_certificate": _same("certificate", "certificate_chain"),
    "aws_acmpca_certificate_authority": _same(
        "certificate", "certificate_chain", "certificate_signing_request"
    ),
    "aws_db_instance": _same("endpoint", "address", "port", "username", "password") | {"host": "address"},
    "aws_docdb_cluster": _same("endpoint", "arn") | {"password": "master_password"},
    "aws_efs_file_system": _same("id"),
    "aws_elasticache_cluster": _same("cluster_address", "port"),
    "aws_elasticache_replication_group": _same(
        "configuration_endpoint_address", "primary_endpoint_address", "reader_endpoint_address", "port"
    ),
    "aws_elasticache_serverless_cache": _endpoints("endpoint") | _endpoints("reader_endpoint"),
    "aws_iam_access_key": {"username": "id", "password": "secret"},
    "aws_memorydb_cluster": _endpoints("cluster_endpoint")
    | {
        f"shard_node_{{}}_{{}}_endpoint_{part}": f"shards[*].nodes[*].endpoint[0].{part}"
        for part in ("address", "port")
    },
    "aws_mq_broker": {
        "instance_{}_console_url": "instances[*].console_url",
        "instance_{}_ip_address": "instances[*].ip_address",
        "instance_{}_endpoint_{}": "instances[*].endpoints[*]",
    },
    "aws_opensearch_domain": _same("endpoint"),
    "aws_rds_cluster": _same("endpoint", "reader_endpoint", "port", "master_username"),
    "aws_rds_global_cluster": _same("endpoint"),
    "aws_s3_bucket": _same("id", "arn", "region"),
    "aws_sns_topic": _same("arn"),
    "aws_sqs_queue": _same("url"),
}
_COUNTED_FROM_ONE = "shard_node_"


def connection_details(terraform_type: str, state: Values) -> Mapping[str, bytes]:
    details = {}
    for key, pattern in _KEYS.get(terraform_type, {}).items():
        first = int(key.startswith(_COUNTED_FROM_ONE))
        for path in fieldpath.expand(state, pattern):
            if value := fieldpath.get(state, path):
                details[key.format(*(step + first for step in path if isinstance(step, int)))] = str(
                    value
                ).encode()
    return details
