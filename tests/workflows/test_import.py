"""`import` for the providers beside AWS, whose own test is in `services/`."""

import base64
import gzip
import json

import pytest

from sailplane.api.objects import GVK
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import read_documents
from sailplane.managed.contract import ExternalState
from sailplane.managed.provider import ProviderSettings
from sailplane.workflows.importing.cloud import CloudImport
from sailplane.workflows.importing.manifests import Found, manifests_of
from sailplane.workflows.importing.state import from_state
from sailplane.workflows.kind_search import find_kind
from sailplane.workflows.render.offline import OfflineReader, with_string_data_encoded
from tests.support import confluent, gitlab
from tests.support import objects as k
from tests.support.builtin_kinds import cached_kinds
from tests.support.packages import contrib
from tests.support.providers import configured, provide
from tests.support.serving import serving

__all__ = ["cached_kinds"]
EXTERNAL_NAME = "crossplane.io/external-name"


async def imported(subject, *ids, objects=(), namespace=""):
    """The manifests, and what was skipped."""
    skipped = []
    kind = await find_kind(subject, skipped.append, namespaced=True if namespace else None)
    request = CloudImport(kind, ids, namespace, "", "default", skipped.append)
    request.check()
    found = await request.read(OfflineReader(map(with_string_data_encoded, objects)), ProviderSettings())
    return manifests_of(found, namespace, "default", skipped.append), skipped


@pytest.mark.parametrize(
    ("subject", "ids", "namespace", "message"),
    [
        ("NopResource", ["a"], "", "stands for nothing outside the cluster. Write its manifest"),
        ("ProviderConfig.helm", ["a"], "", "is not a managed resource. Write its manifest"),
        ("ClusterAuth", ["a"], "", "has nothing in AWS"),
        ("Topic.kafka", [], "", "cannot list each Topic. Give the IDs"),
        ("KafkaTopic", ["a/b"], "team", "no namespaced KafkaTopic. Leave out --namespace"),
        ("Bucket.s3.m", ["b"], "", "is namespaced. Say where its objects go"),
        ("VPC", ["vpc-1"], "", "with --region"),
        ("Release", ["mine"], "", "ID is NAMESPACE/NAME"),
        ("Object.kubernetes", ["default/mine"], "", "ID is like apiVersion=v1,kind=ConfigMap"),
        ("Topic.kafka", ["orders"], "", "ProviderConfig default does not exist"),
    ],
)
async def test_what_cannot_be_imported_is_refused_with_the_reason(subject, ids, namespace, message):
    with pytest.raises(SailplaneError, match=message):
        await imported(subject, *ids, namespace=namespace)


async def test_a_region_is_refused_where_only_the_id_can_say_it():
    kind = await find_kind("Subnetwork.gcp", print)
    with pytest.raises(SailplaneError, match="--region has no effect in GCP"):
        CloudImport(kind, ["main"], "", "europe-west1", "default", print).check()


async def test_a_kind_without_a_catalog_row_is_observed_by_its_external_name():
    server, name = confluent.Confluent(), f"{confluent.CLUSTER}/orders"
    server.topics["orders"] = {"partitions_count": 3, "config": {"retention.ms": "5"}}
    with serving(server) as url:
        login = {
            "kafka_api_key": confluent.KEY,
            "kafka_api_secret": confluent.SECRET,
            "kafka_rest_endpoint": url,
        }
        objects = configured("confluent.crossplane.io/v1beta1", "default", json.dumps(login))
        (topic,), skipped = await imported("KafkaTopic", name, f"{confluent.CLUSTER}/gone", objects=objects)
    assert skipped == ["lkc-test/gone: there is no such KafkaTopic"]
    assert topic["metadata"]["name"] == "lkc-test-orders"
    assert topic["metadata"]["annotations"][EXTERNAL_NAME] == name
    assert topic["spec"] == {
        "managementPolicies": ["Observe"],
        "forProvider": {
            "topicName": "orders",
            "kafkaCluster": [{"id": confluent.CLUSTER}],
            "partitionsCount": 3,
            "config": {"retention.ms": "5"},
            "restEndpoint": url,
        },
    }


