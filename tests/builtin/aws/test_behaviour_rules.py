"""What AWS's behaviour rows make of a configuration, a state and AWS's description. No process is needed."""

from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from botocore.exceptions import ClientError

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.builtin.providers.aws.sdk.worker import description
from sailplane.errors import SailplaneError
from tests.terraform.scripted import asking

KEY = "1234abcd-12ab-34cd-56ef-1234567890ab"
KEY_ARN = f"arn:aws:kms:eu-west-1:123456789012:key/{KEY}"
TASK = "arn:aws:ecs:eu-west-1:123456789012:task-definition/web:36"


class Answering:
    """Stands in for the SDK and for botocore's clients. `answers` are by operation."""

    def __init__(self, **answers):
        self.answers, self.calls = answers, []

    async def ask(self, _access, _question, region, **arguments):
        self.region = region
        return description(self, **arguments)

    def client(self, _service):
        return self

    def __getattr__(self, operation):
        def call(**arguments):
            self.calls.append(arguments)
            if isinstance(answer := self.answers[operation], Exception):
                raise answer
            return answer

        return call


def cloud(kind, sdk=None, endpoints=None, budget=None):
    kind, _, service = kind.partition(".")
    access = SimpleNamespace(
        endpoints=endpoints or {}, default_tags={}, config=SimpleNamespace(name="default")
    )
    return AwsCloud(catalog.find(f"{service}.aws.upbound.io", kind), access, sdk, "1", budget)


def compared(kind, name, wanted, found, **state):
    return cloud(kind).normalize({name: wanted}, {name: found} | state)[name]


@pytest.mark.parametrize(
    ("kind", "name", "wanted", "found"),
    [
        ("Instance.rds", "engine_version", "16.3", "16.4"),
        ("Instance.rds", "engine_version", "16.9", "16.10"),
        ("Instance.rds", "engine_version", "16", "16.4"),
        ("Instance.rds", "engine_version", "11.22", "11.22-rds.20240418"),
        ("Instance.rds", "engine_version", "15.00.4236.7.v1", "15.00.4316.3.v1"),
        ("Cluster.rds", "engine_version", "8.0.mysql_aurora.3.09.0", "8.0.mysql_aurora.3.10.0"),
        ("Cluster.rds", "engine_version", "8.0", "8.0.mysql_aurora.3.10.0"),
        ("Cluster.docdb", "engine_version", "5.0.0", "5.0.1"),
        ("Cluster.neptune", "engine_version", "1.3.2.0", "1.3.2.1"),
        ("ReplicationGroup.elasticache", "engine_version", "6.0", "6.2"),
        ("ReplicationGroup.elasticache", "engine_version", "6.x", "6.2"),
        ("Broker.mq", "engine_version", "5.17.6", "5.18"),
        ("Cluster.kafka", "kafka_version", "3.5.1", "3.7.x"),
        ("Domain.opensearch", "engine_version", "OpenSearch_2.9", "OpenSearch_2.11"),
        ("Cluster.eks", "version", "1.29", "1.30"),
        ("Instance.rds", "allocated_storage", 20, 25),
        ("Instance.ec2", "root_block_device", [{"volume_size": 8}], [{"volume_size": 30}]),
        ("Instance.rds", "parameter_group_name", "Orders", "orders"),
        ("Record.route53", "name", "WWW.example.com.", "www.example.com"),
        ("Service.ecs", "task_definition", TASK, "web:36"),
        ("Service.ecs", "task_definition", "web:36", TASK),
        ("Permission.lambda", "function_name", "f", "arn:aws:lambda:eu-west-1:1:function:f"),
        ("EBSVolume.ec2", "kms_key_id", KEY, KEY_ARN),
        ("AccessPolicy.opensearchserverless", "policy", '[{"b": 1, "a": 2}]', '[{"a":2,"b":1}]'),
    ],
)
def test_what_aws_has_is_satisfied(kind, name, wanted, found):
    assert compared(kind, name, wanted, found) == found


