"""Claims, nesting, revisions and failures, on kinds that each test defines."""

import asyncio
import base64
import json
import re
import ssl

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from sailplane.api.composites import children_of
from sailplane.api.conditions import is_true
from sailplane.api.errors import Forbidden, Invalid
from sailplane.api.kinds import COMPOSITION_REVISION
from sailplane.api.objects import annotations_of, dig, is_deleting, labels_of, name_of
from sailplane.server.listeners import load_folder
from tests.composition.widgets import STRING, composition, definition, version
from tests.support import objects as k
from tests.support.kinds import define
from tests.support.packages import install
from tests.support.reconciles import reconcile_composite, until_idle
from tests.support.waiting import eventually

CLAIMS = {"claimNames": {"kind": "Request", "plural": "requests"}}
HOLD = "lab.example.org/hold"


class Api:
    """A kind of XR called Widget, with claims called Request."""

    def __init__(self, kube, name):
        self.kube, self.name, self.group = kube, name, f"{name}.example.org"

    async def define(self, scope="LegacyCluster", **spec):
        await install(self.kube, "function-dummy", "function-auto-ready", "function-patch-and-transform")
        await k.apply(self.kube, k.make("v1", "Namespace", self.name))
        claims = CLAIMS if scope == "LegacyCluster" else {}
        self.xrd = await k.apply(self.kube, definition(scope, self.group, **claims, **spec))
        return await k.condition(self.kube, self.xrd, "Established")

    async def compose(self, resources, suffix="", labels=None, response=None, ready=True, **spec):
        items = {
            name: {"resource": obj} | ({"ready": "READY_TRUE"} if ready else {})
            for name, obj in resources.items()
        }
        response = response or {}
        response = response | {"desired": response.get("desired", {}) | {"resources": items}}
        given = {"apiVersion": "dummy.fn.crossplane.io/v1beta1", "kind": "Response", "response": response}
        pipeline = [step("function-dummy", given), step("function-auto-ready")]
        return await k.apply(
            self.kube, composition(self.name + suffix, self.group, labels, pipeline=pipeline, **spec)
        )

    def xr(self, suffix="", **spec):
        return k.make(f"{self.group}/v1", "Widget", self.name + suffix, spec=spec)

    def claim(self, name="w", labels=None, annotations=None, **spec):
        return k.make(
            f"{self.group}/v1", "Request", name, self.name, labels=labels, annotations=annotations, spec=spec
        )

    def config_map(self, name, **data):
        return k.make("v1", "ConfigMap", name, self.name, data=data)

    async def child(self, obj):
        return await eventually(lambda: self._child(obj))

    async def _child(self, obj):
        return await k.read(self.kube, children_of(await k.read(self.kube, obj))[0])


def step(function, input_=None):
    return {"step": function, "functionRef": {"name": function}} | ({"input": input_} if input_ else {})


@pytest.fixture
def api(kube, unique):
    return Api(kube, unique)


async def test_a_composite_costs_few_writes_and_then_none(plane, kube, api):
    await api.define("Cluster")
    await api.compose({f"m{n}": api.config_map(f"m{n}") for n in range(5)})
    # The first XR of a kind may have to wait for its roles.
    await k.ready(
        kube, await k.apply(kube, api.xr("-first", crossplane={"compositionRef": {"name": api.name}}))
    )
    await k.delete(kube, api.xr("-first"))
    await k.gone(kube, api.xr("-first"), *(api.config_map(f"m{n}") for n in range(5)))
    await until_idle(plane, api.group)

    def writes():
        return [
            each for each in plane.writes() if api.name in (each["name"].partition(".")[0], each["namespace"])
        ]

    before = len(writes())
    xr = await k.ready(kube, await k.apply(kube, api.xr()))
    await reconcile_composite(plane, kube, xr)
    await eventually(lambda: len(writes()) - before >= 5 + 2)  # The audit log lags behind the writes.
    assert len(writes()) - before == 5 + 2, writes()[before:]
    assert await k.events(kube, xr) == []


async def test_a_status_that_the_pipeline_sets_reaches_a_resource_that_reads_it(kube, api):
    await api.define("Cluster")
    patches = [
        {"type": "ToCompositeFieldPath", "fromFieldPath": "data.said", "toFieldPath": "status.id"},
        {"fromFieldPath": "status.id", "toFieldPath": "data.heard"},
    ]
    template = {"name": "echo", "base": api.config_map("echo", said="hello"), "patches": patches}
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": [template]}
    await k.apply(
        kube, composition(api.name, api.group, pipeline=[step("function-patch-and-transform", given)])
    )
    await k.apply(kube, api.xr())
    await k.holds(kube, api.config_map("echo"), lambda live: live["data"].get("heard") == "hello")


