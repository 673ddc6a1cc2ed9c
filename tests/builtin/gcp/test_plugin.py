"""The real Google plugin on the emulator, called as the managed reconciler calls it."""

import json
import subprocess
import sys
import urllib.request
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from unittest.mock import AsyncMock

import psutil
import pytest
import pytest_asyncio

from sailplane.builtin.providers.catalog.emulator_proxy import EmulatorProxy
from sailplane.builtin.providers.gcp.auth import plain_endpoints
from sailplane.builtin.providers.gcp.catalog import catalog
from sailplane.builtin.table import catalog_provider
from sailplane.clock import now, timestamp
from sailplane.errors import SailplaneError
from sailplane.formats import yaml
from sailplane.local.ports import HOST, choose_ports
from sailplane.managed.annotations import CREATE_PENDING
from sailplane.managed.contract import CreateFailed, Desired, OwnerTagState, SavedState
from sailplane.managed.fields.rules import guarded
from sailplane.managed.provider import CloudSettings, ProviderSettings
from sailplane.terraform.catalog.managed_kind import managed_kind
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.process import PluginGone
from sailplane.terraform.plugin.values import PluginError, State
from sailplane.terraform.state import deletion_options
from sailplane.terraform.state.deletion_options import state_to_delete
from tests.support.objects import make
from tests.support.plane import emulator_calls, emulator_event
from tests.support.reader import Snapshot
from tests.support.waiting import block_until

pytestmark = [pytest.mark.integration, pytest.mark.asyncio(loop_scope="module")]

PROJECT = "home-project"


class Resource:
    """One object. It remembers its status and saved state between calls, as the reconciler would store them."""

    def __init__(self, gcp, kind, name, parameters):
        kind, _, service = kind.partition(".")
        self.gcp, self.parameters, self.state = gcp, parameters, None
        self.kind = catalog.find(f"{service}.gcp.upbound.io", kind)
        self.name = name if self.kind.row.naming.argument else ""
        self.obj = make(f"{self.kind.group}/{self.kind.storage}", kind, name)
        self.obj["metadata"]["uid"] = f"uid-{name}"

    @asynccontextmanager
    async def connected(self):
        status = {"atProvider": self.state.at_provider if self.state else {}}
        obj = self.obj | {"spec": {"forProvider": self.parameters}, "status": status}
        saved = self.state.saved_state if self.state else SavedState()
        async with self.gcp.provider.connect(self.kind, obj, self.gcp.reader) as external:
            yield external, Desired(obj, self.parameters, self.name, saved)

    async def create(self):
        async with self.connected() as (external, desired):
            self.state = await external.create(desired)
        self.name = self.state.external_name
        return self

    async def observe(self):
        async with self.connected() as (external, desired):
            if found := await external.observe(desired):
                self.state = found.state
            return found

    async def changes(self):
        return [each.path.removeprefix("spec.forProvider.") for each in (await self.observe()).changes]

    async def update(self):
        async with self.connected() as (external, desired):
            assert (await external.observe(desired)).changes
            self.state = await external.update(desired)

    async def delete(self):
        async with self.connected() as (external, desired):
            await external.observe(desired := replace(desired, compare=False))
            await external.delete(desired)

    async def search(self):
        self.obj["metadata"]["annotations"] = {CREATE_PENDING: timestamp(now())}
        async with self.connected() as (external, desired):
            return await external.search(desired)

    def forgetting(self):
        """As after a switch from upstream, or a loss of the status: the resource has to be imported."""
        self.state = None
        return self


class Gcp:
    def __init__(self, url):
        self.url = url
        self.provider = catalog_provider("gcp", ProviderSettings(clouds={"gcp": CloudSettings(url)}))
        spec = {"projectID": PROJECT, "credentials": {"source": "InjectedIdentity"}}
        self.reader = Snapshot([make("gcp.upbound.io/v1beta1", "ProviderConfig", "default", spec=spec)])

    def __call__(self, kind, name, /, **parameters):
        return Resource(self, kind, name, parameters)

    def set(self, id_, **patch):
        emulator_event(self.url, "set", id=id_, patch=patch)

    def post(self, host, path, **body):
        """Makes a resource directly, for the types whose create in the plugin sleeps for ten seconds."""
        return self.send("POST", host, path, **body)["name"]

    def send(self, method, host, path, **body):
        headers = {"Host": host, "Content-Type": "application/json"}
        with urllib.request.urlopen(
            urllib.request.Request(self.url + path, json.dumps(body).encode(), headers, method=method)
        ) as answer:
            return json.load(answer)

    def stored(self, id_):
        return emulator_event(self.url, "list", prefix=id_).get(id_)

    @asynccontextmanager
    async def failing(self, reason, match):
        emulator_event(self.url, "fail", reason=reason, match=match, times=1000)
        try:
            yield
        finally:
            emulator_event(self.url, "fail", reason=reason, match=match, times=0)


