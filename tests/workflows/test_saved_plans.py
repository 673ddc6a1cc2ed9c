"""A pipeline as docs/pull-requests.md describes it, with the roles that the page gives."""

import asyncio
import json
import re
from pathlib import Path

import pytest
import yaml

from sailplane.api.objects import annotations_of
from sailplane.managed.annotations import ADOPT
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.packages import install
from tests.support.planning import actions, change_of
from tests.support.waiting import eventually

PAGE = Path(__file__).parents[2] / "docs/pull-requests.md"
CASE = Path(__file__).parent / "plan/cases/database"


def documented_roles(unique):
    """The page's roles, for accounts in the test's namespace and for the test's API group."""
    text = "---\n".join(re.findall(r"```yaml\n(apiVersion: rbac.*?)```", PAGE.read_text(), re.DOTALL))
    text = text.replace("namespace: ci", f"namespace: {unique}").replace(
        "example.org", f"{unique}.example.org"
    )
    return list(yaml.safe_load_all(re.sub("sailplane-(plan|apply)", rf"{unique}-\1", text)))


def reading_secrets(unique):
    """What the page adds for XRs whose resources write connection secrets."""
    api, rule = (
        "rbac.authorization.k8s.io/v1",
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]},
    )
    subjects = [{"kind": "ServiceAccount", "name": each, "namespace": unique} for each in ("plan", "apply")]
    role = {"apiGroup": api.partition("/")[0], "kind": "Role", "name": "secrets"}
    return [
        k.make(api, "Role", "secrets", unique, rules=[rule]),
        k.make(api, "RoleBinding", "secrets", unique, roleRef=role, subjects=subjects),
    ]


def case(name, unique):
    text = (CASE / name).read_text().replace("demo.example.org", f"{unique}.example.org")
    text = text.replace("{name: db}", f"{{name: {unique}}}").replace("crossplane-contrib-", "")
    return yaml.safe_load(text)


