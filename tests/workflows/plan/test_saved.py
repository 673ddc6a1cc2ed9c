"""Saving a plan, and applying just that."""

import base64
import json
from itertools import count
from types import SimpleNamespace

import pytest

from sailplane.api.errors import Invalid
from sailplane.api.objects import Identity, Ref, annotations_of, name_of
from sailplane.api.redaction import HIDDEN, LAST_APPLIED
from sailplane.api.safety.destruction import APPROVE_DELETION, APPROVE_REPLACEMENT, APPROVED_BY_PLAN
from sailplane.builtin.function_lookup import FunctionSettings
from sailplane.composition.composites.naming import HELD_AS
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged, patched
from sailplane.formats.unknown import SHOWN
from sailplane.managed.annotations import ADOPT
from sailplane.managed.contract import Change, DryRun, ExternalState, Observation
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.manifests import read_manifests
from sailplane.workflows.plan.fail_on import failures
from sailplane.workflows.plan.saved import applying, digests, file
from sailplane.workflows.plan.saved.saving import save
from sailplane.workflows.plan.settings import PlanSettings
from tests.composition.widgets import composition, definition
from tests.support import objects as k
from tests.support.definitions import CLAIM_CRD, XR_CRD, XRD
from tests.support.registry import installing
from tests.workflows.plan.cluster import API, Cluster, actions, fields, manifest
from tests.workflows.plan.test_approvals import DISK, MOVED, SERVER
from tests.workflows.plan.test_composites import DISK as COMPOSED_DISK
from tests.workflows.plan.test_composites import composing, request, widget, with_widget
from tests.workflows.plan.test_managed_resources import BIGGER, PASSWORD, following

pytestmark = pytest.mark.looptime

HUSH = "hush-hush-correct-horse"


class Pipeline(Cluster):
    """Saves plans and applies them. `writes` records what is sent, and nothing is stored."""

    def __init__(self, monkeypatch, folder):
        super().__init__(monkeypatch)
        self.add(k.make("v1", "Namespace", "kube-system"))
        self.config = SimpleNamespace(origin="the context test")
        self.path, self.source = folder / "change.plan", folder / "change.yaml"
        self.writes, self.said, self.refused = [], [], set()

    def files(self, *objects):
        self.source.write_text("\n---\n".join(map(json.dumps, objects)))
        return read_manifests([str(self.source)], print)

    async def save(self, *objects, **settings):
        settings = PlanSettings(ProviderSettings(), FunctionSettings(), **settings)
        return await save(self, self.files(*objects), settings, self.path, self.said.append)

    async def apply_plan(self, given=(), **access):
        display = SimpleNamespace(result=self.said.append, say=self.said.append, show=lambda _: None)
        access = applying.Access(ProviderSettings(), **access)
        await applying.apply_saved(self, applying.load(self.path), given, access, 5, False, display)
        return [(verb, name) for verb, name, _ in self.writes]

    async def refusal(self, given=(), **access):
        with pytest.raises(SailplaneError) as raised:
            await self.apply_plan(given, **access)
        assert not self.writes
        return str(raised.value)

    def edit(self, name, changes):
        self.objects = [patched(each, changes) if name_of(each) == name else each for each in self.objects]

    async def apply(self, obj, manager):
        if name_of(obj) in self.refused:
            raise Invalid("a policy forbids it")
        self.writes.append(("apply", name_of(obj), obj))
        if Identity.of(Ref.of(obj)) not in {Identity.of(Ref.of(each)) for each in self.objects}:
            self.add(obj)
        return obj

    async def patch(self, gvk, name, namespace, changes, manager):
        self.writes.append(("patch", name, changes))

    async def delete(self, gvk, name, namespace):
        self.writes.append(("delete", name, None))


@pytest.fixture
def ci(monkeypatch, tmp_path):
    monkeypatch.setattr(digests, "_COST", 2)
    return Pipeline(monkeypatch, tmp_path)


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def secret(text=HUSH):
    return k.make("v1", "Secret", "pw", "default", stringData={"k": text})