@pytest.fixture(scope="module")
def url():
    """An emulator of its own, since these tests need no control plane, and one checks all of its calls."""
    port = choose_ports(["gcp"], {}, {})["gcp"]

    def answers():
        with suppress(OSError), urllib.request.urlopen(f"http://{HOST}:{port}/_sailplane/health"):
            return True

    with subprocess.Popen([sys.executable, "-m", "sailplane.local.emulator.gcp", str(port)]) as process:
        block_until(lambda: process.poll() is not None or answers())
        yield f"http://{HOST}:{port}"
        process.terminate()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def gcp(url):
    yield (made := Gcp(url))
    await made.provider.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def database(gcp):
    settings = {"tier": "db-f1-micro", "diskSize": 20}
    parameters = {"region": "us-central1", "databaseVersion": "POSTGRES_15", "settings": settings}
    return await gcp("DatabaseInstance.sql", "db", deletionProtection=False, **parameters).create()


async def test_labels_are_compared_by_what_gcp_has_and_those_of_others_are_kept(gcp):
    topic, id_ = (
        await gcp("Topic.pubsub", "labelled", labels={"a": "1", "b": "2"}).create(),
        (f"pubsub/projects/{PROJECT}/topics/labelled"),
    )
    gcp.set(id_, labels={"theirs": "x", "goog-terraform-provisioned": "true"})
    assert await topic.changes() == await topic.forgetting().changes() == []
    assert (topic.state.owner_tag, topic.state.at_provider["labels"]) == (
        OwnerTagState.OWN,
        {"a": "1", "b": "2"},
    )

    topic.parameters["labels"] = {"a": "3"}
    assert await topic.changes() == ["labels[a]", "labels[b]"]
    await topic.update()
    labels = gcp.stored(id_)["labels"]
    assert labels.pop("sailplane-owner") and labels == {
        "a": "3",
        "theirs": "x",
        "goog-terraform-provisioned": "true",
        "sailplane-uid": "uid-labelled",
    }


async def test_a_resource_of_upstreams_needs_no_write_and_one_of_another_object_gets_the_new_name(gcp):
    bucket = await gcp(
        "Bucket.storage", "taken", location="eu", forceDestroy=True, labels={"a": "1"}
    ).create()
    other = gcp("Bucket.storage", "taken", **bucket.parameters)
    other.obj["metadata"] |= {"name": "other", "uid": "uid-other"}
    assert await other.changes() == ["labels[sailplane-owner]"]
    assert (other.state.owner_tag, other.state.identity) == (OwnerTagState.OTHER, bucket.state.identity)

    upstreams = {"sailplane-owner": None, "sailplane-uid": None, "goog-terraform-provisioned": "true"}
    gcp.set("storage/b/taken", labels=upstreams)
    assert await other.forgetting().changes() == []
    assert other.state.owner_tag is OwnerTagState.MISSING


async def test_many_projects_share_one_more_plugin_and_nothing_asks_for_a_login(gcp):
    def plugins():
        return {each.pid for each in psutil.Process().children() if "provider-google" in each.cmdline()[0]}

    home = await (await gcp("Topic.pubsub", "spread").create()).observe()
    assert home.late_init["project"] == PROJECT
    before, identities = plugins(), {home.state.identity}
    for project in ("project-a", "project-b", "project-c"):
        topic = await gcp("Topic.pubsub", "spread", project=project).create()
        assert await topic.forgetting().changes() == []
        assert topic.state.connection_details["id"].decode() == f"projects/{project}/topics/spread"
        identities.add(topic.state.identity)
        await topic.delete()
    assert (len(plugins() - before), len(identities)) == (1, 4)
    assert not [
        each
        for each in emulator_calls(gcp.url)
        if "computeMetadata" in each["path"] or "token" in each["path"]
    ]


