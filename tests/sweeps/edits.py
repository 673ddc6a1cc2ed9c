"""What the sweep changes in a resource that exists, and what the cloud must then report.

One object of each kind is edited. It gets two tags and, where its type is in `FIELDS`, a field that its manifest does
not set. Then one tag changes, and the other tag and the field are removed again.
"""

from dataclasses import dataclass

from sailplane.api.objects import clone, dig
from tests.support.sampling import sample_step
from tests.sweeps import gaps
from tests.sweeps.examples import kind_of

FIELDS = {
    "aws_apigatewayv2_api": {"description": "edited"},
    "aws_apigatewayv2_integration": {"description": "edited"},
    "aws_apigatewayv2_model": {"description": "edited"},
    "aws_apigatewayv2_route": {"operationName": "Edited"},
    "aws_apigatewayv2_stage": {"autoDeploy": True},
    "aws_autoscaling_group": {"healthCheckGracePeriod": 120},
    "aws_autoscaling_policy": {"estimatedInstanceWarmup": 120},
    "aws_cloudfront_distribution": {"comment": "edited"},
    "aws_cloudfront_origin_access_control": {"description": "edited"},
    "aws_cloudwatch_event_bus": {"description": "edited"},
    "aws_cloudwatch_event_connection": {"description": "edited"},
    "aws_cloudwatch_event_rule": {"description": "edited"},
    "aws_cloudwatch_event_target": {"inputPath": "$.detail"},
    "aws_cloudwatch_log_group": {"retentionInDays": 7},
    "aws_cloudwatch_metric_alarm": {"treatMissingData": "ignore"},
    "aws_cognito_user_group": {"precedence": 7},
    "aws_cognito_user_pool": {"autoVerifiedAttributes": ["email"]},
    "aws_db_instance": {"copyTagsToSnapshot": True},
    "aws_db_subnet_group": {"description": "edited"},
    "aws_ec2_transit_gateway": {"vpnEcmpSupport": "disable"},
    "aws_ecs_service": {"deploymentMaximumPercent": 150},
    "aws_efs_file_system": {"throughputMode": "elastic"},
    "aws_elasticache_subnet_group": {"description": "edited"},
    "aws_iam_role": {"maxSessionDuration": 7200},
    "aws_kinesis_stream": {"shardLevelMetrics": ["IncomingBytes"]},
    "aws_lambda_alias": {"description": "edited"},
    "aws_lambda_function": {"memorySize": 256},
    "aws_launch_template": {"instanceInitiatedShutdownBehavior": "terminate"},
    "aws_lb": {"idleTimeout": 120},
    "aws_lb_target_group": {"deregistrationDelay": "30"},
    "aws_network_interface": {"sourceDestCheck": False},
    "aws_rds_cluster": {"copyTagsToSnapshot": True},
    "aws_route53_health_check": {"invertHealthcheck": True},
    "aws_route53_zone": {"comment": "edited"},
    "aws_s3_object": {"cacheControl": "no-cache"},
    "aws_sns_topic": {"displayName": "edited"},
    "aws_sns_topic_subscription": {"rawMessageDelivery": True},
    "aws_sqs_queue": {"visibilityTimeoutSeconds": 45},
    "aws_ssm_maintenance_window": {"enabled": False},
    "aws_ssm_parameter": {"description": "edited"},
    "aws_subnet": {"mapPublicIpOnLaunch": True},
    "aws_vpc": {"enableDnsSupport": False},
    "aws_wafv2_ip_set": {"description": "edited"},
    "aws_wafv2_regex_pattern_set": {"description": "edited"},
    "aws_wafv2_rule_group": {"description": "edited"},
    "aws_wafv2_web_acl": {"description": "edited"},
}
"""By Terraform type, a field that changes in place, and goes back without an approval when it is removed."""

SLOW_FIELDS = {"aws_db_instance", "aws_kinesis_stream", "aws_rds_cluster", "aws_subnet"}
"""The plugin waits ten seconds or more after each edit of these types' fields, so a sample edits only their tags."""

_KEPT, _REMOVED = "sweep-kept", "sweep-removed"


@dataclass(frozen=True)
class Edit:
    manifest: dict
    fields: dict
    """What `status.atProvider` must then show. None stands for any empty value."""
    tags: dict

    def complaint(self, live):
        seen = dig(live, "status", "atProvider") or {}
        # `tags` may only repeat the manifest's. `tagsAll` is what the cloud reported.
        tags = seen.get("tagsAll", seen.get("tags")) or {}
        sides = {name: (seen.get(name), value) for name, value in self.fields.items()}
        sides |= {f"the tag {key}": (tags.get(key), value) for key, value in self.tags.items()}
        return "; ".join(
            f"{name} is {found!r}, not {wanted!r}"
            for name, (found, wanted) in sides.items()
            if (found or None) != (wanted or None)
        )


def subjects(objects):
    """One object of each kind that has something to edit. One with a field to edit goes before one with only tags."""
    chosen = {}
    for obj in sorted(objects, key=lambda each: not _own_fields(each)):
        if _own_fields(obj) or _has_tags(obj):
            chosen.setdefault((kind_of(obj).group, obj["kind"]), obj)
    return list(chosen.values())


def addition(obj):
    fields = _own_fields(obj)
    tags = {_KEPT: "first", _REMOVED: "first"} if _has_tags(obj) else {}
    return Edit(_with(obj, fields, tags), fields, tags)


def removal(obj, before):
    """The edit that undoes `addition`. `before` is the live object as it was before the addition."""
    fields = {name: dig(before, "status", "atProvider", name) for name in _own_fields(obj)}
    tags = {_KEPT: "second"} if _has_tags(obj) else {}
    return Edit(_with(obj, {}, tags), fields, tags and tags | {_REMOVED: None})


def _own_fields(obj):
    type_, is_sample = kind_of(obj).row.terraform_type, sample_step() > 1
    fields = {} if is_sample and type_ in SLOW_FIELDS else FIELDS.get(type_, {})
    return {name: value for name, value in fields.items() if name not in obj["spec"]["forProvider"]}


def _has_tags(obj):
    row = kind_of(obj).row
    tags = row.fields.get("tags")
    return (
        bool(tags and tags.settable and tags.collection == "map") and row.terraform_type not in gaps.UNEDITED
    )


def _with(obj, fields, tags):
    edited = clone(obj)
    parameters = edited["spec"]["forProvider"]
    parameters |= fields | ({"tags": (parameters.get("tags") or {}) | tags} if tags else {})
    return edited