def live_secret(text):
    return k.make("v1", "Secret", "pw", "default", data={"k": encoded(text)})


def templated(template):
    given = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate"}
    given |= {"source": "Inline", "inline": {"template": template}}
    step = {"step": "only", "functionRef": {"name": "go"}, "input": given}
    function = installing("Function", "go", "crossplane-contrib/function-go-templating:v1")
    return function, definition(), composition(pipeline=[step])


def composed(kind, api, body):
    named = "{annotations: {gotemplating.fn.crossplane.io/composition-resource-name: it}, namespace: default}"
    return f"apiVersion: {api}\nkind: {kind}\nmetadata: {named}\n{body}\n"


def kept_random(*path):
    steps = " ".join(f'"{each}"' for each in ("observed", "resources", "it", "resource", *path))
    return f"{{{{ dig {steps} (randAlphaNum 12 | b64enc) $ | quote }}}}"


async def test_what_was_planned_is_applied_although_the_files_have_changed(ci):
    ci.reconciled(DISK)
    await ci.save(BIGGER)
    ci.files(manifest("Disk", "d", size=9))
    await ci.apply_plan()
    assert ci.writes == [("apply", "d", BIGGER)]


async def test_movement_that_leaves_the_result_alone_is_no_obstacle(ci):
    ci.reconciled(DISK)
    await ci.save(BIGGER)
    ci.edit(
        "d", {"metadata": {"resourceVersion": "99", "labels": {"a": "b"}}, "status": {"atProvider": {"x": 1}}}
    )
    ci.reconciled(manifest("Disk", "other", size=1))
    ci.cloud.resources["other"]["size"] = 7
    assert await ci.apply_plan() == [("apply", "d")]


async def test_a_cloud_that_has_moved_is_refused(ci):
    ci.reconciled(DISK)
    await ci.save(BIGGER)
    ci.cloud.resources["d"]["size"] = 3
    assert "Disk d: spec.forProvider.size was planned as 1 => 2, and is now" in await ci.refusal()
    ci.cloud.resources.clear()
    assert "was planned as update in the cloud, and is now create in the cloud" in await ci.refusal()


async def test_an_xr_that_the_plan_did_not_see_is_refused(ci):
    with_widget(ci)
    await ci.save(composing(COMPOSED_DISK, SERVER))
    ci.add(k.make(API, "Widget", "late", spec={"size": 1}))
    assert "the new Server of Widget late, as server: was planned as no change" in await ci.refusal()


@pytest.mark.parametrize(
    ("call", "said"), [("connect", "now cannot be: broken"), ("observe", "no longer be planned")]
)
async def test_a_plan_that_cannot_be_checked_is_refused(ci, call, said):
    ci.reconciled(DISK)
    await ci.save(BIGGER)
    ci.cloud.errors[call] = "broken"
    assert said in await ci.refusal()


async def test_a_create_that_was_checked_with_the_cloud_is_checked_again(ci):
    await ci.save(DISK)
    ci.cloud.errors["connect"] = "no credentials"
    assert "cannot be read from here" in await ci.refusal()


@pytest.mark.parametrize("refresh", [True, False])
async def test_a_plan_of_stored_state_is_compared_with_stored_state(ci, refresh):
    ci.reconciled(DISK)
    ci.cloud.errors["connect"] = "no credentials"
    await ci.save(BIGGER, refresh=refresh)
    ci.cloud.errors.clear()
    ci.cloud.resources["d"]["size"] = 3
    ci.edit("d", {"spec": {"forProvider": {"size": 4}}})
    assert "1 => 2, and is now 4 => 2" in await ci.refusal()
    ci.edit("d", {"spec": {"forProvider": {"size": 1}}})
    assert await ci.apply_plan() == [("apply", "d")]