async def test_a_parent_in_another_project_is_no_reason_for_a_replacement(gcp):
    topic = await gcp("Topic.pubsub", "far", project="project-far").create()
    grant = {"topic": topic.state.at_provider["id"], "role": "roles/viewer", "member": "user:a@example.com"}
    member = await gcp("TopicIAMMember.pubsub", "far", **grant).create()
    identity = member.state.identity
    assert await member.changes() == await member.forgetting().changes() == []
    assert member.state.identity == identity


async def test_a_database_is_ready_by_its_state_and_may_grow(gcp, database):
    id_ = f"sqladmin/projects/{PROJECT}/instances/db"
    gcp.set(id_, state="PENDING_CREATE", settings={"dataDiskSizeGb": "35"})
    found = await database.forgetting().observe()
    assert (found.changes, found.unready) == ([], "GCP reports the state PENDING_CREATE.")
    assert [(each.path, each.before) for each in found.downgrades] == [
        ("spec.forProvider.settings.diskSize", 35)
    ]
    gcp.set(id_, state="RUNNABLE")
    assert (await database.observe()).unready == ""
    assert database.state.connection_details["connectionName"].decode() == f"{PROJECT}:us-central1:db"


async def test_a_cluster_is_upgraded_and_scaled_by_gke_and_protected_until_its_manifest_says_otherwise(gcp):
    place = {"location": "us-central1-a"}
    cluster = await gcp("Cluster.container", "gke", initialNodeCount=1, **place).create()
    kubeconfig = yaml.load(cluster.state.connection_details["kubeconfig"])
    assert (
        kubeconfig["clusters"][0]["cluster"]["server"] == f"https://{cluster.state.at_provider['endpoint']}"
    )
    scaling = {"autoscaling": {"minNodeCount": 1, "maxNodeCount": 5}, "nodeCount": 1}
    pool = await gcp(
        "NodePool.container", "work", cluster=cluster.state.at_provider["id"], **place, **scaling
    ).create()
    identity = pool.state.identity
    pool.parameters |= {"nodeCount": 3, "version": "1.20.1-gke.1", "initialNodeCount": 4}
    assert await pool.changes() == await pool.forgetting().changes() == []
    assert pool.state.identity == identity

    # The plugin's process keeps each pool that it has listed.
    host = "container.googleapis.com"
    operation = gcp.send("DELETE", host, f"/v1/{pool.state.at_provider['id']}")["name"]
    gcp.send("GET", host, f"/v1/projects/{PROJECT}/locations/us-central1-a/operations/{operation}")
    assert await pool.observe() is None

    with pytest.raises(
        SailplaneError, match=r"To delete it, set spec\.forProvider\.deletionProtection to false"
    ):
        await cluster.delete()
    cluster.parameters["deletionProtection"] = False
    assert await cluster.forgetting().changes() == []
    await cluster.delete()
    assert await cluster.observe() is None
    assert await gcp("NodePool.container", "other", **pool.parameters).observe() is None


async def test_a_project_is_deleted_only_if_its_manifest_allows_that(gcp):
    """A read of a project needs the billing API, which the emulator lacks, so this starts from a made-up state."""
    found = {"id": "projects/made", "project_id": "made", "name": "Made project", "deletion_policy": "DELETE"}
    async with gcp("Project.cloudplatform", "made").connected() as (external, desired):
        values = await state_to_delete(external._plugin, "google_project", found, {})
        with pytest.raises(SailplaneError) as caught:
            await external._plugin.destroy("google_project", State(values))
        assert external._explain(caught.value, desired).endswith(
            "set spec.forProvider.deletionPolicy to DELETE"
        )


async def test_a_deletion_policy_stays_if_the_plugin_does_not_tell_its_default(gcp, monkeypatch):
    found = {"id": "projects/kept", "project_id": "kept", "name": "Kept", "deletion_policy": "PREVENT"}
    monkeypatch.setattr(deletion_options, "plan_config", AsyncMock(side_effect=PluginError([])))
    async with gcp("Project.cloudplatform", "kept").connected() as (external, _):
        values = await state_to_delete(external._plugin, "google_project", found, {})
    assert values["deletion_policy"] == "PREVENT"