async def test_the_rules_of_a_schema_hold_and_a_broken_edit_is_told(kube, api):
    spec = {
        "type": "object",
        "properties": {
            "disk": STRING,
            "image": STRING,
            "cpu": {"type": "integer"},
            "ram": {"type": "integer"},
        },
        "oneOf": [{"required": ["disk"]}, {"required": ["image"]}],
        "anyOf": [{"required": ["cpu"]}, {"required": ["ram"]}],
    }
    rules = [{"rule": "self.metadata.name.startsWith('w-')"}]
    good = [
        version(schema={"type": "object", "x-kubernetes-validations": rules, "properties": {"spec": spec}})
    ]
    await api.define(versions=good)
    kept = await k.apply(kube, api.claim("w-a", disk="d", cpu=1))
    for name, fields in (("bad", {"cpu": 1}), ("w-b", {"image": "i", "cpu": 1}), ("w-c", {})):
        with pytest.raises(Invalid):
            await kube.apply(api.claim(name, disk="d", **fields), "test")

    await k.patch(
        kube, api.xrd, spec={"versions": [version(schema={"type": "object", "properties": ["oops"]})]}
    )
    for type_ in ("Established", "Offered"):
        await k.condition(kube, api.xrd, type_, "False", "properties is a list, but must be a map")
    await api.compose({})
    await k.ready(kube, kept)
    await api.define(versions=good)


async def test_a_foreground_claim_waits_unready_and_then_goes(kube, api):
    part = await define(kube, api.name, "Part")
    await api.define()
    await api.compose(
        {"part": {"apiVersion": part.api_version, "kind": "Part", "metadata": {"finalizers": [HOLD]}}}
    )
    claim = await k.ready(kube, await k.apply(kube, api.claim(compositeDeletePolicy="Foreground")))
    xr = await api.child(claim)
    held = await api.child(xr)
    await k.delete(kube, claim)
    await k.condition(kube, claim, "Ready", "False", "to be deleted: part")
    assert is_deleting(await k.read(kube, xr))
    await k.patch(kube, held, metadata={"finalizers": []})
    await k.gone(kube, held, xr, claim)


async def test_a_connection_secret_takes_a_new_key_and_a_new_name(plane, kube, api):
    def encoded(**details):
        return {key: base64.b64encode(value.encode()).decode() for key, value in details.items()}

    await api.define(connectionSecretKeys=["host"])
    response = {"desired": {"composite": {"connectionDetails": encoded(host="h", port="5432", debug="x")}}}
    await api.compose({}, response=response, writeConnectionSecretsToNamespace="crossplane-system")
    claim = await k.ready(kube, await k.apply(kube, api.claim(writeConnectionSecretToRef={"name": "conn"})))
    secret = await k.read(kube, k.make("v1", "Secret", "conn", api.name))
    assert secret["data"] == encoded(host="h")
    await k.patch(kube, api.xrd, spec={"connectionSecretKeys": ["host", "port"]})
    secret = await k.holds(kube, secret, lambda live: live["data"] == encoded(host="h", port="5432"))
    for obj in (await api.child(claim), claim):
        await reconcile_composite(plane, kube, obj)
    assert await k.read(kube, secret) == secret

    await k.patch(kube, claim, spec={"writeConnectionSecretToRef": {"name": "renamed"}})
    await k.gone(kube, secret)
    renamed = await k.read(kube, k.make("v1", "Secret", "renamed", api.name))
    assert renamed["data"] == secret["data"]
    await k.delete(kube, claim)
    await k.gone(kube, claim, renamed)


async def test_a_denial_deep_down_shows_on_the_claim_and_blocks_no_sibling(kube, api):
    header = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": api.name}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"], "operations": ["CREATE"]}
    check = {"expression": f"object.metadata.name != '{api.name}'", "message": "No such names here"}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [check]}
    _, binding = await k.apply(
        kube,
        header | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        header
        | {
            "kind": "ValidatingAdmissionPolicyBinding",
            "spec": {"policyName": api.name, "validationActions": ["Deny"]},
        },
    )
    await api.define(defaultCompositionRef={"name": api.name})

    async def is_denied():
        try:
            await kube.apply(api.config_map(api.name), "test", dry_run=True)
        except Invalid:
            return True

    await eventually(is_denied)
    inner = {
        "apiVersion": f"{api.group}/v1",
        "kind": "Widget",
        "spec": {"compositionRef": {"name": f"{api.name}-in"}},
    }
    await api.compose({"inner": inner}, ready=False)
    await api.compose({"denied": api.config_map(api.name), "sibling": api.config_map("sibling")}, "-in")
    claim = await k.apply(kube, api.claim())
    said = k.message(await k.condition(kube, claim, "Ready", "False", "No such names here"), "Ready")
    assert re.match(r"Widget w-\w+: inner: Widget w-\w+-\w+: denied: ", said)
    await k.read(kube, api.config_map("sibling"))
    await k.delete(kube, binding)
    await k.ready(kube, claim)


