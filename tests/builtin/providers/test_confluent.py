import json

import pytest

from sailplane.testing import check_contract
from tests.support import objects as k
from tests.support.confluent import CLUSTER, KEY, SECRET, Confluent
from tests.support.packages import contrib
from tests.support.providers import configured, managed, provide
from tests.support.serving import serving
from tests.support.waiting import eventually

PACKAGE = contrib("provider-confluent")


@pytest.fixture
def confluent():
    server = Confluent()
    with serving(server) as server.url:
        yield server


def config(server, name):
    shared = {"kafka_api_key": KEY, "kafka_api_secret": SECRET, "kafka_rest_endpoint": server.url}
    return configured("confluent.crossplane.io/v1beta1", name, json.dumps(shared))


def topic(name, cluster=CLUSTER, **more):
    obj = managed("confluent.crossplane.io/v1alpha1", "KafkaTopic", name, config=name, topicName="orders")
    obj["spec"]["forProvider"] |= {
        "kafkaCluster": [{"id": cluster}],
        "partitionsCount": 2,
        "config": {"a": "1", "b": "2"},
        **more,
    }
    return obj


def test_the_contract(confluent):
    check_contract(
        PACKAGE,
        topic("t"),
        edit={"partitionsCount": 3, "config": {"b": None}},
        objects=config(confluent, "t"),
    )
    assert not confluent.topics


def test_the_shared_key_goes_to_no_other_endpoint(confluent):
    with pytest.raises(AssertionError, match="is for another restEndpoint"):
        check_contract(PACKAGE, topic("t", restEndpoint="http://127.0.0.1:1"), objects=config(confluent, "t"))


async def test_a_topic(kube, confluent, unique):
    await provide(kube, "provider-confluent", PACKAGE)
    *_, obj = await k.apply(kube, *config(confluent, unique), topic(unique))
    assert k.external_name(await k.ready(kube, obj)) == f"{CLUSTER}/orders"
    confluent.topics["orders"]["config"] |= {"a": "9", "theirs": "stays"}
    await k.apply(kube, topic(unique, partitionsCount=1, config={"a": "1"}))
    await k.condition(kube, obj, "Synced", "False", "the topic has 2 partitions, and they never shrink")
    await eventually(lambda: confluent.topics["orders"]["config"] == {"a": "1", "theirs": "stays"})
    await k.apply(kube, topic(unique, topicName="other"))
    await k.condition(kube, obj, "Synced", "False", "that would replace the resource")
    await k.delete(kube, obj)
    await k.gone(kube, obj)
    assert not confluent.topics
