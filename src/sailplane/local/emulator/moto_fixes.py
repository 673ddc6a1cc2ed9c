"""Where moto differs from AWS in a way that breaks real manifests, or lets wrong ones pass.

To add a mend or a missing API, write a function and list it under its service. It runs once, just before
that service's first call, so a service that is not used is never imported.
"""

import base64
import os
import re
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

from sailplane.local.emulator import breadth
from sailplane.local.emulator.dynamodb import add_replicas
from sailplane.local.emulator.ec2 import be_strict_about_networks
from sailplane.local.emulator.eks import complete_eks
from sailplane.local.emulator.elasticache import let_caches_only_upgrade
from sailplane.local.emulator.parameter_groups import report_apply_methods
from sailplane.local.emulator.patching import wrap
from sailplane.local.emulator.rds import be_strict_about_databases
from sailplane.local.emulator.shortcuts import find_tags_by_id
from sailplane.local.emulator.wafv2 import replace_on_update

_AMI_ID = re.compile(r"ami-([0-9a-f]{8}|[0-9a-f]{17})")
_AMAZON = "137112412989"


def _accept_any_ami() -> None:
    """An AMI exists from the moment that somebody asks for it by a well-formed ID."""
    from moto.ec2.models.amis import Ami, AmiBackend

    describe = AmiBackend.describe_images

    def describe_images(self: Any, ami_ids: Any = None, filters: Any = None, *args: Any, **rest: Any) -> Any:
        filtered = (filters or {}).get("image-id") or []
        for ami_id in [*(ami_ids or []), *([filtered] if isinstance(filtered, str) else filtered)]:
            if _AMI_ID.fullmatch(ami_id) and ami_id not in self.amis and ami_id not in self.deleted_amis:
                self.amis[ami_id] = Ami(
                    self,
                    ami_id,
                    name=f"emulated-{ami_id}",
                    owner_id=_AMAZON,
                    owner_alias="amazon",
                    public=True,
                    virtualization_type="hvm",
                    architecture="x86_64",
                    root_device_type="ebs",
                    region_name=f"{self.region_name}a",
                )
        return describe(self, ami_ids, filters, *args, **rest)

    AmiBackend.describe_images = describe_images  # type: ignore[method-assign]


def _give_databases_distinct_ids() -> None:
    """moto gives all instances one DbiResourceId, which is what Terraform finds them by."""
    from moto.rds.models import DBInstance, RDSBackend

    def new_id() -> str:
        return f"db-{base64.b32encode(os.urandom(20)).decode()[:26]}"

    initialize = DBInstance.__init__
    create = RDSBackend.create_db_instance_read_replica

    def initialize_with_id(self: Any, *args: Any, **rest: Any) -> None:
        initialize(self, *args, **rest)
        self.dbi_resource_id = new_id()

    def create_replica(self: Any, *args: Any, **rest: Any) -> Any:
        replica = create(self, *args, **rest)  # A copy of its source, ID included.
        replica.dbi_resource_id = new_id()
        return replica

    DBInstance.__init__ = initialize_with_id  # type: ignore[method-assign]
    RDSBackend.create_db_instance_read_replica = create_replica  # type: ignore[method-assign]


def _accept_the_first_policy_version() -> None:
    """A trust policy may have the version of 2008, which is also what a missing one stands for."""
    from moto.iam.policy_validation import IAMTrustPolicyDocumentValidator

    IAMTrustPolicyDocumentValidator._validate_version = lambda _: None  # type: ignore[method-assign,assignment]


def _keep_the_tags_of_a_new_bucket() -> None:
    """moto drops the tags that come with CreateBucket."""
    from moto.s3.responses import S3Response

    def put(original: Callable[..., Any], call: Any, request: Any, bucket: str, query: dict[str, Any]) -> Any:
        answer = original(call, request, bucket, query)
        if call.data.get("Action") == "CreateBucket" and call.body:
            listed = ElementTree.fromstring(call.body).findall("{*}Tags/{*}Tag")
            if tags := {tag.findtext("{*}Key"): tag.findtext("{*}Value") for tag in listed}:
                call.backend.put_bucket_tagging(bucket, tags)
        return answer

    wrap(S3Response, "_bucket_response_put", put)


_MENDS: dict[str, list[Callable[[], None]]] = {
    "dynamodb": [add_replicas],
    "ec2": [_accept_any_ami, find_tags_by_id, be_strict_about_networks],
    "eks": [complete_eks],
    "elasticache": [let_caches_only_upgrade],
    "iam": [_accept_the_first_policy_version],
    "rds": [_give_databases_distinct_ids, be_strict_about_databases, report_apply_methods],
    "s3": [_keep_the_tags_of_a_new_bucket],
    "wafv2": [replace_on_update],
}


def mend(service: str) -> None:
    for apply in (*_MENDS.pop(service, []), *breadth.MENDS.pop(service, [])):
        apply()