async def test_a_missing_permission_shows_the_commands_that_cure_it(plane, kube, api):
    await api.define("Namespaced")
    await api.compose({"limits": {"apiVersion": "v1", "kind": "LimitRange", "spec": {"limits": []}}})
    xr = await k.apply(kube, k.make(f"{api.group}/v1", "Widget", "w", api.name, spec={}))
    said = k.message(
        await k.condition(kube, xr, "Synced", "False", "the ServiceAccount crossplane of"), "Synced"
    )
    for command in re.findall(r"`kubectl ([^`]+)`", said):
        await asyncio.to_thread(plane.kubectl, *command.split())
    await k.ready(kube, xr)
    await k.delete(kube, xr)
    await k.gone(kube, xr)
    await asyncio.to_thread(plane.kubectl, "delete", "clusterrole", "crossplane:grant:limitranges")


async def test_tracking_marks_stay_on_the_claim_and_a_pause_stops_it(kube, api):
    await api.define()
    await api.compose(
        {},
        response={
            "conditions": [
                {
                    "type": "Backed",
                    "status": "STATUS_CONDITION_TRUE",
                    "reason": "Yes",
                    "target": "TARGET_COMPOSITE_AND_CLAIM",
                }
            ]
        },
    )
    labels = {"app.kubernetes.io/instance": "a", "kustomize.toolkit.fluxcd.io/name": "a", "team": "a"}
    claim = await k.apply(
        kube, api.claim(labels=labels, annotations={"argocd.argoproj.io/tracking-id": "a"}, size=1)
    )
    await k.condition(kube, claim, "Backed")
    xr = await api.child(claim)
    marks = [key for key in (*labels_of(xr), *annotations_of(xr)) if "crossplane.io/" not in key]
    assert marks == ["team", "sailplane.dev/uid"]
    assert annotations_of(xr)["sailplane.dev/uid"] == xr["metadata"]["uid"]

    await k.patch(kube, claim, metadata={"annotations": {"crossplane.io/paused": "true"}}, spec={"size": 2})
    await k.condition(kube, claim, "Synced", "False", "crossplane.io/paused")
    assert (await k.read(kube, xr))["spec"]["size"] == 1
    await k.patch(kube, claim, metadata={"annotations": {"crossplane.io/paused": None}})
    await k.holds(kube, xr, lambda live: live["spec"]["size"] == 2)

    thief = await k.apply(
        kube, api.claim("thief", resourceRef=(await k.read(kube, claim))["spec"]["resourceRef"])
    )
    await k.condition(kube, thief, "Synced", "False", f"is bound to the claim {api.name}/w")
    await k.delete(kube, thief)
    await k.gone(kube, thief)
    assert not is_deleting(await k.read(kube, xr))


async def test_revisions_are_followed_pinned_and_selected(kube, api):
    async def release(name, channel):
        await api.compose(
            {},
            labels={"channel": channel},
            response={"desired": {"composite": {"resource": {"status": {"id": name}}}}},
        )

    async def expect(*names):
        for claim, name in zip(claims, names, strict=True):
            await k.holds(kube, claim, lambda live, name=name: dig(live, "status", "id") == name)

    await api.define()
    await release("one", "stable")
    claims = await k.apply(
        kube,
        api.claim("automatic"),
        api.claim("manual", compositionUpdatePolicy="Manual"),
        api.claim("stable", compositionRevisionSelector={"matchLabels": {"channel": "stable"}}),
    )
    await expect("one", "one", "one")
    await release("two", "beta")
    await expect("two", "one", "one")
    await release("three", "stable")
    await expect("three", "one", "three")
    await release("two", "beta")
    await expect("two", "one", "three")

    selector = f"crossplane.io/composition-name={api.name},channel=beta"
    (beta,) = (await kube.list(COMPOSITION_REVISION, label_selector=selector)).items
    await k.holds(kube, beta, lambda live: live["spec"]["revision"] == 4 and is_true(live, "ValidPipeline"))
    await k.patch(kube, claims[1], spec={"compositionRevisionRef": {"name": name_of(beta)}})
    await expect("two", "two", "three")