async def job(plane, kube, account, unique, folder):
    """Return a function that runs commands as the account, or without one as the administrator."""
    config = yaml.safe_load(plane.kubeconfig.read_text())
    if account:
        config["users"][0]["user"] = {"token": await kube.token_for(account, unique, 3600)}
    (path := folder / f"{account}.kubeconfig").write_text(json.dumps(config))

    async def run(*args, objects=(), code=0):
        files, text = ("-f", "-") if objects else (), "\n---\n".join(map(json.dumps, objects))
        done = await asyncio.to_thread(
            plane.sailplane, *args, *files, "--kubeconfig", path, stdin=text, check=False
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


async def team(plane, kube, unique, folder, *objects, users=("plan", "apply")):
    """Set up an XR and the page's two accounts. Return the XR, and the jobs that plan and that apply."""
    await asyncio.gather(install(kube, "function-go-templating"), install(kube, "function-auto-ready"))
    accounts = [k.make("v1", "ServiceAccount", each, unique) for each in ("plan", "apply")]
    db = k.make(f"{unique}.example.org/v1", "Db", unique, unique, spec={})
    own = [k.make("v1", "Namespace", unique), case("platform/xrd.yaml", unique), *objects, db]
    await asyncio.to_thread(plane.apply, [*accounts, *documented_roles(unique), *own], "--wait")
    return db, *[await job(plane, kube, each, unique, folder) for each in users]


# The documented roles do not cover the kinds that other tests install, so they are tried where no others run.
@pytest.mark.parametrize(
    "users", [("", ""), pytest.param(("plan", "apply"), marks=pytest.mark.sweep)], ids=["admin", "roles"]
)
async def test_a_saved_plan_applies_a_replacement(plane, kube, unique, tmp_path, users):
    def composing(block):
        vpc = resource("VPC.ec2", "vpc", unique, cidrBlock=block)
        vpc["metadata"] = {"annotations": {"gotemplating.fn.crossplane.io/composition-resource-name": "vpc"}}
        composition = case("platform/composition.yaml", unique)
        composition["spec"]["pipeline"][0]["input"]["inline"]["template"] = json.dumps(vpc)
        return composition

    def vpcs_with(block):
        return plane.aws("ec2").describe_vpcs(Filters=[{"Name": "cidr", "Values": [block]}])["Vpcs"]

    await asyncio.to_thread(with_aws, plane, "ec2")
    db, planner, applier = await team(plane, kube, unique, tmp_path, composing("10.171.0.0/16"), users=users)
    saved, edited = tmp_path / "change.plan", composing("10.172.0.0/16")
    done, *_ = await asyncio.gather(
        planner("plan", "--fail-on", "replace", "--out", saved, objects=[edited], code=3),
        planner("plan", objects=[case("xrd-stricter.yaml", unique), db | {"spec": {"gb": 21}}]),
        planner(
            "plan", "--delete", "--fail-on", "delete", objects=[case("platform/xrd.yaml", unique)], code=3
        ),
    )
    assert done.stdout.startswith("Applying this saved plan gives 1 approval, and destroys")
    await applier("apply", "--plan", saved, "--wait")
    assert vpcs_with("10.172.0.0/16") and not vpcs_with("10.171.0.0/16")
    await k.delete(kube, db)


@pytest.mark.sweep
async def test_a_changed_engine_fails_the_pipeline_and_a_saved_plan_replaces_the_database(
    plane, kube, unique, tmp_path
):
    await asyncio.to_thread(with_aws, plane, "rds", "sqs")
    composition = case("platform/composition.yaml", unique)
    password = k.make("v1", "Secret", "pw", unique, stringData={"password": "firstPassword1"})
    db, planner, applier = await team(
        plane, kube, unique, tmp_path, composition, password, *reading_secrets(unique)
    )
    engine, saved = case("engine.yaml", unique), tmp_path / "change.plan"

    flags = "--fail-on", "delete,replace,blocked", "--detailed-exitcode", "-o", "json", "--out", saved
    done = await planner("plan", *flags, objects=[engine], code=3)
    plan = json.loads(done.stdout)
    blocked = change_of(plan, "Instance")
    assert (blocked["action"], blocked["replacement"]) == ("blocked", True)
    assert f"--fail-on replace: Instance {unique}/{blocked['name']}" in done.stderr
    assert plan["saved"]["approvals"] == blocked["approvals"] != []
    assert {("Instance", "delete"), ("Instance", "create")} <= set(actions(plan["saved"]))
    assert "firstPassword1" not in saved.read_text()

    await applier("apply", "--plan", saved, "--wait")
    (instance,) = plane.aws("rds").describe_db_instances(DBInstanceIdentifier=unique)["DBInstances"]
    assert instance["Engine"] == "mysql"
    again, _ = await asyncio.gather(
        applier("apply", "--plan", saved, code=1),
        planner("plan", "--fail-on", "blocked", "--detailed-exitcode", objects=[engine]),
    )
    assert "was planned as blocked in the cloud, and is now no change" in again.stderr
    await k.delete(kube, db)


@pytest.mark.sweep
async def test_a_saved_plan_adopts_once_and_notices_that_the_cloud_has_moved(plane, kube, unique, tmp_path):
    await asyncio.to_thread(with_aws, plane, "sqs")
    sqs, saved = plane.aws("sqs"), tmp_path / "change.plan"
    url = sqs.create_queue(QueueName=unique, Attributes={"DelaySeconds": "5"})["QueueUrl"]
    queue = resource("Queue.sqs", unique, delaySeconds=10)
    queue["spec"]["forProvider"]["name"] = unique

    def run(*args, **options):
        return asyncio.to_thread(plane.sailplane, *args, **options)

    said = (await run("plan", "-f", "-", "--out", saved, stdin=json.dumps(queue))).stdout
    assert f"{ADOPT}=true on Queue {unique}" in said
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "6"})
    refused = await run("apply", "--plan", saved, check=False)
    assert refused.returncode == 1 and "was planned as 5 => 10, and is now 6 => 10" in refused.stderr
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"DelaySeconds": "5"})
    await run("apply", "--plan", saved, "--wait")
    delay = {"QueueUrl": url, "AttributeNames": ["DelaySeconds"]}
    await eventually(lambda: sqs.get_queue_attributes(**delay)["Attributes"] == {"DelaySeconds": "10"})
    assert ADOPT not in annotations_of(await k.read(kube, queue))
    await k.delete(kube, queue)
