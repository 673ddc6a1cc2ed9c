"""The annotation sailplane.dev/references, which fills any parameter from any object."""

import json
from dataclasses import replace

import pytest

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import SecretInput
from sailplane.managed.lifecycle.decisions import Create, Wait
from sailplane.managed.references.annotation import REFERENCES, annotated_links
from sailplane.managed.references.annotation_values import LinkResolver, UnresolvedLink
from tests.managed.cases import THING, VOLUME, crd, decide, deleted, managing, new, said, with_status
from tests.managed.doubles import secret
from tests.support.objects import make
from tests.support.reader import Snapshot

KIND = replace(
    VOLUME, parameters=["url", "config", "tokenSecretRef"], secret_inputs=[SecretInput(("tokenSecretRef",))]
)
MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
HOST = MAP | {"name": "settings", "fieldPath": "data.host"}
SECRET = {"apiVersion": "v1", "kind": "Secret", "name": "token"}
OTHER = {"apiVersion": THING.api_version, "kind": THING.kind}
OBJECTS = [
    crd(),
    make("v1", "ConfigMap", "settings", "apps", labels={"a": "b"}, data={"host": "db.local", "port": 5432}),
    make("v1", "ConfigMap", "second", "apps"),
    make("v1", "Node", "node"),
    secret("token", value="hunter2-hunter2", binary=b"\xff"),
    managing(new("ready", namespace="apps", uid="r", writeConnectionSecretToRef={"name": "token"})),
    managing(new("silent", namespace="apps", uid="s")),
    new("unready", namespace="apps", uid="n"),
    deleted(managing(new("leaving", namespace="apps", uid="l"))),
]


def link(source, to="url", **more):
    return {"from": source, "to": to and f"spec.forProvider.{to}", **more}


def linking(*links, namespace="apps"):
    return new(namespace=namespace, annotations={REFERENCES: json.dumps(links)})


async def follow(obj, redactor=None, **options):
    return await LinkResolver(obj, KIND, Snapshot(OBJECTS, **options), redactor or Redactor()).follow()


@pytest.mark.parametrize(
    ("links", "why"),
    [
        ([link(MAP | {"fieldPath": "a"})], "either from.name or from.selector"),
        ([link(HOST, to="")], "to is required"),
        ([link(MAP | {"name": "a"})], "either from.fieldPath or from.secretKey"),
        ([{"from": HOST, "to": "metadata.name"}], "below spec.forProvider"),
        ([link(SECRET | {"fieldPath": "data.value"})], "a Secret is read with from.secretKey"),
        ([link(HOST, format="%s:%s")], "must hold %s once"),
        ([link(HOST), link(HOST, to="a[")], r"\[1\]"),
        ([link(HOST)] * 101, "has 101 items"),
    ],
)
def test_an_invalid_link_is_refused(links, why):
    with pytest.raises(SailplaneError, match=why):
        annotated_links(linking(*links))


@pytest.mark.parametrize(
    ("links", "expected"),
    [
        ([link(HOST)], {("url",): "db.local"}),
        ([link(HOST, format="https://%s")], {("url",): "https://db.local"}),
        ([link(MAP | {"selector": {"matchLabels": {"a": "b"}}, "fieldPath": "data.port"})], {("url",): 5432}),
        ([link(OTHER | {"name": "ready", "fieldPath": "status.atProvider.id"})], {("url",): "db"}),
        ([link(OTHER | {"name": "ready"}, to="")], {}),
        (
            [
                link(HOST, "config", jsonKey="h"),
                link(HOST | {"fieldPath": "data.port"}, "config", jsonKey="p"),
            ],
            {("config",): '{"h":"db.local","p":5432}'},
        ),
    ],
)
async def test_the_value_of_a_link(links, expected):
    assert (await follow(linking(*links))).plain == expected


@pytest.mark.parametrize("source", [SECRET, OTHER | {"name": "ready"}])
async def test_a_secret_value_stays_apart_from_the_spec_and_is_redacted(source):
    redactor = Redactor()
    values = await follow(linking(link(source | {"secretKey": "value"}, "tokenSecretRef")), redactor)
    assert (values.plain, values.secret) == ({}, {("tokenSecretRef",): "hunter2-hunter2"})
    assert redactor("got hunter2-hunter2") == "got (redacted)"


@pytest.mark.parametrize(
    ("links", "why"),
    [
        ([link(HOST | {"name": "absent"})], "there is no ConfigMap"),
        ([link(HOST | {"fieldPath": "data.absent"})], "has no data.absent"),
        ([link(HOST | {"namespace": "elsewhere"})], "only objects in its own namespace"),
        ([link(HOST | {"kind": "Node", "name": "node"})], "only objects in its own namespace"),
        ([link(MAP | {"selector": {}, "fieldPath": "a"})], "2 objects of the kind ConfigMap match"),
        ([link(MAP | {"selector": {"matchControllerRef": True}, "fieldPath": "a"})], "0 objects"),
        ([link(HOST, "urll")], "Did you mean url"),
        ([link(HOST), link(HOST, jsonKey="h")], "all or none must have a jsonKey"),
        ([link(OTHER | {"name": "unready"}, to="")], "a reference: Thing"),
        ([link(OTHER | {"name": "leaving"}, to="")], "is being deleted"),
        ([link(SECRET | {"secretKey": "value"})], "would show a secret in the status"),
        ([link(SECRET | {"secretKey": "absent"}, "tokenSecretRef")], "it has: binary, value"),
        ([link(SECRET | {"secretKey": "binary"}, "tokenSecretRef")], "not UTF-8"),
        (
            [link(OTHER | {"name": "silent", "secretKey": "a"}, "tokenSecretRef")],
            "has no spec.writeConnection",
        ),
        ([link(MAP)], "either from.name or from.selector"),
    ],
)
async def test_a_link_that_cannot_be_resolved_says_why(links, why):
    with pytest.raises(UnresolvedLink, match=why):
        await follow(linking(*links))


async def test_a_cluster_scoped_object_must_name_the_namespace_of_its_source():
    with pytest.raises(UnresolvedLink, match=r"Name one in from.namespace"):
        await follow(linking(link(HOST), namespace=""))
    assert (await follow(linking(link(HOST | {"namespace": "apps"}), namespace=""))).plain


async def test_a_deletion_uses_the_last_observed_value_of_a_source_that_cannot_be_read():
    obj = deleted(with_status(linking(link(HOST)), url="old.local"))
    assert (await follow(obj, forbidden=[GVK("", "v1", "ConfigMap")])).plain == {("url",): "old.local"}


async def test_a_linked_value_reaches_the_provider_and_not_the_stored_spec():
    decision = await decide(linking(link(HOST)), KIND, others=OBJECTS)
    assert isinstance(decision, Create)
    assert (decision.desired.parameters, decision.obj["spec"]["forProvider"]) == ({"url": "db.local"}, {})


async def test_nothing_is_created_while_a_link_is_unresolved():
    decision = await decide(linking(link(HOST | {"name": "absent"})), KIND, others=OBJECTS)
    assert isinstance(decision, Wait) and "Cannot resolve spec.forProvider.url" in said(decision)