async def test_a_guarded_definition_stays_and_an_unguarded_one_takes_all_along(kube, api):
    await api.define()
    await api.compose({"map": api.config_map("made")})
    claim = await k.ready(kube, await k.apply(kube, api.claim()))
    xr = await api.child(claim)
    await k.patch(kube, api.xrd, metadata={"annotations": {"sailplane.dev/protect-while-used": "true"}})
    with pytest.raises(Forbidden, match=f"would delete {name_of(xr)}"):
        await k.delete(kube, api.xrd)
    await k.patch(kube, api.xrd, metadata={"annotations": None})
    await k.delete(kube, api.xrd)
    await k.gone(kube, claim, xr, api.config_map("made"), api.xrd)


async def test_cycles_are_named(kube, api):
    await api.define("Cluster")
    await api.compose({"again": {"apiVersion": f"{api.group}/v1", "kind": "Widget", "spec": {}}}, ready=False)
    xr = await k.condition(
        kube, await k.apply(kube, api.xr()), "Ready", "False", f"A cycle: in Widget {api.name} >"
    )

    def party(name):
        return {"apiVersion": "v1", "kind": "ConfigMap", "resourceRef": {"name": name}}

    await k.apply(kube, api.config_map("a"), api.config_map("b"))
    for used, user in ("ab", "ba"):
        spec = {"of": party(used), "by": party(user)}
        usage = await k.apply(
            kube, k.make("protection.crossplane.io/v1beta1", "Usage", used, api.name, spec=spec)
        )
    await k.condition(
        kube, usage, "Synced", "False", f"ConfigMap {api.name}/b uses ConfigMap {api.name}/a uses"
    )
    await k.delete(kube, xr, usage)
    await k.gone(kube, xr, usage)


async def test_users_go_first_even_without_the_composition(kube, api):
    part = await define(kube, api.name, "Part")
    await api.define("Cluster")
    base = k.make(part.api_version, "Part", "base")
    user = k.make(part.api_version, "Part", "user", spec={"forProvider": {"baseIdRef": {"name": "base"}}})
    user["metadata"]["finalizers"] = [HOLD]
    made = await api.compose({"base": base, "user": user})
    xr = await k.ready(kube, await k.apply(kube, api.xr()))
    await k.delete(kube, made, xr)
    await k.condition(kube, xr, "Ready", "False", "Waiting for composed resources")
    assert [is_deleting(await k.read(kube, obj)) for obj in (base, user)] == [False, True]
    await k.patch(kube, user, metadata={"finalizers": []})
    await k.gone(kube, base, xr)


async def test_a_resource_that_a_webhook_mutates_causes_no_loop(plane, kube, api):
    changes = [{"op": "replace", "path": "/data/size", "value": "capped"}]
    calls = []

    async def mutate(call):
        review = await call.json()
        calls.append(review["request"]["operation"])
        patch = {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(changes).encode()).decode()}
        return web.json_response(
            review | {"response": {"uid": review["request"]["uid"], "allowed": True, **patch}}
        )

    await api.define("Cluster")
    await api.compose({"map": api.config_map("made", size="huge")})
    application, tls = web.Application(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority = load_folder(tls, plane.folder.pki / "webhook")
    application.add_routes([web.post("/", mutate)])
    server = TestServer(application, host="127.0.0.1")
    await server.start_server(ssl=tls)
    webhook = {
        "name": "cap.example.org",
        "clientConfig": {"url": str(server.make_url("/")), "caBundle": base64.b64encode(authority).decode()},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "resources": ["configmaps"],
                "operations": ["CREATE", "UPDATE"],
            }
        ],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": api.name}},
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
    }
    policy = k.make(
        "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", api.name, webhooks=[webhook]
    )
    await k.apply(kube, policy)

    async def is_active():
        return (await kube.apply(api.config_map("probe", size="huge"), "test", dry_run=True))["data"][
            "size"
        ] == "capped"

    await eventually(is_active)
    calls.clear()
    xr = await k.ready(kube, await k.apply(kube, api.xr()))
    await k.ready(kube, await k.patch(kube, xr, spec={"note": "again"}))
    assert (calls, (await k.read(kube, api.config_map("made")))["data"]) == (["CREATE"], {"size": "capped"})
    await k.delete(kube, policy)
    await server.close()