@pytest.mark.parametrize(
    ("reason", "cure"),
    [
        ("credentials", "Renew the credentials of the ProviderConfig"),
        ("expired", "Renew the credentials of the ProviderConfig"),
        ("disabled", r"gcloud services enable compute\.googleapis\.com --project \d+"),
        ("denied", r"a role with compute\.networks\.(get|create)"),
        ("quota", "ask for more"),
    ],
)
async def test_a_refusal_has_its_cure_and_is_neither_absence_nor_a_create_in_doubt(gcp, reason, cure):
    network = gcp("Network.compute", reason)
    async with gcp.failing(reason, "/global/networks"):
        with pytest.raises(SailplaneError, match=cure) as caught:
            await network.observe()
        with pytest.raises(CreateFailed, match=cure):
            await network.create()
    assert "@type" not in str(caught.value)


async def test_a_user_whom_the_login_may_not_list_is_not_taken_to_be_gone(gcp, database):
    user = await gcp("User.sql", "app", instance="db", passwordSecretRef="long-enough").create()
    assert user.state.connection_details["password"] == b"long-enough"
    async with gcp.failing("denied", "instances/db/users"):
        for each in (user, gcp("User.sql", "app", instance="db")):
            with pytest.raises(SailplaneError, match="Error 403"):
                await each.observe()
    await user.delete()
    assert await user.observe() is None
    for kind in ("User.sql", "Database.sql"):
        assert await gcp(kind, "app", instance="never-made").observe() is None


async def test_a_password_policy_that_no_update_would_send_needs_a_replacement(gcp, database):
    policy = {"allowedFailedAttempts": 3, "enablePasswordVerification": False}
    user = await gcp(
        "User.sql", "strict", instance="db", passwordSecretRef="long-enough", passwordPolicy=policy
    ).create()
    assert await user.changes() == await user.forgetting().changes() == []
    policy["allowedFailedAttempts"] = 5
    assert [each.immutable for each in (await user.observe()).changes] == [True]


async def test_a_key_is_neither_taken_to_be_gone_nor_made_twice(gcp):
    account = gcp.post("iam.googleapis.com", f"/v1/projects/{PROJECT}/serviceAccounts", accountId="robot-one")
    lost = gcp("ServiceAccountKey.cloudplatform", "lost", serviceAccountId=account)
    assert (await lost.search()).is_conclusive
    key = gcp("ServiceAccountKey.cloudplatform", "key", serviceAccountId=account)
    key.name = gcp.post("iam.googleapis.com", f"/v1/{account}/keys")
    assert await key.changes() == []
    found = await lost.search()
    assert not (found.is_conclusive or found.external_name) and key.name.rpartition("/")[2] in found.doubt

    async with gcp.failing("disabled", "/keys/"):
        with pytest.raises(SailplaneError, match=r"gcloud services enable iam\.googleapis\.com"):
            await key.observe()
    await key.delete()
    assert await key.observe() is None


async def test_the_version_of_an_interrupted_create_is_found_by_its_data(gcp):
    secret = (
        await gcp("Secret.secretmanager", "versions", replication={"auto": {}}).create()
    ).state.at_provider["id"]

    def version(data):
        return gcp("SecretVersion.secretmanager", "version", secret=secret, secretDataSecretRef=data)

    await version("theirs").create()
    assert (await version("ours").search()).is_conclusive
    made = await version("ours").create()
    assert (await version("ours").search()).external_name == made.name
    identity = made.state.identity
    assert await made.forgetting().changes() == [] and made.state.identity == identity


async def test_an_import_takes_a_self_link_and_gives_the_users_labels(gcp):
    address = await gcp("Address.compute", "ip", region="us-central1", labels={"team": "a"}).create()
    async with gcp("Address.compute", "import").connected() as (external, desired):
        values = await external.fetch(replace(desired, external_name=address.state.at_provider["selfLink"]))
        state, parameters = await external.describe(replace(desired, external_name=""), values)
    assert (state.external_name, parameters["region"]) == ("ip", "us-central1")
    assert gcp.provider.family.imported(values) == ("", {"labels": {"team": "a"}})