async def test_the_random_names_of_new_objects_do_not_count(ci):
    xrd = definition(claimNames={"kind": "Request", "plural": "requests"})
    await ci.save(xrd, composing(COMPOSED_DISK), request(3))
    saved = applying.load(ci.path)
    assert await applying.verified(
        ci, saved, (), applying.Access(ProviderSettings()), SimpleNamespace(say=print)
    )
    assert not saved.unstable


@pytest.mark.parametrize(
    "template",
    [
        composed(
            "Disk", API, f"spec: {{forProvider: {{zone: {kept_random('spec', 'forProvider', 'zone')} }} }}"
        ),
        composed("Secret", "v1", f"data: {{k: {kept_random('data', 'k')} }}"),
    ],
)
async def test_a_value_that_a_template_makes_up_does_not_count(ci, template):
    await ci.save(*templated(template), widget())
    access, display = applying.Access(ProviderSettings()), SimpleNamespace(say=print)
    assert len(await applying.verified(ci, applying.load(ci.path), (), access, display)) == 4


@pytest.mark.parametrize(
    ("old", "new"),
    [("deny-", "allow-"), ("name: test", "name: production"), ("Orphan", "Delete"), ("team: a", "team: b")],
)
async def test_a_new_resource_has_to_be_the_same_in_what_the_plan_does_not_show(ci, old, new):
    spec = """spec:
      deletionPolicy: Orphan
      providerConfigRef: {name: test}
      forProvider:
        policy: deny-{{ .observed.composite.resource.metadata.uid }}
        diskIdSelector: {matchLabels: {team: a}}
    """
    template = composed("Server", API, spec)
    ci.add(*templated(template)[::2], XRD, XR_CRD, CLAIM_CRD)
    disks = [
        merged(manifest("Disk", f"disk-{team}"), {"metadata": {"labels": {"team": team}}}) for team in "ab"
    ]
    await ci.save(widget(), *disks)
    saved, access = applying.load(ci.path), applying.Access(ProviderSettings())
    assert await applying.verified(ci, saved, (), access, SimpleNamespace(say=print))
    assert not saved.unstable
    ci.edit("plain", {"spec": templated(template.replace(old, new))[2]["spec"]})
    assert "the new Server it: a value that the plan does not show has changed" in await ci.refusal()


async def test_a_value_that_is_new_in_every_plan_is_named_and_not_compared(ci):
    serials, size = count(), 1

    async def dry_run(desired):
        return DryRun(effects=[{"serial": next(serials), "size": size}])

    ci.cloud.dry_run = dry_run
    await ci.save(DISK)
    assert "does not compare them: effects[0].serial of Disk d" in ci.said[0]
    size = 2
    assert "effects[0].size was planned as 1, and is now 2" in await ci.refusal()
    size = 1
    assert await ci.apply_plan() == [("apply", "d")]


async def test_a_create_that_waits_for_a_held_resource_goes_ahead_with_its_deletion(ci):
    with_widget(ci)
    other = merged(COMPOSED_DISK, {"name": "other", "base": {"metadata": {"name": "fresh"}}})
    third = merged(other, {"name": "third", "base": {"metadata": {"name": "third"}}})
    plan = await ci.save(composing(other, third))
    assert {("hold", "Disk w-disk"), ("blocked", "Disk fresh")} <= set(actions(plan))
    assert {("delete", "Disk w-disk"), ("create", "Disk fresh")} <= set(actions(plan.saved))
    assert await ci.apply_plan() == [("apply", "plain"), ("patch", "w")]


async def test_an_incomplete_plan_takes_the_place_of_an_older_one_and_is_not_applied(ci):
    await ci.save(DISK)
    await ci.save(manifest("Server", "s", diskIdRef={"name": "lost"}), secret())
    assert "is incomplete, so it is not applied. Server s" in await ci.refusal()
    assert HUSH not in ci.path.read_text()


