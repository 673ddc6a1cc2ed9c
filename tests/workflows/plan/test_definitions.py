"""What a plan says about an edit of an XRD or a CRD."""

import base64
from pathlib import Path

import pytest

from sailplane.api.objects import controller_reference
from sailplane.api.safety.destruction import APPROVE_DELETION
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from tests.composition.widgets import GROUP, composition, definition, stored, version
from tests.support import objects as k
from tests.support.definitions import EARLY, ESTABLISHED, LATE, changed
from tests.support.registry import crd, installing
from tests.workflows.plan.cluster import API, READY, actions, fields, manifest, unknown
from tests.workflows.plan.platform import Platform, change, notes

CASES = Path(__file__).parent / "cases"
XRD = f"CompositeResourceDefinition widgets.{GROUP}"
INTEGER, STRING = {"type": "integer"}, {"type": "string"}
CLAIMS = {"claimNames": {"kind": "Request", "plural": "requests"}}


@pytest.fixture
def cluster(monkeypatch):
    return Platform(monkeypatch)


def schema(spec=None, status=None, root=None, **properties):
    """A Widget's schema. A property of None is left out."""
    given = {name: each for name, each in ({"size": INTEGER, "note": STRING} | properties).items() if each}
    sides = {
        "spec": {"type": "object", "properties": given, **(spec or {})},
        "status": {"type": "object", "properties": {"id": STRING} if status is None else status},
    }
    return {"type": "object", "properties": sides, **(root or {})}


def xrd(*versions, more=None, **parts):
    return definition(versions=list(versions) or [version(schema=schema(**parts))], **(more or {}))


def composing(name="plain", zone_from="spec.zone", api=API):
    patches = [
        {"fromFieldPath": "spec.size", "toFieldPath": "spec.forProvider.size"},
        {"fromFieldPath": zone_from, "toFieldPath": "spec.forProvider.zone"},
    ]
    disk = {"name": "disk", "base": {"apiVersion": API, "kind": "Disk", "spec": {"forProvider": {"size": 1}}}}
    given = {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": [disk | {"patches": patches}],
    }
    pipeline = [{"step": "only", "functionRef": {"name": "f"}, "input": given}]
    return composition(name, pipeline=pipeline, compositeTypeRef={"apiVersion": api, "kind": "Widget"})


def add_widget(cluster, name="w", status=None, **spec):
    """A ready XR that has composed one Disk."""
    refs = [{"apiVersion": API, "kind": "Disk", "name": f"{name}-disk"}]
    machinery = {
        "resourceRefs": refs,
        "compositionRef": {"name": "plain"},
        "compositionUpdatePolicy": "Automatic",
    }
    obj = k.make(API, "Widget", name, spec=machinery | spec, status={"conditions": READY, **(status or {})})
    cluster.add(xr := stored(obj, f"{name}-uid", creationTimestamp=EARLY))
    cluster.reconciled(
        manifest("Disk", f"{name}-disk", size=spec.get("size", 1)),
        annotations={RESOURCE_NAME: "disk"},
        ownerReferences=[controller_reference(xr)],
    )
    return xr


def with_widget(cluster, definition=None, **spec):
    cluster.define(definition or xrd())
    cluster.add(composing())
    return add_widget(cluster, **spec)


async def test_a_pruned_value_is_followed_to_the_cloud_while_the_edit_waits_for_its_approval(cluster):
    with_widget(cluster, size=5)
    add_widget(cluster, "bare")
    plan = await cluster.plan(xrd(size=None))
    assert set(actions(plan)) == {("blocked", XRD), ("update", "Widget w"), ("update", "Disk w-disk")}
    assert fields(change(plan, "Widget w").fields) == {"spec.size": (5, None)}
    assert fields(change(plan, "Disk w-disk").fields) == {"size": (5, 1)}
    (approval,) = change(plan, XRD).approvals
    assert (approval.annotation, approval.name) == (APPROVE_DELETION, f"widgets.{GROUP}")

    approved = await cluster.plan(changed(xrd(size=None), annotations={approval.annotation: approval.value}))
    assert set(actions(approved)) == {("update", XRD), ("update", "Widget w"), ("update", "Disk w-disk")}