@pytest.mark.integration
async def test_gitlab_kinds_are_imported_by_id():
    server = gitlab.Gitlab()
    server._create(("projects",), {"name": "Shop", "description": "Sells"})
    server._create(("projects", "100", "variables"), {"key": "K", "value": "nobody-may-see-this"})
    server._create(("projects", "100", "members"), {"user_id": 7, "access_level": 30})
    server._create(("projects", "100", "deploy_tokens"), {"name": "ci", "scopes": ["read_registry"]})
    with serving(server) as url:
        objects = configured("gitlab.crossplane.io/v1beta1", "default", gitlab.TOKEN, baseURL=url)
        (project,), skipped = await imported("Project.gitlab", "100", "5", objects=objects)
        (variable,), _ = await imported("Variable.projects", "100:K:*", objects=objects)
        (member,), _ = await imported("Member.projects", "100:7", objects=objects)
        (token,), _ = await imported("DeployToken.projects", "project:100:103", objects=objects)
        with pytest.raises(SailplaneError, match="Give the IDs"):
            await imported("Project.gitlab", objects=objects)
    assert skipped == ["5: there is no such Project"]
    assert (project["metadata"]["name"], project["metadata"]["annotations"][EXTERNAL_NAME]) == ("shop", "100")
    assert project["spec"]["forProvider"].items() >= {"name": "Shop", "description": "Sells"}.items()
    assert (
        variable["spec"]["forProvider"].items()
        >= {"projectId": 100, "key": "K", "environmentScope": "*"}.items()
    )
    assert "nobody-may-see-this" not in json.dumps(variable)
    assert member["spec"]["forProvider"] == {"projectId": 100, "userID": 7, "accessLevel": 30}
    assert (token["metadata"]["name"], token["spec"]["forProvider"]["projectId"]) == ("ci", "100")


@pytest.mark.integration
async def test_a_states_gitlab_resources_become_built_in_kinds_that_refer_to_each_other(tmp_path):
    def resource(type_, name, /, **attributes):
        instances = [{"attributes": attributes, "schema_version": 1}]
        return {"mode": "managed", "type": f"gitlab_{type_}", "name": name, "instances": instances}

    resources = [
        resource("group", "team", id="8", name="Team", path="team"),
        resource(
            "deploy_token",
            "address",
            id="group:8:3",
            group="8",
            name="ci",
            scopes=["read_registry"],
            token="hidden",
        ),
        resource("runner", "other", id="1"),
        resource("group", "quiet", id="9", name="a-secret-name", path="quiet"),
        resource("group_membership", "odd", id="8:7", group_id="8", user_id=7, access_level=["x"]),
    ]
    steps = [[{"type": "get_attr", "value": "name"}], [{"type": "index", "value": {"value": 0}}]]
    resources[3]["instances"][0]["sensitive_attributes"] = steps
    (file := tmp_path / "state.json").write_text(json.dumps({"version": 4, "resources": resources}))
    skipped = []
    group, token, quiet, odd = manifests_of(
        [each async for each in from_state(file, (), False, lambda _: "", skipped.append)],
        "",
        "default",
        skipped.append,
    )
    assert skipped == ["gitlab_runner.other: no kind stands for this type"]
    assert group["spec"]["forProvider"] == {"name": "Team", "path": "team"}
    assert quiet["spec"]["forProvider"] == {"path": "quiet"}
    assert "accessLevel" not in odd["spec"]["forProvider"]
    assert token["metadata"]["name"] == "ci"
    assert token["apiVersion"] == "groups.gitlab.crossplane.io/v1alpha1"
    assert token["spec"]["forProvider"] == {"groupIdRef": {"name": "team"}, "scopes": ["read_registry"]}


