import asyncio
import base64
import json

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from sailplane.api.objects import GVK
from sailplane.builtin.providers.kafka.provider import KafkaProvider
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.provider import ProviderSettings
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.gitlab import TOKEN, Gitlab
from tests.support.kafka import PASSWORD, open_kafka
from tests.support.packages import contrib
from tests.support.providers import configured, keeps_contract, managed, provide
from tests.support.reader import Snapshot
from tests.support.serving import serving
from tests.support.waiting import eventually

pytestmark = pytest.mark.service
PACKAGE, TOPICS = contrib("provider-kafka"), "topic.kafka.crossplane.io/v1alpha1"
ACL = {
    "resourceName": "orders",
    "resourceType": "Topic",
    "resourcePrincipal": "User:shop",
    "resourceHost": "*",
    "resourceOperation": "DescribeConfigs",
    "resourcePermissionType": "Allow",
    "resourcePatternTypeFilter": "Literal",
}


def config(name, broker, password=PASSWORD):
    access = {"brokers": [broker], "sasl": {"mechanism": "plain", "username": "admin", "password": password}}
    return configured("kafka.crossplane.io/v1alpha1", name, json.dumps(access))


def topic(name, partitions=2, **settings):
    obj = managed(TOPICS, "Topic", name, config=name, partitions=partitions, replicationFactor=1)
    obj["spec"]["forProvider"]["config"] = {"retention.ms": "1000", **settings}
    return obj


async def test_topics_and_acls(plane, kube, tmp_path, unique):
    with open_kafka(tmp_path) as kafka:
        await asyncio.gather(_contracts(kafka), _a_topic(plane, kube, kafka, unique))


async def _contracts(kafka):
    good = config("t", kafka.sasl)
    await keeps_contract(
        PACKAGE, topic("t"), edit={"partitions": 3, "config": {"retention.ms": "2000"}}, objects=good
    )
    for more in ({}, {"resourceType": "Cluster", "resourceName": "kafka-cluster"}):
        acl = managed("acl.kafka.crossplane.io/v1alpha1", "AccessControlList", "a", config="t", **ACL | more)
        await keeps_contract(PACKAGE, acl, objects=good)
    for broker, password, cause in (
        (kafka.sasl, "not-this", "Invalid username"),
        ("127.0.0.1:1", PASSWORD, "refused"),
    ):
        with pytest.raises(AssertionError, match=f"cannot reach the brokers: .*{cause}"):
            await keeps_contract(PACKAGE, topic("t"), objects=config("t", broker, password))


async def _a_topic(plane, kube, kafka, name):
    admin = AdminClient({"bootstrap.servers": kafka.plain})

    def setting(key):
        (answer,) = admin.describe_configs([ConfigResource("topic", name)]).values()
        return answer.result()[key].value

    await provide(kube, "provider-kafka", PACKAGE)
    *_, obj = await k.apply(kube, *config(name, kafka.sasl), topic(name, **{"cleanup.policy": "compact"}))
    await k.ready(kube, obj)
    await _listed_beside_others(plane, kube, name)
    drift = [
        ConfigEntry(key, "77777", incremental_operation=AlterConfigOpType.SET)
        for key in ("retention.ms", "segment.ms")
    ]
    (answer,) = admin.incremental_alter_configs(
        [ConfigResource("topic", name, incremental_configs=drift)]
    ).values()
    answer.result()
    await eventually(lambda: (setting("retention.ms"), setting("segment.ms")) == ("1000", "77777"))

    await k.apply(kube, topic(name, 3))
    await k.holds(kube, obj, lambda live: live["status"]["atProvider"]["partitions"] == 3)
    await eventually(lambda: setting("cleanup.policy") == "delete")
    ignoring = topic(name, 3, **{"retention.ms": "1", "segment.ms": "88888"})
    ignoring["metadata"]["annotations"] = {"sailplane.dev/ignore-fields": "config[retention.ms]"}
    await k.apply(kube, ignoring)
    await eventually(lambda: setting("segment.ms") == "88888")
    assert setting("retention.ms") == "1000"
    await k.apply(kube, topic(name, 1))
    await k.condition(kube, obj, "Synced", "False", "they never shrink")
    await k.delete(kube, obj)
    await k.gone(kube, obj)
    assert name not in admin.list_topics().topics


async def _listed_beside_others(plane, kube, name):
    await asyncio.to_thread(with_aws, plane, "sqs")
    await provide(kube, "provider-gitlab", contrib("provider-gitlab"))
    others = [
        resource("Queue.sqs", name),
        managed("projects.gitlab.crossplane.io/v1alpha1", "Project", name, config=name),
    ]
    with serving(Gitlab()) as url:
        await k.apply(kube, *configured("gitlab.crossplane.io/v1beta1", name, TOKEN, baseURL=url), *others)
        await k.ready(kube, others[1])
        await asyncio.to_thread(plane.kubectl, "api-resources", check=False)  # It renews kubectl's cache.
        listed = (await asyncio.to_thread(plane.kubectl, "get", "managed", "-o", "name", check=False)).stdout
        await k.delete(kube, *others)
        await k.gone(kube, others[1])
    for kind in (
        "topic.topic.kafka.crossplane.io",
        "project.projects.gitlab.crossplane.io",
        "queue.sqs.aws.upbound.io",
    ):
        assert f"{kind}/{name}" in listed


async def test_whose_a_topic_and_an_acl_are(tmp_path):
    provider = KafkaProvider(ProviderSettings())
    acl = managed("acl.kafka.crossplane.io/v1alpha1", "AccessControlList", "a", config="a", **ACL)

    async def ask(method, obj, name=""):
        kind = next(each for each in provider.kinds if each.gvk == GVK.of(obj))
        async with kind.connector.connect(obj, reader) as external:
            return await getattr(external, method)(
                Desired(obj, obj["spec"]["forProvider"], name, SavedState())
            )

    with open_kafka(tmp_path) as kafka:
        objects = [*config("a", kafka.sasl), *config("b", kafka.sasl)]
        for secret in objects[::2]:
            secret["data"] = {"value": base64.b64encode(secret["stringData"]["value"].encode()).decode()}
        reader = Snapshot(objects)
        made = await ask("create", topic("a"), "orders")
        first = await eventually(lambda: ask("observe", topic("b"), "orders"))
        assert first.state.identity == made.identity
        assert first.state.former_identity != made.former_identity
        seen = topic("a") | {"status": {"atProvider": first.state.at_provider}}
        assert not (await ask("observe", seen, "orders")).is_successor
        await ask("delete", seen, "orders")
        await ask("create", topic("b"), "orders")

        async def is_successor():
            return (found := await ask("observe", seen, "orders")) and found.is_successor

        await eventually(is_successor)
        assert await ask("occupant", acl) is None
        made = await ask("create", acl)
        assert (await eventually(lambda: ask("occupant", acl))).identity == made.identity
