import asyncio
import json

import pytest

from sailplane.api.objects import GVK, Ref, clone
from sailplane.managed.contract import ManagedKind
from sailplane.workflows.plan import printing
from sailplane.workflows.plan.results import Caveat, Change, Field, Plan, differences
from sailplane.workflows.plan.server_side_apply import applied
from sailplane.workflows.plan.simulated_cluster import Entry
from sailplane.workflows.plan.stored_state import beyond_stored_state
from sailplane.workflows.plan.summary import add_own_difference
from tests.support import objects as k
from tests.support.aws import last_call, resource, with_aws, writes_about
from tests.support.packages import install
from tests.support.planning import actions, change_of, fields, planned
from tests.support.providers import EXAMPLES
from tests.support.waiting import eventually

LATER = "(known after apply)"


def test_an_apply_removes_only_what_its_manager_alone_owns():
    def entry(manager, *keys):
        return {"manager": manager, "fieldsV1": {"f:data": {f"f:{key}": {} for key in keys}}}

    live = k.make("v1", "ConfigMap", "a", data=dict.fromkeys(("kept", "dropped", "shared", "theirs"), "1"))
    live["metadata"]["managedFields"] = [
        entry("us", "kept", "dropped", "shared"),
        entry("them", "shared", "theirs"),
    ]
    assert applied(live, k.make("v1", "ConfigMap", "a", data={"kept": "2"}), ["us"], {})["data"] == {
        "kept": "2",
        "shared": "1",
        "theirs": "1",
    }
    assert applied(live, k.make("v1", "ConfigMap", "a"), ["us"], {})["data"] == {"shared": "1", "theirs": "1"}


def test_lists_are_compared_by_name_but_their_order_counts():
    a, b, c = ({"name": name} for name in "abc")
    assert list(differences([a, b, c], [a, c])) == [Field("[1].name", "b", None)]
    assert len(list(differences([a, b], [b, a]))) == 2


@pytest.mark.parametrize("section", ["forProvider", "initProvider"])
@pytest.mark.parametrize("is_new", [True, False])
def test_a_resource_that_no_provider_has_judged_keeps_its_inline_secrets(section, is_new):
    def release(word):
        parameters = {
            "values": {"db": {"word": word}},
            "set": [{"name": "a", "value": word}],
            "chart": word[-1],
        }
        return k.make("a.org/v1", "Release", "a", spec={section: parameters})

    entry = Entry(Ref.of(release("hush-2")), None if is_new else release("hush-1"), release("hush-2"))
    kind = ManagedKind(entry.ref.gvk, None, sensitive=[("values",), ("set", "*", "value")])
    add_own_difference(change := Change("none", "a.org/v1", "Release", "a", ""), entry, kind)
    shown = {each.path.removeprefix(f"spec.{section}."): each.after for each in change.fields}
    assert "hush" not in repr(change.fields)
    assert (shown["values.db.word"], shown["set[0].value"], shown["chart"]) == (
        "(sensitive)",
        "(sensitive)",
        "2",
    )


def test_users_text_stays_text():
    nasty = "\x1b[31m<img src=x>\n```\n# Heading"
    plan = Plan(
        [Change("update", "v1", "Thing", nasty, "", [Field("a", 1, nasty)], notes=[nasty])],
        [Caveat(nasty, nasty)],
        [],
    )
    assert "\x1b" not in "".join(text for _, text in printing.lines(plan))
    head, body, tail = printing.markdown(plan).split("````")
    assert "<img" in body and "<img" not in head + tail and "incomplete" in head


def test_an_incomplete_plan_never_says_no_changes():
    assert printing.summary(Plan([], [], [])) == "No changes."
    for plan in (Plan([], [Caveat("a", "b")], []), Plan([], [], [Caveat("a", "b")])):
        assert "no changes" not in printing.summary(plan).lower()


@pytest.mark.parametrize(
    ("was", "annotations", "policies", "said"),
    [
        (["*"], {}, ["*"], ""),
        (["*"], {"sailplane.dev/approve-replacement": "r1"}, ["*"], "It approves a replacement"),
        (["*"], {"crossplane.io/external-name": "other"}, ["*"], "Its external name changes"),
        (["Observe"], {}, ["*"], "It begins to update its resource"),
        (None, {}, ["Observe"], "It is to take up a resource that exists"),
        (None, {"crossplane.io/external-name": ""}, ["*"], ""),
    ],
)
def test_what_stored_state_cannot_tell(was, annotations, policies, said):
    def thing(policies, annotations):
        return {
            "metadata": {"annotations": {"crossplane.io/external-name": "one"} | annotations},
            "spec": {"managementPolicies": policies},
            "status": {"conditions": [{"type": "Ready", "status": "True"}]},
        }

    kind = ManagedKind(GVK("a.org", "v1", "Thing"), None)
    assert beyond_stored_state(was and thing(was, {}), thing(policies, annotations), kind) == said


async def test_odd_compositions(plane, unique):
    def composition(name, **more):
        return k.make("apiextensions.crossplane.io/v1", "Composition", name, **more)

    inline = {"apiVersion": "v1", "kind": "Secret", "stringData": {"a.b": "hush-hush", "c": "hush-hush"}}
    spec = {
        "compositeTypeRef": {"apiVersion": f"{unique}.example.org/v1", "kind": "Thing"},
        "pipeline": [{"step": "a", "functionRef": {"name": "f"}, "input": inline}],
    }
    plan = await planned(plane, composition(unique, spec=spec), composition(f"{unique}-without-spec"))
    assert actions(plan) == [("Composition", "create")] * 2 and "hush" not in json.dumps(plan)


