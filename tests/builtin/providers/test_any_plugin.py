import base64
import json

import pytest

from sailplane.api.objects import dig
from sailplane.testing import check_contract
from tests.support import objects as k
from tests.support.providers import managed, provide
from tests.support.reconciles import assert_no_writes

pytestmark = pytest.mark.integration
RANDOM, TLS = "terraform://hashicorp/random:3.9.0", "terraform://hashicorp/tls:4.3.0"
CLUSTER, NAMESPACED = "random.tf.sailplane.dev/v1alpha1", "random.tf.m.sailplane.dev/v1alpha1"


def linked(*links):
    return {"sailplane.dev/references": json.dumps(links)}


def pet(name, *links, namespace="default", **parameters):
    return managed(
        NAMESPACED if namespace else CLUSTER, "Pet", name, namespace, annotations=linked(*links), **parameters
    )


def source(obj, **more):
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "name": obj["metadata"]["name"], **more}


@pytest.mark.parametrize(
    ("package", "manifest"),
    [
        (RANDOM, managed(CLUSTER, "Pet", "a", length=3)),
        (RANDOM, managed(NAMESPACED, "Password", "a", "default", length=20)),
        (TLS, managed("tls.tf.sailplane.dev/v1alpha1", "PrivateKey", "a", algorithm="ED25519")),
        (
            "crossplane-contrib/provider-nop:v0.4.0",
            managed(
                "nop.crossplane.io/v1alpha1",
                "NopResource",
                "a",
                conditionAfter=[{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}],
            ),
        ),
    ],
)
def test_the_contract(package, manifest):
    check_contract(package, manifest)


async def test_a_password_stays_until_its_replacement_is_approved(plane, kube, unique):
    await provide(kube, "random", RANDOM)
    passwords = [
        managed(
            NAMESPACED,
            "Password",
            name,
            "default",
            spec={"writeConnectionSecretToRef": {"name": name}},
            length=20,
        )
        for name in (unique, f"{unique}-2")
    ]
    await k.apply(kube, *passwords)
    first, _ = [await k.ready(kube, each) for each in passwords]
    secret = k.make("v1", "Secret", unique, "default")
    value = base64.b64decode((await k.read(kube, secret))["data"]["attribute.result"]).decode()
    assert len(value) == 20 and json.dumps(value)[1:-1] not in json.dumps(first)
    await assert_no_writes(plane, kube, *passwords)

    await k.patch(kube, first, spec={"forProvider": {"length": 30}})
    held = await k.condition(kube, first, "Synced", "False", "spec.forProvider.length from 20 to 30")
    key, token = k.message(held, "Synced").rstrip(".").rpartition(" ")[2].split("=")
    await k.patch(kube, first, metadata={"annotations": {key: token}})
    await k.holds(kube, secret, lambda live: len(base64.b64decode(live["data"]["attribute.result"])) == 30)
    await k.delete(kube, *passwords)
    await k.gone(kube, *passwords)


async def test_references_wait_follow_and_order_deletion(kube, unique):
    await provide(kube, "random", RANDOM)
    words = k.make("v1", "ConfigMap", unique, "default", data={"word": "one"})
    first = pet(
        unique,
        {"to": "spec.forProvider.prefix", "from": source(words, fieldPath="data.word"), "format": "x%s"},
    )
    second = pet(
        f"{unique}-2",
        {"to": "spec.forProvider.prefix", "from": source(first, fieldPath="status.atProvider.id")},
    )
    await k.apply(kube, second, first)
    await k.condition(kube, first, "Synced", "False", f"there is no ConfigMap default/{unique}")
    await k.condition(kube, second, "Synced", "False", "does not exist in the cloud yet")
    await k.apply(kube, words)
    done = await k.ready(kube, second)
    assert k.external_name(done).startswith(k.external_name(await k.read(kube, first)) + "-")
    assert k.external_name(done).startswith("xone-") and "prefix" not in done["spec"]["forProvider"]

    await k.patch(kube, words, data={"word": "two"})
    await k.condition(kube, first, "Synced", "False", 'spec.forProvider.prefix from "xone" to "xtwo"')
    await k.delete(kube, words, first)
    await k.condition(kube, first, "Ready", "False", f"still use this resource: Pet default/{unique}-2")
    await k.delete(kube, second)
    await k.gone(kube, first, second)


async def test_references_grant_nothing(kube, unique):
    await provide(kube, "random", RANDOM)
    secret = await k.apply(kube, k.make("v1", "Secret", unique, "default", stringData={"key": "hush"}))
    named, to = (
        {"name": "default", "apiVersion": "v1", "fieldPath": "metadata.uid"},
        {"to": "spec.forProvider.prefix"},
    )
    refusals = [
        (
            "only objects in its own namespace",
            "default",
            to | {"from": named | {"kind": "ServiceAccount", "namespace": "kube-system"}},
        ),
        (
            "only objects in its own namespace",
            "default",
            to | {"from": named | {"apiVersion": "pkg.crossplane.io/v1", "kind": "Provider"}},
        ),
        ("kubectl create clusterrole", "", to | {"from": named | {"kind": "PersistentVolume"}}),
        ("would show a secret in the status", "default", to | {"from": source(secret, secretKey="key")}),
        (
            "a Secret is read with from.secretKey",
            "default",
            to | {"from": source(secret, fieldPath="data.key")},
        ),
        (
            "Did you mean prefix?",
            "default",
            {"to": "spec.forProvider.prefx", "from": named | {"kind": "ServiceAccount"}},
        ),
    ]
    pets = [
        pet(f"{unique}-{n}", link, namespace=namespace) for n, (_, namespace, link) in enumerate(refusals)
    ]
    await k.apply(kube, *pets)
    for obj, (message, _, _) in zip(pets, refusals, strict=True):
        assert not dig(await k.condition(kube, obj, "Synced", "False", message), "status", "atProvider")
    await k.delete(kube, *pets)
    await k.gone(kube, *pets)


async def test_a_bad_package_fails_alone(kube, unique):
    causes = {
        "terraform://hashicorp/random": "with an exact version",
        "terraform://acme/unknown:1.0.0": "cannot read http://127.0.0.1:1/.well-known/terraform.json",
        "python://unknown": "has the entry point unknown in sailplane.providers",
    }
    for number, (package, cause) in enumerate(causes.items()):
        obj = await k.apply(
            kube, k.make("pkg.crossplane.io/v1", "Provider", f"{unique}-{number}", spec={"package": package})
        )
        await k.condition(kube, obj, "Installed", "False", cause)
        await k.delete(kube, obj)
        await k.gone(kube, obj)