async def test_an_edit_that_was_stored_unapproved_takes_effect_with_its_approval(cluster):
    with_widget(cluster, size=5)
    cluster.find(*XRD.split())["spec"]["versions"] = xrd(size=None)["spec"]["versions"]
    assert not (await cluster.plan(xrd(size=None))).has_changes
    (approval,) = change(await cluster.plan(changed(xrd(size=None), labels={"a": "b"})), XRD).approvals
    plan = await cluster.plan(changed(xrd(size=None), annotations={approval.annotation: approval.value}))
    assert set(actions(plan)) == {("update", XRD), ("update", "Widget w"), ("update", "Disk w-disk")}


async def test_a_claim_loses_the_value_too(cluster):
    claim = {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}
    with_widget(cluster, xrd(more=CLAIMS), size=5, claimRef=claim)
    spec = {"size": 5, "resourceRef": {"apiVersion": API, "kind": "Widget", "name": "w"}}
    cluster.add(k.make(API, "Request", "r", "default", spec=spec | {"compositeDeletePolicy": "Background"}))
    plan = await cluster.plan(xrd(more=CLAIMS, size=None))
    assert fields(change(plan, "Request default/r").fields) == {"spec.size": (5, None)}
    assert fields(change(plan, "Disk w-disk").fields) == {"size": (5, 1)}


async def test_a_dropped_status_field_is_named(cluster):
    with_widget(cluster, status={"id": "a"})
    assert "prunes status.id" in notes(await cluster.plan(xrd(status={})), "Widget w")


async def test_a_new_default_reaches_only_the_xrs_that_lack_a_value(cluster):
    with_widget(cluster)
    add_widget(cluster, "sized", size=5)
    plan = await cluster.plan(xrd(size=INTEGER | {"default": 7}, zone=STRING | {"default": "b"}))
    assert fields(change(plan, "Widget w").fields) == {"spec.size": (None, 7), "spec.zone": (None, "b")}
    assert fields(change(plan, "Widget sized").fields) == {"spec.zone": (None, "b")}
    assert fields(change(plan, "Disk w-disk").fields)["size"] == (1, 7)
    assert change(plan, "Disk sized-disk").action == "blocked"


@pytest.mark.parametrize("crd_written", [EARLY, LATE])
async def test_a_changed_default_leaves_a_stored_value(cluster, crd_written):
    with_widget(cluster, xrd(size=INTEGER | {"default": 5}), size=5)
    cluster.find("CustomResourceDefinition", f"widgets.{GROUP}")["metadata"]["managedFields"] = [
        {"time": crd_written}
    ]
    plan = await cluster.plan(xrd(size=INTEGER | {"default": 7}))
    assert [each for each in actions(plan) if each[0] != "none"] == [("update", XRD)]
    assert ("old default of spec.size" in repr(plan.changes)) == (crd_written == LATE)


def rule(text):
    return {"x-kubernetes-validations": [{"rule": text}]}


@pytest.mark.parametrize(
    ("edit", "said", "action"),
    [
        ({"size": INTEGER | {"maximum": 4}}, "a write that changes spec.size is refused", "none"),
        ({"note": STRING | {"enum": ["b"]}}, "spec.note must be one of b", "none"),
        ({"note": STRING | {"pattern": "^b"}}, "a write that changes spec.note is refused", "none"),
        ({"zone": STRING, "spec": {"required": ["zone"]}}, "spec.zone is missing", "none"),
        ({"size": INTEGER | rule("self < 4")}, "the rule `self < 4` does not hold", "none"),
        ({"status": {"id": STRING | {"minLength": 2}}}, "changes status.id", "none"),
        ({"note": INTEGER}, "refuses every apply", "blocked"),
        ({"root": rule("self.spec.size < 4")}, "refuses every apply", "blocked"),
        ({"zone": STRING, "spec": rule("self.zone != 'a'")}, "refuses every apply", "blocked"),
    ],
)
async def test_an_xr_that_no_longer_fits_is_named_with_what_follows(cluster, edit, said, action):
    with_widget(cluster, size=5, note="a", status={"id": "a"})
    plan = await cluster.plan(xrd(**edit))
    assert said in notes(plan, "Widget w") and change(plan, "Widget w").action == action