def network(group, name):
    """The example, under a group of its own and with a claim."""
    files = [
        EXAMPLES / "network/platform" / each
        for each in sorted(p.name for p in (EXAMPLES / "network/platform").iterdir())
    ]
    found = {
        each["kind"]: json.loads(json.dumps(each).replace("example.org", group))
        for each in k.documents(*files)
    }
    xrd, composition = found["CompositeResourceDefinition"], found["Composition"]
    xrd["apiVersion"] = "apiextensions.crossplane.io/v1"
    xrd["spec"] |= {"scope": "LegacyCluster", "claimNames": {"kind": "Net", "plural": "nets"}}
    del composition["spec"]["pipeline"][0]["input"]["resources"][2:]
    return (
        xrd,
        composition,
        k.make(f"{group}/v1", "Net", name, "default", spec={"region": "us-east-1", "range": 61}),
    )


async def test_from_a_claim_to_the_cloud(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "ec2")
    await install(kube, "function-patch-and-transform")
    xrd, composition, claim = network(f"{unique}.example.org", unique)
    first = await planned(plane, xrd, composition, claim, flags=["--detailed-exitcode"], code=2)
    assert {kind for kind, action in actions(first) if action == "create"} >= {
        "Net",
        "Network",
        "VPC",
        "Subnet",
    }
    assert (
        fields(change_of(first, "Subnet"))["vpcId"] == (None, LATER)
        and change_of(first, "VPC")["name"] == f"{unique}-*"
    )
    await asyncio.to_thread(plane.apply, [xrd, composition, claim], "--wait")

    edited, start = clone(composition), last_call(plane)
    vpc = edited["spec"]["pipeline"][0]["input"]["resources"][0]
    vpc["base"]["spec"] = {"forProvider": {"tags": {"team": "a"}}}
    edited["spec"]["pipeline"][0]["input"]["resources"] = [vpc]
    same, moved, stored, reshaped, going = await asyncio.gather(
        planned(plane, xrd, composition, claim, flags=["--detailed-exitcode"]),
        planned(plane, claim | {"spec": claim["spec"] | {"range": 62}}),
        planned(plane, claim | {"spec": claim["spec"] | {"range": 62}}, flags=["--no-refresh"]),
        planned(plane, edited),
        planned(plane, claim, flags=["--delete"]),
    )
    assert not actions(same) and not writes_about(plane.aws_calls(start), unique, "10.61.", "10.62.")
    for plan in (moved, stored):
        assert ("VPC", "blocked") in actions(plan)
        assert fields(change_of(plan, "VPC"))["cidrBlock"] == ("10.61.0.0/16", "10.62.0.0/16")
    # A plan also previews other tests' objects that have references, so only this test's are looked at.
    assert unique in str(stored["driftUnchecked"]) and unique not in str(moved["driftUnchecked"])
    assert actions(reshaped) == [("Composition", "update"), ("Subnet", "delete"), ("VPC", "update")]
    assert fields(change_of(reshaped, "VPC")) == {"tags[team]": (None, "a")}
    assert actions(going) == [(kind, "delete") for kind in ("Net", "Network", "Subnet", "VPC")]
    await k.delete(kube, claim)


async def test_drift_secrets_orphans_and_gaps(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "ec2")
    slow = {"crossplane.io/poll-interval": "1h"}
    vpc = resource(
        "VPC.ec2",
        unique,
        annotations=slow,
        spec={"deletionPolicy": "Orphan"},
        cidrBlock="10.63.0.0/16",
        tags={"a": "1", "b": "1"},
    )
    secret = k.make("v1", "Secret", unique, "default", stringData={"word": "first-secret"})
    await asyncio.to_thread(plane.apply, [vpc, secret], "--wait")
    await k.holds(kube, vpc, lambda live: live["spec"]["forProvider"].get("instanceTenancy"))
    vpc_id = k.external_name(await k.read(kube, vpc))

    async def plan_with_drift():
        """Cause drift, and plan.

        This is retried, since other tests touch the ProviderConfig. That wakes the controller, which repairs the drift.
        """
        plane.aws("ec2").create_tags(Resources=[vpc_id], Tags=[{"Key": "a", "Value": "drift"}])
        found = await planned(plane, vpc, secret | {"stringData": {"word": "second-secret"}})
        return change_of(found, "VPC")["drift"] and found

    vpc["spec"]["forProvider"]["tags"]["b"] = "2"
    stray = resource("Subnet.ec2", unique, cidrBlock="10.63.1.0/24", vpcIdRef={"name": "nowhere"})
    edit, going, gap = await asyncio.gather(
        eventually(plan_with_drift, 240),
        planned(plane, vpc, flags=["--delete"]),
        planned(plane, stray, code=1),
    )
    assert fields(change_of(edit, "VPC")) == {"tags[b]": ("1", "2")}
    assert fields(change_of(edit, "VPC"), "drift") == {"tags[a]": ("drift", "1")}
    assert fields(change_of(edit, "Secret")) == {"data.word": ("(sensitive)", "(sensitive)")}
    assert actions(going) == [("VPC", "orphan")] and "there is no VPC nowhere" in gap["unknown"][0]["reason"]
    await k.delete(kube, vpc)


def test_wrong_usage_is_not_taken_for_changes(plane):
    assert plane.sailplane("plan", "--detailed-exitcode", check=False).returncode == 1
    assert plane.sailplane("plan", check=False).returncode == 2