@pytest.mark.parametrize(
    ("kind", "name", "wanted", "found"),
    [
        ("Instance.rds", "engine_version", "16.10", "16.9"),
        ("Instance.rds", "engine_version", "17", "16.4"),
        ("Instance.rds", "engine_version", "latest", "16.4"),
        ("Instance.rds", "engine_version", "", "16.4"),
        ("Cluster.kafka", "kafka_version", "3.7.x", "3.7.x.kraft"),
        ("Domain.opensearch", "engine_version", "OpenSearch_1.3", "Elasticsearch_7.10"),
        ("Addon.eks", "addon_version", "v1.18.0-eksbuild.1", "v1.19.0-eksbuild.1"),
        ("Instance.rds", "allocated_storage", 30, 25),
        ("Instance.rds", "username", "Admin", "admin"),
        ("Service.ecs", "task_definition", TASK, "web:35"),
        ("Service.ecs", "task_definition", TASK, TASK.replace("1234", "4321")),
        ("Permission.lambda", "function_name", "live", "arn:aws:lambda:eu-west-1:1:function:f:live"),
        ("EBSVolume.ec2", "kms_key_id", KEY.replace("1234", "4321"), KEY_ARN),
        ("Parameter.ssm", "value", KEY, KEY_ARN),
        ("Object.s3", "content", '{"a": 1}', '{"a":1}'),
        ("Addon.eks", "configuration_values", '{"a": true}', '{"a": 1}'),
    ],
)
def test_a_real_edit_is_kept(kind, name, wanted, found):
    assert compared(kind, name, wanted, found) == wanted


def test_a_version_is_judged_by_the_one_that_runs():
    def version(wanted, found, running):
        return compared("Instance.rds", "engine_version", wanted, found, engine_version_actual=running)

    assert version("16.3", "16", "16.4") == "16"
    assert version("16.5", "16", "16.4") == "16.5"
    # The plugin reports a pending upgrade as done. Only asking for the running version cancels the upgrade.
    assert version("16.4", "17.1", "16.4") == "16.4"
    assert version("16.3", "17.1", "16.4") == "17.1"
    assert version("17", "17.1", "16.4") == "17.1"


def test_the_versions_of_two_engines_are_not_compared():
    config, state = ({"engine": e, "engine_version": v} for e, v in (("redis", "7.1"), ("valkey", "7.2")))
    assert cloud("ReplicationGroup.elasticache").normalize(config, state)["engine_version"] == "7.1"


def test_the_apply_method_counts_only_with_a_new_value():
    def parameters(method, *values):
        return [{"name": f"p{at}", "value": each, "apply_method": method} for at, each in enumerate(values)]

    wanted, found = parameters("immediate", "1", "new"), parameters("pending-reboot", "1", "old")
    assert compared("ParameterGroup.rds", "parameter", wanted, found) == [found[0], wanted[1]]


def test_an_action_with_another_target_group_is_not_completed_from_the_old_one():
    found = [{"target_group_arn": "a", "forward": [{"target_group": [{"arn": "a", "weight": 1}]}]}]
    for action in ({"target_group_arn": "b"}, {"forward": [{"target_group": [{"arn": "a"}, {"arn": "b"}]}]}):
        assert compared("LBListener.elbv2", "default_action", [action, action], found) == [action, action]
    assert compared("LBListener.elbv2", "default_action", [{"target_group_arn": "a"}], found) == found


async def test_the_key_that_upstream_gives_the_actions_of_a_listener_is_accepted():
    desired, parameters = asking(""), {"defaultAction": [{"type": "forward", "index": "default"}]}
    desired.obj.update(apiVersion="elbv2.aws.upbound.io/v1beta2", spec={"forProvider": parameters})
    assert "tags" in await cloud("LBListener.elbv2").complete_config(desired, {})