def test_a_url_with_a_password_is_masked_and_named():
    kept = {"homepage": "https://example.org:8443/@bob", "clone": "ssh://git@example.org/a"}
    parameters = {
        "url": "https://bob:hunter2@example.org",
        "hook": [{"urls": ["amqp://:hunter2@mq"], **kept}],
    }
    found = Found(GVK("example.org", "v1", "Hook"), (), "h", ExternalState("h", {}), parameters)
    removed = []
    (obj,) = manifests_of([found], "", "default", removed.append)
    assert obj["spec"]["forProvider"] == {
        "url": "https://bob:(credential withheld)@example.org",
        "hook": [{"urls": ["amqp://:(credential withheld)@mq"], **kept}],
    }
    assert [each.split()[0] for each in removed] == [
        "spec.forProvider.url",
        "spec.forProvider.hook[0].urls[0]",
    ]
    assert "hunter2" not in str(removed)


@pytest.mark.parametrize("subject", ["Subnet.ec2.aws.upbound.io/v1beta1", "subnets.ec2"])
async def test_a_kind_may_be_named_with_its_api_version(subject):
    assert str((await find_kind(subject, print)).gvk) == "Subnet.ec2.aws.upbound.io"


@pytest.mark.parametrize(
    ("subject", "message"),
    [("Subnet.ec2.vpcId", "A field goes in an argument"), ("Instance.m", r"Instance\.ec2\.m")],
)
async def test_a_kind_that_is_not_found_gets_a_hint_that_works(subject, message):
    with pytest.raises(SailplaneError, match=message):
        await find_kind(subject, print, cluster=lambda: pytest.fail("it asks the cluster"))


def run_import(plane, *arguments):
    return [
        each.value
        for each in read_documents(plane.sailplane("import", *arguments).stdout.encode(), "the output")
    ]


@pytest.mark.integration
async def test_an_object_and_a_release_are_imported_and_then_observed(plane, kube, unique):
    for name, version in (("kubernetes", "v1alpha1"), ("helm", "v1beta1")):
        await provide(kube, f"provider-{name}", contrib(f"provider-{name}"))
        await k.apply(
            kube, *configured(f"{name}.crossplane.io/{version}", unique, plane.folder.kubeconfig.read_text())
        )
    record = {"version": 1, "info": {"status": "deployed"}, "chart": {"metadata": {"version": "1.2.0"}}}
    encoded = base64.b64encode(gzip.compress(json.dumps(record).encode())).decode()
    secret = k.make("v1", "Secret", unique, "default", stringData={"release": encoded})
    secret["metadata"]["labels"] = labels = {
        "owner": "helm",
        "name": unique,
        "version": "1",
        "status": "deployed",
    }
    await k.apply(kube, secret)

    id_ = f"apiVersion=v1,kind=Secret,namespace=default,name={unique}"
    (wrapper,) = run_import(plane, "Object.kubernetes", id_, "--provider-config", unique)
    (release,) = run_import(plane, "Release", f"default/{unique}", "--provider-config", unique)

    metadata = {"name": unique, "namespace": "default", "labels": labels}
    manifest = {"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "metadata": metadata}
    assert wrapper["spec"]["forProvider"] == {"manifest": manifest}
    assert release["spec"]["forProvider"] == {"namespace": "default", "chart": {"version": "1.2.0"}}
    plane.apply([wrapper, release], "--wait", "--timeout", "60s")


@pytest.mark.integration
async def test_the_kinds_of_an_installed_plugin_are_explained_and_imported(plane, kube):
    await provide(kube, "random", "terraform://hashicorp/random:3.9.0")
    assert "min: number (required" in plane.sailplane("explain", "Integer.random.tf").stdout
    (uuid,) = run_import(plane, "UUID.random.tf", "aabbccdd-eeff-0011-2233-445566778899")
    assert uuid["metadata"]["annotations"][EXTERNAL_NAME] == "aabbccdd-eeff-0011-2233-445566778899"
    plane.apply([uuid], "--wait", "--timeout", "60s")