@pytest.mark.parametrize("pattern", ["^[[:alpha:]]+$", r"^[\w-.]+\z", r"\pL"])
async def test_a_pattern_is_read_as_the_api_server_reads_it(cluster, pattern):
    with_widget(cluster, note="a")
    plan = await cluster.plan(xrd(note=STRING | {"pattern": pattern, "default": "b"}))
    assert actions(plan) == [("update", XRD)] and not plan.unknown


async def test_a_rule_that_cannot_be_checked_is_unknown(cluster):
    with_widget(cluster, note="a")
    assert "Whether it fits" in unknown(
        await cluster.plan(xrd(note=STRING | rule("type(ip(self)) == net.IP")))
    )


async def test_a_controller_that_would_be_refused_is_unknown(cluster):
    with_widget(cluster, resourceRefs=[])
    plan = await cluster.plan(xrd(zone=STRING, spec={"required": ["zone"]}))
    assert "Its controller has to write it, and would be refused" in unknown(plan)


async def test_the_files_may_keep_or_mend_a_value_that_no_longer_fits_but_not_change_it(cluster):
    with_widget(cluster, size=5)

    def plan(size):
        return cluster.plan(
            xrd(size=INTEGER | {"maximum": 4}), k.make(API, "Widget", "w", spec={"size": size})
        )

    assert "no longer fits" in notes(await plan(5), "Widget w")
    assert "no longer fits" not in notes(await plan(4), "Widget w")
    with pytest.raises(SailplaneError, match=r"spec\.size"):
        await plan(6)


async def test_the_stricter_database_names_the_xr_that_no_longer_fits(cluster):
    platform = {each["kind"]: each for each in k.documents(*(CASES / "database/platform").iterdir())}
    cluster.define(platform["CompositeResourceDefinition"])
    for name in ("go-templating", "auto-ready"):
        function = f"crossplane-contrib/function-{name}"
        cluster.add(installing("Function", function.replace("/", "-"), f"{function}:v0.9.2"))
    for service, kind in (("rds", "Instance"), ("sqs", "Queue")):
        foreign = crd(f"{service}.aws.m.upbound.io", kind, name="v1beta1")
        cluster.add(merged(foreign, {"spec": {"scope": "Namespaced"}}))
    _, orders, users = k.documents(CASES / "database/xrs.yaml")
    cluster.add(platform["Composition"], merged(orders, {"spec": {"gb": 20}}), users)
    plan = await cluster.plan(*k.documents(CASES / "database/xrd-stricter.yaml"))
    assert not plan.unknown
    assert [each.title for each in plan.changes if "no longer fits" in str(each.notes)] == [
        "Db default/users"
    ]
    assert "spec.gb" in notes(plan, "Db default/users") and "25" in notes(plan, "Db default/users")


@pytest.mark.parametrize(
    ("edit", "refusal"),
    [
        ({"scope": "Cluster"}, "spec.scope: This field cannot be changed"),
        ({"names": {"kind": "Gadget"}}, "spec.names: This field cannot be changed"),
        ({"claimNames": {"kind": "Wish"}}, "spec.claimNames: This field cannot be changed"),
        ({"enforcedCompositionRef": {"name": "b"}}, "spec.enforcedCompositionRef: This field cannot"),
        ({"versions": [version(referenceable=False)]}, "0 referenceable versions"),
        (xrd(size={"minimum": 1})["spec"], "spec.size needs a type"),
        (xrd(size={"type": "array"})["spec"], "spec.size is an array, and needs items"),
        (xrd(size=INTEGER | {"default": 5, "maximum": 4})["spec"], "the default of spec.size is invalid"),
    ],
)
async def test_an_edit_that_the_api_server_refuses_is_an_error(cluster, edit, refusal):
    before = xrd(more=CLAIMS | {"enforcedCompositionRef": {"name": "plain"}})
    cluster.define(before)
    with pytest.raises(SailplaneError, match=f"a.yaml.*{refusal}"):
        await cluster.plan(merged(before, {"spec": edit}))