async def test_a_longer_timeout_goes_into_a_create_and_is_no_difference_later():
    connector = cloud("Connector.kafkaconnect")
    desired = asking("")
    desired.obj.update(apiVersion="kafkaconnect.aws.upbound.io/v1beta2", kind="Connector", spec={})
    config = await connector.complete_config(desired, {})
    assert config["timeouts"] == {"create": "30m"}
    assert connector.normalize(config, {})["timeouts"] is None


@pytest.mark.parametrize(
    ("kind", "state", "why"),
    [
        ("Instance.rds", {"status": "creating"}, "AWS reports the state creating."),
        ("Instance.rds", {"status": "hibernating"}, "AWS reports the state hibernating."),
        ("Instance.rds", {"status": "backing-up"}, ""),
        ("Instance.rds", {"status": ""}, ""),
        ("VPCEndpoint.ec2", {"state": "Available"}, ""),
        ("VPCPeeringConnection.ec2", {"accept_status": "pending-acceptance"}, ""),
        ("Certificate.acm", {"status": "PENDING_VALIDATION"}, ""),
        ("Certificate.acm", {"status": "EXPIRED"}, "AWS reports the state EXPIRED."),
        (
            "ComputeEnvironment.batch",
            {"status": "INVALID", "status_reason": "No role"},
            "AWS reports the state INVALID: No role",
        ),
        ("VPC.ec2", {"state": "anything"}, ""),
    ],
)
async def test_a_state_that_is_not_known_to_be_usable_is_shown_as_it_is(kind, state, why):
    assert await cloud(kind).unready(state) == why


async def test_a_state_that_the_plugin_drops_is_asked_for():
    failed = {"State": "failed", "FailureMessage": "The subnet is full"}
    sdk = Answering(describe_nat_gateways={"NatGateways": [failed]})
    why = await cloud("NATGateway.ec2", sdk).unready({"id": "nat-1", "region": "eu-west-1"})
    assert why == "AWS reports the state failed: The subnet is full"
    assert (sdk.region, sdk.calls) == ("eu-west-1", [{"NatGatewayIds": ["nat-1"]}])


async def test_aws_is_not_asked_without_an_identifier_or_beside_the_endpoints_that_are_named():
    sdk = Answering()
    assert await cloud("NATGateway.ec2", sdk).unready({"id": ""}) == ""
    assert await cloud("Cluster.docdb", sdk, {"docdb": "http://127.0.0.1:1"}).pending({"id": "a"}) == {}
    assert sdk.calls == []


async def test_pending_values_get_the_names_of_attributes():
    instance = {
        "PendingModifiedValues": {
            "DBInstanceClass": "db.m5.large",
            "MultiAZ": False,
            "MasterUserPassword": "*",
        },
        "OptionGroupMemberships": [
            {"OptionGroupName": "old", "Status": "pending-maintenance-removal"},
            {"OptionGroupName": "new", "Status": "pending-maintenance-apply"},
        ],
    }
    sdk = Answering(describe_db_instances={"DBInstances": [instance]})
    assert await cloud("Instance.rds", sdk).pending({"identifier": "a", "multi_az": True}) == {
        "instance_class": "db.m5.large",
        "multi_az": False,
        "option_group_name": "new",
    }


async def test_a_replication_group_has_what_waits_in_its_members():
    group, member = {"AutomaticFailoverStatus": "enabled"}, {"CacheNodeType": "big", "NumCacheNodes": 1}
    sdk = Answering(
        describe_replication_groups={"ReplicationGroups": [{"PendingModifiedValues": group}]},
        describe_cache_clusters={"CacheClusters": [{"PendingModifiedValues": member}]},
    )
    state = {"id": "g", "member_clusters": ["g-1"], "node_type": "small", "automatic_failover_enabled": False}
    waiting = await cloud("ReplicationGroup.elasticache", sdk).pending(state)
    assert waiting == {"node_type": "big", "automatic_failover_enabled": True}
    assert sdk.calls == [{"CacheClusterId": "g-1"}, {"ReplicationGroupId": "g"}]