async def test_an_import_keeps_a_false_whose_default_is_true(gcp):
    network = await gcp("Network.compute", "custom", autoCreateSubnetworks=False).create()
    async with gcp("Network.compute", "custom").connected() as (external, desired):
        values = await external.fetch(replace(desired, external_name=network.state.at_provider["selfLink"]))
        assert await external.zeros_to_keep(desired, values) == {"autoCreateSubnetworks": False}


async def test_a_plugin_that_does_not_trust_the_emulator_reaches_it_as_on_macos(gcp, monkeypatch):
    variables = await EmulatorProxy(gcp.url, "GCP").environment() | {"SSL_CERT_FILE": "/dev/null"}
    monkeypatch.setattr(EmulatorProxy, "environment", AsyncMock(return_value=variables))
    monkeypatch.setattr(plain_endpoints, "IS_NEEDED", True)
    network = await gcp("Network.compute", "plain", autoCreateSubnetworks=False).create()
    place = {"region": "us-central1", "network": network.state.at_provider["selfLink"]}
    subnet = await gcp("Subnetwork.compute", "plain", ipCidrRange="10.0.0.0/24", **place).create()
    bucket = await gcp("Bucket.storage", "plain", location="EU").create()
    assert [await each.forgetting().changes() for each in (network, subnet, bucket)] == [[], [], []]


async def test_an_autopilot_cluster_may_ask_for_what_it_always_has(gcp):
    parameters = {"location": "us-central1", "enableAutopilot": True, "enableIntranodeVisibility": True}
    cluster = await gcp("Cluster.container", "auto", **parameters).create()
    assert await cluster.changes() == await cluster.forgetting().changes() == []


async def test_a_project_without_the_objects_label_is_not_taken_for_its_lost_create(gcp):
    project = gcp("Project.cloudplatform", "theirs", projectId="their-project", name="Theirs")
    async with gcp.failing("denied", "projects/their-project"):
        assert (await project.search()).is_conclusive
    found = await project.search()
    assert (found.is_conclusive, found.external_name) == (True, "")


async def test_an_absent_path_is_not_looked_for_by_its_last_part(gcp):
    parameters = {"orgId": "123", "roleId": "reader", "title": "Reader", "permissions": ["iam.roles.list"]}
    role = gcp("OrganizationIAMCustomRole.cloudplatform", "role", **parameters)
    async with role.connected() as (external, desired):
        assert await external.occupant(desired) is None
    await role.create()
    assert (role.name, await role.changes()) == ("organizations/123/roles/reader", [])


async def test_the_copy_that_a_resent_create_makes_is_named(gcp, monkeypatch):
    secret = (
        await gcp("Secret.secretmanager", "resent", replication={"auto": {}}).create()
    ).state.at_provider["id"]
    version = gcp("SecretVersion.secretmanager", "resent", secret=secret, secretDataSecretRef="same")
    await version.create()
    once = Plugin.apply

    async def twice(*arguments):
        await once(*arguments)
        return await once(*arguments)

    monkeypatch.setattr(Plugin, "apply", twice)
    with pytest.raises(CreateFailed, match=r"by hand: projects/\d+/secrets/resent/versions/2\.$") as caught:
        await gcp("SecretVersion.secretmanager", "again", **version.parameters).create()
    assert caught.value.state.external_name.endswith("/versions/3")


async def test_a_deleted_role_is_absent_and_a_create_restores_it(gcp):
    parameters = {"title": "Reader", "permissions": ["iam.roles.list"]}
    role = await gcp("ProjectIAMCustomRole.cloudplatform", "again", **parameters).create()
    await role.delete()
    assert await role.observe() is await role.forgetting().observe() is None
    await role.create()
    assert (await role.changes(), role.state.at_provider["deleted"]) == ([], False)


async def test_a_stopped_instance_keeps_its_users_and_invents_none(gcp, database):
    user = await gcp("User.sql", "known", instance="db", passwordSecretRef="long-enough").create()
    id_ = f"sqladmin/projects/{PROJECT}/instances/db"
    gcp.set(id_, settings={"activationPolicy": "NEVER"})
    try:
        assert await user.changes() == []
        with pytest.raises(SailplaneError, match="Start the instance"):
            await gcp("User.sql", "new", instance="db").observe()
    finally:
        gcp.set(id_, settings={"activationPolicy": "ALWAYS"})