async def test_a_replacement_is_approved_after_the_files_and_shows_what_follows(ci):
    ci.reconciled(DISK)
    ci.reconciled(merged(following("s", "d"), {"spec": {"forProvider": {"diskId": "id-d"}}}))
    ci.edit("s", {"spec": {"managementPolicies": ["Observe", "Update"]}})
    plan = await ci.save(MOVED)
    assert actions(plan) == [("blocked", "Disk d")]
    assert plan.saved.approvals == plan.changes[0].approvals
    assert actions(plan.saved) == [("delete", "Disk d"), ("create", "Disk d"), ("update", "Server s")]
    assert fields(plan.saved.changes[2].fields) == {"diskId": ("id-d", SHOWN)}
    assert await ci.apply_plan() == [("apply", "d"), ("patch", "d")]
    assert annotations_of(ci.writes[1][2])[APPROVE_REPLACEMENT] == plan.saved.approvals[0].value


async def test_nothing_is_approved_if_an_object_is_refused(ci):
    ci.reconciled(DISK)
    await ci.save(MOVED, manifest("Disk", "other"))
    ci.refused.add("other")
    with pytest.raises(SailplaneError, match=r"change\.yaml:3: Disk other: a policy"):
        await ci.apply_plan()
    assert [verb for verb, *_ in ci.writes] == ["apply"]


async def test_the_approval_of_a_resource_that_was_made_anew_is_not_given(ci):
    ci.reconciled(DISK)
    await ci.save(MOVED)
    ci.edit("d", {"metadata": {"uid": "another"}})
    assert "no longer fits" in await ci.refusal()


async def test_an_approval_is_not_carried_if_the_change_would_wait_all_the_same(ci):
    ci.reconciled(DISK)
    ci.reconciled(manifest("Server", "s", diskId="id-d", diskIdRef={"name": "d"}))
    plan = await ci.save(manifest("Server", "s", diskId="id-d", diskIdRef={"name": "d"}), MOVED)
    assert not plan.saved.approvals and "no longer use the resource" in plan.saved.left_out[0].reason
    assert ("patch", "d") not in await ci.apply_plan()


@pytest.mark.parametrize("annotations", [{}, {APPROVE_REPLACEMENT: "r-stale"}])
async def test_an_approval_on_a_composed_resource_outlasts_its_xrs_apply(ci, annotations):
    with_widget(ci)
    base = {"metadata": {"annotations": annotations}, "spec": {"forProvider": {"zone": "b"}}}
    plan = await ci.save(composing(merged(COMPOSED_DISK, {"base": base})))
    assert [each for each in actions(plan.saved) if "Disk" in each[1]] == [
        ("delete", "Disk w-disk"),
        ("create", "Disk w-disk"),
    ]
    assert await ci.apply_plan() == [("apply", "plain"), ("patch", "w-disk")]


async def test_a_resource_that_the_plan_drops_is_approved_on_its_xr(ci):
    with_widget(ci)
    plan = await ci.save(composing(SERVER))
    assert ("hold", "Disk w-disk") in actions(plan) and ("delete", "Disk w-disk") in actions(plan.saved)
    assert await ci.apply_plan() == [("apply", "plain"), ("patch", "w")]


async def test_an_approval_that_an_earlier_plan_left_is_not_taken_for_a_typo(ci):
    with_widget(ci, annotations={APPROVE_DELETION: "d-earlier", APPROVED_BY_PLAN: "d-earlier"})
    plan = await ci.save(composing(SERVER))
    assert not plan.unknown and ("hold", "Disk w-disk") in actions(plan)


async def test_a_resource_that_was_held_before_is_not_destroyed(ci):
    with_widget(ci)
    ci.edit("w-disk", {"metadata": {"annotations": {HELD_AS: "d1"}}})
    plan = await ci.save(composing(SERVER))
    assert not plan.saved.approvals and plan.saved.left_out[0].subject == "Disk w-disk"
    assert await ci.apply_plan() == [("apply", "plain")]