@pytest.mark.parametrize(
    ("reported", "written"), [("7.1.0", "7.1"), ("5.0.6", "5.0.6"), ("1.6.22", "1.6.22")]
)
async def test_a_cache_version_that_waits_is_written_as_the_plugin_writes_it(reported, written):
    cluster = {"PendingModifiedValues": {"EngineVersion": reported}}
    sdk = Answering(describe_cache_clusters={"CacheClusters": [cluster]})
    assert await cloud("Cluster.elasticache", sdk).pending({"id": "c"}) == {"engine_version": written}


async def test_a_block_that_waits_keeps_its_other_values():
    broker = {"Configurations": {"Pending": {"Revision": 2}}, "Logs": {"Pending": {"Audit": True}}}
    state = {"id": "b", "configuration": [{"id": "c", "revision": 1}], "logs": [{"audit": "false"}]}
    assert await cloud("Broker.mq", Answering(describe_broker=broker)).pending(state) == {
        "configuration": [{"id": "c", "revision": 2}],
        "logs": [{"audit": "true"}],
    }


async def test_a_refusal_means_that_nothing_waits_but_another_error_does_not():
    def failing(code):
        error = ClientError({"Error": {"Code": code}}, "DescribeDBInstances")
        return cloud("Instance.rds", Answering(describe_db_instances=error))

    assert await failing("AccessDenied").pending({"identifier": "a"}) == {}
    with pytest.raises(ClientError):
        await failing("Throttling").pending({"identifier": "a"})


@pytest.mark.parametrize(
    ("kind", "operation", "answer"),
    [
        ("Stack.cloudformation", "describe_stacks", {"Stacks": [{"StackStatus": "ROLLBACK_COMPLETE"}]}),
        ("Function.lambda", "get_function", {"Configuration": {"State": "Failed"}}),
        ("WindowsFileSystem.fsx", "describe_file_systems", {"FileSystems": [{"Lifecycle": "FAILED"}]}),
        ("Endpoint.sagemaker", "describe_endpoint", {"EndpointStatus": "Failed"}),
    ],
)
async def test_what_a_failed_create_has_left_is_not_ready(kind, operation, answer):
    why = await cloud(kind, Answering(**{operation: answer})).unready({"id": "a", "function_name": "a"})
    assert why.startswith("AWS reports the state")


async def test_a_description_is_charged_to_the_budget_and_its_throttling_tightens_that():
    budget = Mock(spend=AsyncMock())
    sdk = Answering(describe_nat_gateways=SailplaneError("DescribeNatGateways: RequestLimitExceeded"))
    with pytest.raises(SailplaneError):
        await cloud("NATGateway.ec2", sdk, budget=budget).unready({"id": "nat-1"})
    budget.spend.assert_awaited_once()
    budget.report.assert_called_once_with(throttled=True)


@pytest.mark.parametrize("found", ["web:36", TASK])
@pytest.mark.parametrize(
    ("wanted", "is_satisfied"),
    [("web", True), (TASK.removesuffix(":36"), True), ("web:35", False), ("we", False)],
)
def test_a_task_definition_without_a_revision_is_met_by_any(wanted, found, is_satisfied):
    normalized = cloud("Service.ecs").normalize({"task_definition": wanted}, {"task_definition": found})
    assert normalized["task_definition"] == (found if is_satisfied else wanted)


@pytest.mark.parametrize(("name", "is_kept"), [("eks-cluster-sg-shop-1", True), ("web", False)])
def test_the_security_group_of_a_cluster_keeps_the_tags_that_eks_gives_it(name, is_kept):
    own = {"Name": name, "kubernetes.io/cluster/shop": "owned"}
    normalized = cloud("SecurityGroup.ec2").normalize(
        {"tags": {"a": "b"}}, {"name": name, "tags": own | {"z": "z"}}
    )
    assert normalized["tags"] == {"a": "b"} | (own if is_kept else {})