async def test_an_iam_user_of_mysql_is_found_under_its_short_name(gcp):
    instances = f"/sql/v1beta4/projects/{PROJECT}/instances"
    place = {"region": "us-central1", "settings": {"tier": "db-f1-micro"}}
    gcp.post("sqladmin.googleapis.com", instances, name="my", databaseVersion="MYSQL_8_0", **place)
    gcp.post("sqladmin.googleapis.com", f"{instances}/my/users", name="ada", type="CLOUD_IAM_USER")
    gcp.post("sqladmin.googleapis.com", f"{instances}/my/users", name="bob")
    ada, bob = (
        gcp("User.sql", f"{name}@example.com", instance="my", type="CLOUD_IAM_USER")
        for name in ("ada", "bob")
    )
    assert await ada.changes() == await ada.changes() == []
    assert await bob.observe() is None
    await ada.delete()
    assert await ada.observe() is None


async def test_a_lifecycle_rule_may_be_edited_but_not_widened_by_omission(gcp):
    wanted = {"age": 30, "matchesPrefix": ["tmp/"]}
    rule = {"action": {"type": "Delete"}, "condition": wanted}
    bucket = await gcp("Bucket.storage", "expiring", location="EU", lifecycleRule=[rule]).create()

    async def is_held(condition):
        rule["condition"] = condition
        found = await bucket.observe()
        assert found.changes
        return bool(guarded(found, bucket.parameters, managed_kind(bucket.kind, None)))

    assert not await is_held(wanted | {"age": 40})
    assert await is_held({"age": 30})
    assert await is_held({"matchesPrefix": ["tmp/"]})


async def test_a_read_that_the_plugin_retries_in_silence_slows_its_service(gcp, monkeypatch):
    monkeypatch.setattr(Plugin, "read", AsyncMock(side_effect=PluginGone("the cloud gave no answer")))
    async with gcp("Topic.pubsub", "silent", project="project-slow").connected() as (external, desired):
        with pytest.raises(PluginGone, match="Check the API's quotas"):
            await external.observe(desired)
        budget = external._rest.budget.service
    assert budget.rate == budget.limit / 2


async def test_a_field_that_the_plugin_lacks_stops_only_writes_and_its_default_stops_nothing(gcp):
    policy = await gcp("SSLPolicy.compute", "newer", postQuantumKeyExchange="DEFAULT").create()
    policy.parameters["postQuantumKeyExchange"] = "ENABLED"
    assert await policy.forgetting().changes() == []
    policy.parameters["minTlsVersion"] = "TLS_1_2"
    for write in (policy.update, gcp("SSLPolicy.compute", "other", **policy.parameters).create):
        with pytest.raises(SailplaneError, match="postQuantumKeyExchange is not supported"):
            await write()


async def test_a_network_that_is_found_after_a_crash_tells_how_to_delete_its_default_route(gcp):
    gcp.post("compute.googleapis.com", f"/compute/v1/projects/{PROJECT}/global/networks", name="cut")
    found = await gcp("Network.compute", "cut", deleteDefaultRoutesOnCreate=True).observe()
    assert "network~/cut$" in found.later_steps[0] and f"--project={PROJECT}" in found.later_steps[0]
    assert not (await gcp("Network.compute", "cut").observe()).later_steps


async def test_a_key_in_a_plain_field_is_sent_and_compared_but_never_shown(gcp):
    network = await gcp("Network.compute", "bgp", autoCreateSubnetworks=False).create()
    place = {"region": "us-central1", "network": network.state.at_provider["id"]}
    router = await gcp(
        "Router.compute", "bgp", md5AuthenticationKeys={"name": "a", "key": "first-key"}, **place
    ).create()
    assert "first-key" in str(gcp.stored(f"compute/{router.state.at_provider['id']}"))
    assert await router.changes() == []
    assert "first-key" not in str([router.state.at_provider, router.state.saved_state.public])
    router.parameters["md5AuthenticationKeys"]["key"] = "second-key"
    [change] = (await router.observe()).changes
    assert (change.before, change.after) == ("(sensitive)", "(sensitive)")