async def test_a_new_object_of_the_files_adopts(ci):
    ci.cloud.resources["d"] = {"size": 1, "zone": "a"}
    assert actions((await ci.save(DISK)).saved) == [("adopt", "Disk d")]
    assert await ci.apply_plan() == [("apply", "d"), ("patch", "d")]
    assert annotations_of(ci.writes[1][2])[ADOPT] == "true"


async def test_a_composed_object_that_does_not_exist_yet_gets_no_approval(ci):
    ci.cloud.resources["taken"] = {"size": 1}
    named = merged(COMPOSED_DISK, {"base": {"metadata": {"name": "taken"}}})
    plan = await ci.save(definition(), composing(named), widget())
    assert not plan.saved.approvals and "does not exist yet" in plan.saved.left_out[0].reason


async def test_a_deletion_is_saved_by_name_and_fits_only_that_object(ci):
    ci.reconciled(DISK)
    await ci.save(manifest("Disk", "d", token=HUSH), manifest("Disk", "absent", token=HUSH), delete=True)
    assert HUSH not in ci.path.read_text()
    ci.edit("d", {"metadata": {"uid": "another"}})
    assert (
        "Disk d: a value that the plan does not show has changed, or the object has been made anew"
        in await ci.refusal()
    )
    ci.edit("d", {"metadata": {"uid": "uid-d"}})
    assert ("delete", "d") in await ci.apply_plan()


@pytest.mark.parametrize(
    "objects",
    [
        [secret()],
        [live_secret(HUSH)],
        [merged(secret("now"), {"metadata": {"annotations": {LAST_APPLIED: encoded(HUSH)}}})],
        [manifest("Disk", "d", token=HUSH)],
        [manifest("Disk", "d", spec={"initProvider": {"token": {"deep": [HUSH]}}})],
        [manifest("Foreign", "f", manifest=secret())],
        [manifest("Foreign", "f", manifest=secret(), note=f"it is {HUSH}")],
        [manifest("Foreign", "f", args=["--api-token", HUSH])],
        [manifest("Foreign", "f", env={"DB_PASSWORD": HUSH})],
        [manifest("Foreign", "f", url=f"postgres://app:{HUSH}@db/app")],
        [secret(), manifest("Foreign", "f", note=f"it is {HUSH}")],
        [*templated(composed("Secret", "v1", f"stringData: {{k: {HUSH}}}")), widget()],
        [*templated(composed("Secret", "v1", f"stringData: {{k: {HUSH}}}"))],
        [manifest("Foreign", "f", copy={LAST_APPLIED: json.dumps(live_secret(HUSH))})],
    ],
)
async def test_no_secret_is_saved_and_each_is_read_again(ci, objects):
    assert not (await ci.save(*objects)).unknown
    text = ci.path.read_text()
    assert HUSH not in text and encoded(HUSH) not in text and "uid-kube-system" not in text
    access, display = applying.Access(ProviderSettings()), SimpleNamespace(say=print)
    manifests = await applying.verified(ci, applying.load(ci.path), (), access, display)
    assert [each.obj for each in manifests] == objects


async def test_a_value_is_withheld_if_a_secret_that_the_plan_reads_has_it(ci):
    ci.add(merged(live_secret(HUSH), {"data": {"username": encoded("postgres")}}))
    copy = manifest("Foreign", "f", note=f"it is {HUSH}", engine="postgres")
    await ci.save(manifest("Server", "s", **PASSWORD), copy)
    assert HUSH not in ci.path.read_text()
    assert file.read(ci.path).inputs[1].withheld == [["spec", "forProvider", "note"]]
    assert ("apply", "f") in await ci.apply_plan()


async def test_a_secret_in_a_template_that_would_be_overwritten_has_to_be_the_same(ci):
    def with_secret(text):
        return templated(composed("Secret", "v1", f"stringData:\n  k: {text}"))

    ci.add(*with_secret("first-password"))
    await ci.save(with_secret(HUSH)[2])
    ci.edit("plain", {"spec": with_secret("second-password")[2]["spec"]})
    assert "Composition plain: a value that" in await ci.refusal()