async def test_an_enforced_composition_is_followed(cluster):
    with_widget(cluster, note="b")
    cluster.add(composing("zoned", "spec.note"))
    assert actions(await cluster.plan(xrd(more={"defaultCompositionRef": {"name": "zoned"}}))) == [
        ("update", XRD)
    ]
    plan = await cluster.plan(xrd(more={"enforcedCompositionRef": {"name": "zoned"}}))
    assert fields(change(plan, "Disk w-disk").fields) == {"zone": (None, "b")}


async def test_a_new_referenceable_version_keeps_the_xrs_and_needs_its_composition(cluster):
    with_widget(cluster, size=5)
    edited = xrd(
        version(schema=schema(), referenceable=False), version("v2", schema(zone=STRING | {"default": "b"}))
    )
    plan = await cluster.plan(edited)
    assert "also served in v2" in notes(plan, XRD) and "stored in v2" in notes(plan, XRD)
    assert "Widget w: The Composition plain is for Widget in lab.example.org/v1" in unknown(plan)

    enforcing = merged(edited, {"spec": {"enforcedCompositionRef": {"name": "new"}}})
    plan = await cluster.plan(enforcing, composing("new", api=f"{GROUP}/v2"))
    assert not plan.unknown and fields(change(plan, "Disk w-disk").fields) == {"zone": (None, "b")}

    hook = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"]}}
    plan = await cluster.plan(merged(edited, {"spec": {"conversion": hook}}))
    assert "only its conversion webhook knows them" in unknown(plan)


async def test_a_version_in_which_objects_are_stored_cannot_be_dropped(cluster):
    with_widget(cluster)
    plan = await cluster.plan(xrd(version("v2", schema())))
    assert actions(plan) == [("blocked", XRD)] and "must keep that version" in notes(plan, XRD)


async def test_a_manifest_of_a_dropped_version_is_refused(cluster):
    with_widget(cluster, xrd(version(schema=schema()), version("v0", schema(), referenceable=False)))
    assert "no longer served in v0" in notes(await cluster.plan(xrd()), XRD)
    with pytest.raises(SailplaneError, match=r"does not serve Widget in lab\.example\.org/v0"):
        await cluster.plan(xrd(), k.make(f"{GROUP}/v0", "Widget", "old", spec={}))


async def test_an_xrd_cannot_take_the_crd_of_another(cluster):
    cluster.add(crd(GROUP, "Widget") | ESTABLISHED)
    assert "does not belong to this XRD" in notes(await cluster.plan(xrd()), XRD)


async def test_the_keys_that_a_connection_secret_loses_are_named(cluster):
    xr = with_widget(cluster, writeConnectionSecretToRef={"namespace": "default", "name": "login"})
    data = dict.fromkeys(("user", "password"), base64.b64encode(b"hush-hush").decode())
    cluster.add(
        changed(
            k.make("v1", "Secret", "login", "default", data=data), ownerReferences=[controller_reference(xr)]
        )
    )
    plan = await cluster.plan(xrd(more={"connectionSecretKeys": ["user"]}))
    assert "loses password" in notes(plan, "Secret default/login")
    assert ("update", "Secret default/login") in actions(plan) and data["user"] not in repr(plan)


def plain(**properties):
    return crd("plain.example.org", categories=(), schema={"openAPIV3Schema": schema(**properties)})


async def test_a_plain_crd_prunes_without_an_approval(cluster):
    cluster.add(plain() | ESTABLISHED, k.make("plain.example.org/v1", "Thing", "t", spec={"size": 1}))
    plan = await cluster.plan(plain(size=None))
    assert {action for action, _ in actions(plan)} == {"update"}
    assert fields(change(plan, "Thing t").fields) == {"spec.size": (1, None)}
    assert "scope of a CRD cannot" in repr(
        await cluster.plan(merged(plain(), {"spec": {"scope": "Namespaced"}}))
    )

    cluster.forbidden.add("Thing")
    assert "objects of the kind Thing is not known" in unknown(await cluster.plan(plain(size=None)))


async def test_without_the_right_to_read_crds_the_live_xrd_stands_in(cluster):
    with_widget(cluster)
    cluster.forbidden.add("CustomResourceDefinition")
    plan = await cluster.plan(xrd(size=INTEGER | {"default": 7}))
    assert fields(change(plan, "Disk w-disk").fields) == {"size": (1, 7)}