@pytest.mark.parametrize(("key", "is_withheld"), [("pw", True), ("username", False)])
async def test_an_xrs_value_is_withheld_if_it_ends_up_as_a_secret(ci, key, is_withheld):
    body = f"stringData: {{{key}: {{{{ .observed.composite.resource.metadata.labels.word }}}} }}"
    await ci.save(*templated(composed("Secret", "v1", body)), widget(labels={"word": "hunter"}))
    assert ("hunter" not in ci.path.read_text()) is is_withheld


async def test_a_reset_that_is_held_back_is_approved_on_its_resource(ci):
    async def observe(desired):
        is_left_alone = ("deletionProtection",) in desired.ignored
        reset = Change("spec.forProvider.deletionProtection", True, False)
        return Observation(ExternalState("d", ci.cloud.resources["d"]), [] if is_left_alone else [reset])

    ci.reconciled(DISK)
    ci.cloud.observe = observe
    plan = await ci.save(DISK)
    assert (actions(plan), actions(plan.saved)) == ([("blocked", "Disk d")], [("update", "Disk d")])
    assert await ci.apply_plan() == [("apply", "d"), ("patch", "d")]
    assert APPROVE_DELETION in annotations_of(ci.writes[1][2])


async def test_secrets_come_from_other_files_only_if_they_are_the_planned_ones(ci):
    await ci.save(secret(), DISK)
    wrong, right = ci.files(secret("another")), ci.files(merged(secret(), {"type": "unplanned"}))
    ci.source.unlink()
    assert "Secret default/pw (planned from" in await ci.refusal()
    said = await ci.refusal(wrong)
    assert "Secret default/pw (read from" in said and "another" not in said
    await ci.apply_plan(right)
    assert [obj for *_, obj in ci.writes] == [secret(), DISK]


async def test_a_secret_that_the_cluster_has_already_needs_no_file(ci):
    ci.add(live_secret(HUSH))
    await ci.save(secret(), DISK)
    ci.source.write_text("not: [yaml")
    await ci.apply_plan()
    assert ci.writes[0][2] == secret()


async def test_many_secrets_share_a_few_digests(ci):
    secrets = [k.make("v1", "Secret", f"s{n:02}", stringData={"k": f"{HUSH}-{n}"}) for n in range(20)]
    await ci.save(*secrets)
    assert len(file.read(ci.path).withheld_values) == file.MOST_DIGESTS
    secrets[9]["stringData"]["k"] = "other"
    said = await ci.refusal(ci.files(*secrets))
    assert "one of Secret s01" in said and "s09" in said and "s00" not in said


async def test_a_hidden_value_that_would_be_overwritten_has_to_be_the_same(ci):
    ci.add(live_secret("first-password"))
    await ci.save(secret())
    ci.edit("pw", {"data": {"k": encoded("second-password")}})
    assert "Secret default/pw: a value that the plan does not show has changed" in await ci.refusal()


@pytest.mark.parametrize("action", ["create", "update"])
async def test_a_secret_that_would_be_sent_to_the_cloud_has_to_be_the_same(ci, action):
    server, observe = manifest("Server", "s", **PASSWORD), ci.cloud.observe

    async def with_another_password(desired):
        found = await observe(desired)
        return found and type(found)(
            found.state, [Change("spec.forProvider.passwordSecretRef", HIDDEN, HIDDEN)]
        )

    ci.cloud.observe = with_another_password
    ci.add(live_secret("first-password"))
    if action == "update":
        ci.reconciled(server)
    assert actions(await ci.save(server)) == [(action, "Server s")]
    ci.edit("pw", {"data": {"k": encoded("second-password")}})
    assert "Server s: a value that the plan does not show has changed" in await ci.refusal()


async def test_a_plan_of_another_cluster_is_refused(ci):
    await ci.save(DISK)
    ci.edit("kube-system", {"metadata": {"uid": "another"}})
    assert "is of another cluster: it was made for the context test" in await ci.refusal()


async def test_without_the_right_to_know_the_cluster_nothing_is_saved(ci):
    ci.forbidden.add("Namespace")
    with pytest.raises(SailplaneError, match="namespace kube-system, so it needs the right"):
        await ci.save(DISK)
    assert not ci.path.exists()


async def test_a_file_does_not_trust_itself(ci):
    await ci.save(DISK, trusts_files=True)
    assert "pass --trust-files here too" in await ci.refusal()
    assert await ci.apply_plan(trusts_files=True) == [("apply", "d")]


def resealed(change):
    def edit(data):
        whole = json.loads(data)
        change(whole["content"])
        return json.dumps(whole | {"checksum": file._checksum(whole["content"])}).encode()

    return edit


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[: len(data) // 2], "is damaged: it is cut short"),
        (lambda data: data.replace(b'"zone": "a"', b'"zone": "b"'), "is damaged: its checksum"),
        (lambda data: data.replace(b'"version": 1', b'"version": 2'), "has a newer format, version 2"),
        (lambda data: data.replace(b'"version": 1', b'"version": true'), "it has no valid version"),
        (lambda data: b"", "is not a saved plan"),
        (lambda data: b"\xff\x00\x80", "is not a saved plan"),
        (lambda data: b"[" * 100_000, "is not a saved plan"),
        (lambda data: b'{"changes": []}', "is not a saved plan"),
        (resealed(lambda content: content.pop("settings")), "is damaged: Object missing required field"),
        (resealed(lambda content: content["inputs"][0].update(object={})), "one of its objects is not valid"),
        (resealed(lambda content: content["inputs"][0].update(withheld=[["a", 1]])), "objects is not valid"),
        (resealed(lambda content: content["inputs"][0]["object"]["spec"].clear()), "result would differ"),
    ],
)
async def test_a_damaged_file_is_refused(ci, damage, said):
    await ci.save(DISK)
    ci.path.write_bytes(damage(ci.path.read_bytes()))
    assert said in await ci.refusal()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_file_survives_another_encoding_and_other_line_endings(ci, encoding):
    await ci.save(manifest("Disk", "d", zone="Zürich", size=1))
    ci.path.write_bytes(ci.path.read_text().replace("\n", "\r\n").encode(encoding))
    assert await ci.apply_plan() == [("apply", "d")]


@pytest.mark.parametrize(
    ("name", "said"), [("", "regular file"), ("a/b", "no folder"), ("change.yaml", "files to plan")]
)
async def test_a_plan_is_not_saved_where_that_would_do_harm(ci, name, said):
    ci.path = ci.path.parent / name
    with pytest.raises(SailplaneError, match=said):
        await ci.save(DISK)


@pytest.mark.parametrize(
    ("change", "settings", "kinds"),
    [
        (BIGGER, {}, set()),
        (MOVED, {}, {"replace", "blocked"}),
        (DISK, {"delete": True}, {"delete"}),
        (manifest("Disk", "kept"), {"delete": True}, {"orphan"}),
        (composing(SERVER), {}, {"delete", "blocked"}),
    ],
)
async def test_what_a_pipeline_can_fail_on(ci, change, settings, kinds):
    with_widget(ci)
    ci.reconciled(DISK)
    ci.reconciled(manifest("Disk", "kept", spec={"deletionPolicy": "Orphan"}))
    assert (
        set(failures(await ci.plan(change, **settings), ["delete", "replace", "blocked", "orphan"])) == kinds
    )


async def test_a_pipeline_fails_on_what_a_saved_plan_approves(ci):
    ci.reconciled(DISK)
    assert failures(await ci.save(MOVED), ["delete"]) == {"delete": ["Disk d"]}
