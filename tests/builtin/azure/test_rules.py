"""What is drift in Azure, whose a resource is, what a manifest may reach, and what its errors mean."""

import base64
import uuid
from dataclasses import replace
from types import SimpleNamespace

import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.azure.absence import confirm_absence
from sailplane.builtin.providers.azure.api import Api
from sailplane.builtin.providers.azure.auth.access import EMULATED_LOGIN, Access
from sailplane.builtin.providers.azure.auth.credentials import Credentials
from sailplane.builtin.providers.azure.behaviour.connection_keys import connection_details
from sailplane.builtin.providers.azure.behaviour.normalization import normalized
from sailplane.builtin.providers.azure.catalog import catalog
from sailplane.builtin.providers.azure.cloud import AzureCloud
from sailplane.builtin.providers.azure.confinement import require_azure_hosts
from sailplane.builtin.providers.azure.conventions import ERRORS
from sailplane.builtin.providers.azure.environments import PUBLIC, environment_named
from sailplane.builtin.providers.azure.family import AzureFamily
from sailplane.builtin.providers.azure.hints import with_hint
from sailplane.builtin.providers.azure.owner_tag import OWNER_TAG
from sailplane.builtin.providers.azuread.catalog import catalog as azuread_catalog
from sailplane.builtin.providers.azuread.cloud import AzureadCloud
from sailplane.builtin.providers.json_http import Answer
from sailplane.errors import SailplaneError
from sailplane.formats.redaction import Redactor
from sailplane.formats.unknown import UNKNOWN_MARKER
from sailplane.managed.annotations import EXTERNAL_NAME
from sailplane.managed.contract import OwnerTagState
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.references.deletion_order import Dependants
from sailplane.managed.secrets.passwords import new_password
from sailplane.terraform.catalog.external_names import fill
from sailplane.terraform.catalog.managed_kind import managed_kind
from sailplane.terraform.diagnostics import explain
from sailplane.terraform.plugin.pool import PluginConfig
from sailplane.terraform.plugin.schema import Attribute, Block
from sailplane.terraform.plugin.throttling import Budget
from sailplane.terraform.plugin.values import Diagnostic, PluginError
from sailplane.terraform.state.connection import attribute_details
from tests.managed.cases import managing, with_status
from tests.support.externals import desired
from tests.support.reader import Snapshot

CONFIG = Ref(GVK("azure.upbound.io", "v1beta1", "ProviderConfig"), "", "default")
ACCESS = Access(CONFIG, Credentials((EMULATED_LOGIN,), "s1"))
GROUP = "/subscriptions/s1/resourceGroups/Main"
NETWORK = f"{GROUP}/providers/Microsoft.Network/virtualNetworks/Hub"
VAULT = f"{GROUP}/providers/Microsoft.KeyVault/vaults/v"
GUID = "0a1b2c3d-0000-1111-2222-333344445555"


def api(answers=None):
    """An `Api` that answers by the end of the path, with a body or a status. Any other path exists."""

    async def ask(method, path, body, **query):
        key = path + query.get("$skipToken", "")
        found = next((each for ending, each in (answers or {}).items() if key.endswith(ending)), {"id": path})
        status, code = found if isinstance(found, tuple) else (200, "")
        return Answer(status, {"error": {"code": code}} if code else found, {})

    async def token(*_):
        return "token"

    async def service(*_):
        return SimpleNamespace(ask=ask)

    return Api(ACCESS, SimpleNamespace(get=token, service=service), PUBLIC.resource_manager, Budget(1000))


def cloud(name, answers=None, namespace=""):
    return AzureCloud(catalog.kind_for(f"azurerm_{name}", False), api(answers), PluginConfig({}), namespace)


def wanted(uid="uid-1", name="main", **parameters):
    return desired("azure.upbound.io/v1beta1", "Thing", name, uid=uid, **parameters)


def zones(primary, standby):
    return {"zone": primary, "high_availability": [{"standby_availability_zone": standby}]}


def storage(size, tier):
    return {"storage_mb": size, "storage_tier": tier}


def pool(count, scales):
    return {"default_node_pool": [{"node_count": count, "auto_scaling_enabled": scales}]}


@pytest.mark.parametrize(
    ("name", "config", "state", "is_drift"),
    [
        ("subnet", {"location": "West Europe"}, {"location": "westeurope"}, False),
        ("subnet", {"location": "North Europe"}, {"location": "westeurope"}, True),
        (
            "subnet",
            {"rule": [{"subnet_ids": [NETWORK.lower()]}]},
            {"rule": [{"subnet_ids": [NETWORK]}]},
            False,
        ),
        ("subnet", {"principal_id": GUID.upper()}, {"principal_id": GUID}, False),
        ("subnet", {"password": GUID.upper()}, {"password": GUID}, True),
        ("subnet", {"resource_group_name": "MAIN"}, {"resource_group_name": "Main"}, False),
        ("subnet", {"display_name": "Other"}, {"display_name": "other"}, True),
        ("subnet", {"tags": {"location": "West Europe"}}, {"tags": {"location": "westeurope"}}, True),
        ("kubernetes_cluster", {"kubernetes_version": "1.31"}, {"kubernetes_version": "1.32.4"}, False),
        ("kubernetes_cluster", {"kubernetes_version": "1.33"}, {"kubernetes_version": "1.32.4"}, True),
        ("kubernetes_cluster", pool(1, True), pool(4, True), False),
        ("kubernetes_cluster", pool(1, False), pool(4, False), True),
        ("postgresql_flexible_server", zones("1", "2"), zones("2", "1"), False),
        ("postgresql_flexible_server", zones("3", "2"), zones("2", "1"), True),
        ("postgresql_flexible_server", {"storage_mb": 32768}, {"storage_mb": 65536}, False),
        ("postgresql_flexible_server", storage(32768, "P4"), storage(131072, "P10"), False),
        ("postgresql_flexible_server", storage(32768, "P4"), storage(32768, "P10"), True),
        ("mysql_flexible_server", {"storage": [{"size_gb": 40}]}, {"storage": [{"size_gb": 20}]}, True),
        ("servicebus_queue", {"default_message_ttl": "PT24H"}, {"default_message_ttl": "P1D"}, False),
        ("servicebus_queue", {"default_message_ttl": "P1M"}, {"default_message_ttl": "PT1M"}, True),
        ("api_management_api_tag", {"api_id": f"{GROUP}/a;rev=1"}, {"api_id": f"{GROUP}/a"}, False),
        (
            "mongo_cluster",
            {"create_mode": "GeoReplica", "shard_count": 1},
            {"create_mode": "GeoReplica", "shard_count": 2},
            False,
        ),
        ("mongo_cluster", {"shard_count": 1}, {"shard_count": 2}, True),
    ],
)
def test_what_is_drift(name, config, state, is_drift):
    assert normalized(f"azurerm_{name}", config, state | {"id": NETWORK}) == (config if is_drift else state)


async def test_the_owner_tag_goes_only_into_a_create_and_is_never_drift():
    groups, own = cloud("resource_group"), wanted(tags={"Team": "a"})
    made = groups.marks(own)
    assert made == {"tags": {"Team": "a", OWNER_TAG: "Thing/main/uid-1"}}
    config = await groups.complete_config(own, {"tags": {"Team": "a"}})
    for tags in (made["tags"], {"Team": "a"}, {"team": "a", "hidden-link: x": "b", OWNER_TAG: "Other/b/2"}):
        assert groups.normalize(config, {"tags": tags})["tags"] == tags
    assert groups.normalize(config, {"tags": {"Team": "a", "extra": "b"}})["tags"] == {"Team": "a"}
    askers = own, wanted("uid-2"), wanted("uid-2", "other")
    states = [OwnerTagState.OWN, OwnerTagState.SAME_NAME, OwnerTagState.OTHER]
    assert [groups.owner_tag(each, made) for each in askers] == states
    assert groups.owner_tag(own, {"tags": {}}) is OwnerTagState.NO_TAGS


def test_the_owner_tag_keeps_within_azures_limits():
    assert len(cloud("resource_group").marks(wanted(GUID, "a" * 253))["tags"][OWNER_TAG]) <= 256
    full = {str(number): "" for number in range(15)}
    for name in ("dns_zone", "log_analytics_saved_search"):
        assert cloud(name).marks(wanted(tags=full)) == {"tags": full}
    assert cloud("key_vault_secret").marks(wanted()) == {}


async def test_a_role_assignment_is_named_by_its_uid_unless_it_has_a_name():
    roles = cloud("role_assignment")
    configs = [await roles.complete_config(wanted(uid), {}) for uid in ("b", "a", "a")]
    assert configs[0] != configs[1] == configs[2]
    assert roles.normalize(configs[2], {"name": GUID})["name"] == GUID
    assert await roles.complete_config(wanted(), {"name": GUID}) == {"name": GUID}


async def test_an_api_management_subscription_takes_its_external_name():
    async def made(name, config):
        to_create = replace(wanted(), external_name="")
        to_create.obj["metadata"]["annotations"] = {EXTERNAL_NAME: name} if name else {}
        completed = await cloud("api_management_subscription").complete_config(to_create, config)
        return completed["subscription_id"]

    assert await made("partner", {}) == "partner"
    service = f"{GROUP}/providers/Microsoft.ApiManagement/service/gateway"
    assert await made(f"{service}/subscriptions/partner", {}) == "partner"
    assert await made("partner", {"subscription_id": "own"}) == "own"
    assert await made("", {}) == str(uuid.UUID(await made("", {})))


async def test_an_application_and_a_group_are_found_by_their_marks():
    items = [{"id": "1", "tags": ["sailplane-uid-uid-1"], "mailNickname": "x"}, {"id": "2", "tags": []}]
    answers = api({"/applications": {"value": items}, "/groups": (403, "Authorization_RequestDenied")})
    applications, groups, users = (
        AzureadCloud(azuread_catalog.kind_for(f"azuread_{name}", False), answers, PluginConfig({}))
        for name in ("application", "group", "user")
    )
    assert applications.marks(wanted(tags=["a"])) == {"tags": ["a", "sailplane-uid-uid-1"]}
    assert applications.normalize({"tags": ["a"]}, {"tags": ["b", "sailplane-uid-x"]}) == {
        "tags": ["a", "sailplane-uid-x"]
    }
    assert (await applications.find_tagged(wanted(), {})).hits == [["/applications/1"]]
    assert "Authorization_RequestDenied" in (await groups.find_tagged(wanted(), {})).doubt
    assert groups.marks(wanted()) == {"mailNickname": "sailplane-uid-uid-1"}
    assert groups.marks(wanted(mailNickname="own")) == groups.marks(wanted(mailEnabled=True)) == {}
    assert (await users.find_tagged(wanted(), {})).doubt


def test_the_mark_that_a_service_principal_inherits_is_not_drift():
    kind = azuread_catalog.kind_for("azuread_service_principal", False)
    principals, state = AzureadCloud(kind, api(), PluginConfig({})), {"tags": ["b", "sailplane-uid-x"]}
    assert principals.normalize({"tags": ["b"]}, state) == state
    assert principals.normalize({"tags": []}, state) == {"tags": ["sailplane-uid-x"]}
    assert principals.normalize({}, state) == {}
    assert principals.marks(wanted(tags=["b"])) == {}


@pytest.mark.parametrize(
    ("values", "is_refused"),
    [
        ({"id": "https://v.vault.azure.net/secrets/a/1", "homepage_url": "https://example.org"}, False),
        ({"id": NETWORK, "key_vault_key_id": "https://V.managedhsm.azure.net:443/keys/a"}, False),
        ({"id": "https://v.vault.example.org/secrets/a/1"}, True),
        ({"id": "https://v.vault.azure.net.example.org/secrets/a/1"}, True),
        ({"id": "https://v.vault.azure.net:x@example.org/secrets/a/1"}, True),
        ({"id": "https://example.org#.blob.core.windows.net/a"}, True),
        ({"id": "http://v.vault.azure.net/secrets/a/1"}, True),
        ({"https": [{"key_vault_secret_id": "https://v.vault.example.org/secrets/a"}]}, True),
    ],
)
def test_tokens_go_only_to_azures_hosts(values, is_refused):
    if is_refused:
        with pytest.raises(SailplaneError, match="Correct it"):
            require_azure_hosts("azurerm_key_vault_secret", values, PUBLIC)
    else:
        require_azure_hosts("azurerm_key_vault_secret", values, PUBLIC)


WORKSPACE = f"{GROUP}/providers/Microsoft.Synapse/workspaces/lake-1"


@pytest.mark.parametrize("attribute", ["id", "synapse_workspace_id", "synapse_spark_pool_id"])
@pytest.mark.parametrize(
    "text",
    [
        f"{GROUP}/providers/Microsoft.Synapse/workspaces/host.invalid#",
        f"{GROUP}/providers/Microsoft.Other/workspaces/host.invalid#",
        f"{GROUP}/providers/Microsoft%2ESynapse/workspaces/host.invalid%23",
        f"{GROUP}/workspaces/host.invalid#/providers/Microsoft.Synapse",
        f"{GROUP}%2Fa%2Fb/providers/Microsoft.Synapse/workspaces/lake",
        f"{WORKSPACE}/workspaces/host.invalid",
        f"{WORKSPACE}/bigDataPools/a%2Fworkspaces%2Fhost.invalid%3F",
        f"{WORKSPACE}?a",
        f"{WORKSPACE}\n",
        f"https://lake.dev.azuresynapse.net{WORKSPACE}",
    ],
)
def test_a_synapse_id_must_have_the_usual_form(attribute, text):
    with pytest.raises(PluginError, match="is not the ID of a Synapse workspace"):
        require_azure_hosts("azurerm_synapse_role_assignment", {attribute: text}, PUBLIC)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("synapse_workspace", {"id": WORKSPACE.lower()}),
        ("synapse_role_assignment", {"id": f"{WORKSPACE}|{GUID}", "synapse_spark_pool_id": ""}),
        ("synapse_role_assignment", {"id": f"{WORKSPACE}/bigDataPools/Spark|{GUID}"}),
        ("synapse_linked_service", {"id": f"{WORKSPACE}/linkedServices/workspaces"}),
        ("synapse_linked_service", {"synapse_workspace_id": WORKSPACE.replace("Main", "Büro_(1).a")}),
        ("synapse_linked_service", {"synapse_workspace_id": UNKNOWN_MARKER}),
        ("synapse_private_link_hub", {"id": f"{GROUP}/providers/Microsoft.Synapse/privateLinkHubs/hub"}),
        ("log_analytics_workspace", {"id": f"{GROUP}/providers/Microsoft.OperationalInsights/workspaces/a"}),
    ],
)
def test_usual_synapse_ids_are_accepted(name, values):
    require_azure_hosts(f"azurerm_{name}", values, PUBLIC)


@pytest.mark.parametrize(
    ("name", "attribute"), [("storage_blob", "source"), ("linux_web_app", "zip_deploy_file")]
)
async def test_a_tenant_uploads_no_file_of_the_controllers(name, attribute):
    await cloud(name).check({attribute: "site.zip"})
    with pytest.raises(SailplaneError, match="would let the namespace apps read the controller's files"):
        await cloud(name, namespace="apps").check({attribute: "site.zip"})


BLOB = "https://acct.blob.core.windows.net/c/b"
TAKEN = {"checkNameAvailability": {"nameAvailable": False}}
PAGES = {"storageAccounts": {"nextLink": "https://x/?$skipToken=2"}, "2": {"value": [{"name": "acct"}]}}


@pytest.mark.parametrize(
    ("name", "resource_id", "vault", "answers", "error"),
    [
        ("virtual_network", NETWORK, "", {}, ""),
        ("virtual_network", NETWORK, "", {"/s1": (403, "Denied"), "Network": (403, "Denied")}, ""),
        ("virtual_network", NETWORK, "", {"/s1": (404, "SubscriptionNotFound")}, "SubscriptionNotFound"),
        ("virtual_network", NETWORK, "", {"/s1": (503, "Down")}, "status 503"),
        (
            "virtual_network",
            NETWORK,
            "",
            {"Network": {"registrationState": "NotRegistered"}},
            "not registered",
        ),
        ("key_vault_secret", "a/1", VAULT, {}, ""),
        ("key_vault_secret", "a/1", VAULT, {"/v": (404, "ResourceNotFound")}, ""),
        ("key_vault_secret", "a/1", VAULT, {"/v": (403, "AuthorizationFailed")}, "AuthorizationFailed"),
        ("key_vault_secret", "a/1", VAULT.replace("s1", "s2"), {}, "keyVaultId is in the subscription s2"),
        ("storage_blob", BLOB, "", {"checkNameAvailability": {"nameAvailable": True}}, ""),
        ("storage_blob", BLOB, "", TAKEN | PAGES, ""),
        ("storage_blob", BLOB, "", TAKEN, "the storage account acct exists"),
        (
            "management_group",
            "/providers/Microsoft.Management/managementGroups/a",
            "",
            TAKEN,
            "may not read it",
        ),
    ],
)
async def test_only_absence_is_believed_to_be_absence(name, resource_id, vault, answers, error):
    check = confirm_absence(api(answers), f"azurerm_{name}", resource_id, {"key_vault_id": vault})
    if error:
        with pytest.raises(SailplaneError, match=error):
            await check
    else:
        assert await check is None


@pytest.mark.parametrize(
    ("state", "reason"), [("Updating", ""), ("Stopped", "Azure reports the state Stopped.")]
)
async def test_readiness_follows_resource_managers_state(state, reason):
    servers = cloud("postgresql_flexible_server", {"Hub": {"properties": {"state": state}}})
    assert await servers.unready({"id": NETWORK}) == reason


def test_each_part_of_a_sensitive_block_has_a_key():
    block = Block({"kube_config": Attribute(["list", "dynamic"], sensitive=True)})
    found = attribute_details({"kube_config": [{"client_key": "a2V5", "password": ""}]}, {}, block)
    assert found.keys() == {"attribute.kube_config.0", "attribute.kube_config.0.client_key"}
    assert found["attribute.kube_config.0.client_key"] == b"a2V5"


def test_a_bad_name_is_blamed_on_the_external_name():
    message = cloud("storage_account").with_hint("spec.forProvider.name: is too short")
    assert message.startswith(
        "the resource's name is not valid: is too short. Set the annotation crossplane.io/external-name"
    )


def test_connection_keys_are_upstreams():
    server = {
        "name": "db",
        "fqdn": "db.example",
        "administrator_login": "ada",
        "administrator_password": "pw",
    }
    assert connection_details("azurerm_postgresql_flexible_server", server) == {
        "username": b"ada@db",
        "password": b"pw",
        "endpoint": b"db.example",
        "port": b"5432",
    }
    parts = {"client_key": base64.b64encode(b"key").decode(), "client_certificate": ""}
    cluster = {"kube_config_raw": "kind: Config", "kube_config": [parts]}
    found = connection_details("azurerm_kubernetes_cluster", cluster)
    assert found == {
        "kubeconfig": b"kind: Config",
        "kubeconfig.clustercacertificate": b"",
        "kubeconfig.clientcertificate": b"",
        "kubeconfig.clientkey": b"key",
    }
    assert connection_details("azurerm_kubernetes_cluster", {"kube_config": []}) == {}


# These follow the format strings of go-azure-sdk, autorest and the plugins.
@pytest.mark.parametrize(
    ("error", "may_have_acted", "is_inconclusive", "shown"),
    [
        (
            "creating X: unexpected status 409 (409 Conflict) with error: MissingSubscriptionRegistration: The "
            "subscription is not registered to use namespace 'Microsoft.Cache'. See https://aka.ms/rps-not-found",
            False,
            True,
            "az provider register --namespace Microsoft.Cache --subscription s1",
        ),
        (
            "keyvault.BaseClient#GetSecret: Failure responding to request: StatusCode=403 -- Original Error: autorest/"
            'azure: Service returned an error. Status=403 Code="Forbidden" InnerError={"code":"ForbiddenByRbac"}',
            False,
            True,
            "a role or an access policy",
        ),
        (
            "authorizing request: clientCredentialsToken: received HTTP status 401 with response: "
            '{"error":"invalid_client","error_description":"AADSTS7000222: The keys are expired. Trace ID: '
            f'{GUID} Timestamp: 2026-01-01 10:00:00Z","trace_id":"{GUID}"}}',
            False,
            True,
            "cannot log in: AADSTS7000222: The keys are expired. The client secret has expired",
        ),
        (
            "creating X: polling after CreateOrUpdate: polling failed: the Azure API returned the following error:\n\n"
            f'Status: "Failed"\nCode: "QuotaExceeded"\nMessage: "status 400"\nActivity Id: "{GUID}"\n\n---\n\n'
            f'API Response:\n\n----[start]----\n{{"name":"{GUID}"}}\n-----[end]-----\n',
            True,
            True,
            'Message: "status 400". Ask Azure for a higher quota',
        ),
        (
            f'a resource with the ID "{GROUP}" already exists - to be managed via Terraform this resource needs to be '
            'imported into the State. Please see the resource documentation for "azurerm_x" for more information',
            False,
            False,
            f"{GROUP} exists already, and this object did not create it",
        ),
        (
            'An existing soft-deleted Key Vault exists with the Name "v" in the location "westeurope", however\n'
            "automatically recovering this KeyVault has been disabled.\n\nTerraform can automatically recover",
            False,
            False,
            'has the name "v" in "westeurope". Sailplane neither recovers nor purges',
        ),
        ("creating X: HTTP response was nil; connection may have been reset", True, True, "reset"),
        (
            f"unexpected status 400 (400 Bad Request) with error: Bad: No. RequestId:{GUID} Time:2026-01-01T10:00:00Z",
            False,
            False,
            "status 400: Bad: No.",
        ),
    ],
)
def test_errors_are_classified_and_reworded(error, may_have_acted, is_inconclusive, shown):
    assert (ERRORS.may_have_acted(error), ERRORS.is_inconclusive(error)) == (may_have_acted, is_inconclusive)
    message = with_hint(explain([Diagnostic(error)], {}, Redactor(), ERRORS), ACCESS)
    assert shown in message
    assert not any(noise in message for noise in (GUID, "2026", "Terraform"))


@pytest.mark.parametrize(
    ("name", "parameters", "refused"),
    [
        ("application_gateway", {"backendHttpSettings": [{"sniValidationEnabled": True}]}, []),
        (
            "application_gateway",
            {"backendHttpSettings": [{"sniValidationEnabled": True}, {"sniValidationEnabled": False}]},
            ["spec.forProvider.backendHttpSettings.sniValidationEnabled"],
        ),
        ("machine_learning_workspace", {"storageAccountAccessType": "AccessKey"}, []),
        (
            "machine_learning_workspace",
            {"storageAccountAccessType": "Identity"},
            ["spec.forProvider.storageAccountAccessType"],
        ),
        ("storage_object_replication", {"metricsEnabled": False}, []),
        ("cosmosdb_account", {"localAuthenticationEnabled": True}, []),
    ],
)
def test_a_field_that_the_plugin_lacks_counts_unless_it_has_its_default(name, parameters, refused):
    assert [each.split()[0] for each in cloud(name).unsupported(wanted(**parameters))] == refused


async def test_a_newer_field_sets_the_attribute_that_it_replaces():
    account, without_keys = cloud("cosmosdb_account"), wanted(localAuthenticationEnabled=False)
    config = await account.complete_config(without_keys, {})
    assert account.normalize(config, {})["local_authentication_disabled"] is True
    with pytest.raises(SailplaneError, match="localAuthenticationDisabled contradict each other"):
        await account.complete_config(without_keys, {"local_authentication_disabled": False})

    initial = replace(without_keys, ignored=[("localAuthenticationEnabled",)])
    config, state = await account.complete_config(initial, {}), {"local_authentication_disabled": False}
    assert config["local_authentication_disabled"] is True
    assert account.normalize(config, state)["local_authentication_disabled"] is False

    container = (
        f"{GROUP}/providers/Microsoft.Storage/storageAccounts/files/blobServices/default/containers/logs"
    )
    config = await cloud("storage_blob").complete_config(wanted(storageContainerId=container), {})
    assert (config["storage_account_name"], config["storage_container_name"]) == ("files", "logs")
    with pytest.raises(SailplaneError, match="storageContainerId must end in"):
        await cloud("storage_blob").complete_config(wanted(storageContainerId="logs"), {})


@pytest.mark.parametrize(
    ("power", "said"), [("Running", ""), ("Stopped", "Azure reports the state Stopped.")]
)
async def test_a_stopped_cluster_is_not_ready(power, said):
    found = {"properties": {"provisioningState": "Succeeded", "powerState": {"code": power}}}
    assert await cloud("kubernetes_cluster", {"/aks": found}).unready({"id": f"{GROUP}/aks"}) == said


def test_a_generated_password_has_the_three_classes_that_azure_wants(monkeypatch):
    characters = iter("aB" * 13 + "c" + "aB3" * 9)
    monkeypatch.setattr("secrets.choice", lambda _: next(characters))
    assert new_password() == "aB3" * 9


async def test_a_backend_pool_with_addresses_is_not_updated():
    def pool(*members):
        answers = {"/pool": {"properties": {"loadBalancerBackendAddresses": list(members)}}}
        return cloud("lb_backend_address_pool", answers)

    interface = {"name": "nic", "properties": {"networkInterfaceIPConfiguration": {"id": "i"}}}
    address, state = {"name": "web", "properties": {"ipAddress": "10.0.0.4"}}, {"id": f"{GROUP}/pool"}
    await pool(interface).check_update(state)
    with pytest.raises(SailplaneError, match=r"would empty the pool of its addresses web\."):
        await pool(interface, address).check_update(state)


async def test_parents_wait_for_children_that_give_only_bare_names():
    kinds = ManagedKinds()

    def existing(short_type, name, resource_id, **parameters):
        row = catalog.kind_for(f"azurerm_{short_type}", False)
        kinds.add(kind := managed_kind(row, None, ids=AzureCloud.ids))
        obj = desired(f"{row.group}/{row.storage}", row.kind, name, uid=name, **parameters).obj
        obj["metadata"]["annotations"] = {}
        return with_status(managing(obj, name=name), id=resource_id), kind

    group = existing("resource_group", "main", GROUP)
    network = existing("virtual_network", "hub", NETWORK, resourceGroupName="MAIN")
    other = NETWORK.replace("Main", "other")
    subnets = [
        existing(
            "subnet", name, f"{parent}/subnets/{name}", resourceGroupName=within, virtualNetworkName="hub"
        )
        for name, parent, within in (("a", NETWORK.lower(), "MAIN"), ("b", other, "other"))
    ]
    dependants = Dependants(kinds, Snapshot([obj for obj, _ in (group, network, *subnets)]))
    assert sorted(each.name for each in await dependants.blocking(*group)) == ["a", "hub"]
    assert [each.name for each in await dependants.blocking(*network)] == ["a"]


REPLICA, PRIMARY = ({"properties": {"replicationRole": role}} for role in ("GeoAsyncReplica", "Primary"))
REFUSED, MISSING = (400, "ServerIsBusy"), (404, "ResourceNotFound")


@pytest.mark.parametrize(
    ("source", "at_source", "error"),
    [
        (PRIMARY, MISSING, ""),
        (PRIMARY, {"properties": {}}, ""),
        (MISSING, REFUSED, ""),
        (PRIMARY, REFUSED, "status 400: ServerIsBusy"),
        (PRIMARY, (403, "AuthorizationFailed"), "AuthorizationFailed"),
        (PRIMARY, {"properties": {"members": ["a", "b"]}}, "which exists"),
    ],
)
@pytest.mark.parametrize("servers", ["ab", "ba"])
async def test_only_a_replicas_400_counts_as_the_absence_of_a_virtual_endpoint(
    servers, source, at_source, error
):
    parent = f"{GROUP}/providers/Microsoft.DBforPostgreSQL/flexibleServers"
    answers = {
        "/a": source,
        "/a/virtualEndpoints/e": at_source,
        "/b": REPLICA,
        "/b/virtualEndpoints/e": REFUSED,
    }
    both = "|".join(f"{parent}/{each}/virtualEndpoints/e" for each in servers)
    check = cloud("postgresql_flexible_server_virtual_endpoint", answers).confirm_absence(both, {})
    if error:
        with pytest.raises(SailplaneError, match=error):
            await check
    else:
        assert await check is None


async def test_a_stopped_mongo_cluster_is_not_ready():
    found = {"properties": {"provisioningState": "Succeeded", "clusterStatus": "Stopped"}}
    assert "Stopped" in await cloud("mongo_cluster", {"/db": found}).unready({"id": f"{GROUP}/db"})


@pytest.mark.parametrize(("name", "limit"), [("public", 10), ("china", 1.3), ("usgovernment", 1.3)])
async def test_a_sovereign_cloud_has_a_lower_budget(name, limit):
    access = replace(ACCESS, environment=environment_named(name, "a test"))
    budget = AzureFamily(ProviderSettings(), None)._budget(access, cloud("subnet").kind)
    assert budget.account.limit == limit


async def test_a_table_is_named_by_resource_managers_ids_too():
    account = f"{GROUP}/providers/Microsoft.Storage/storageAccounts/files"
    config = await cloud("storage_table").complete_config(wanted(storageAccountId=account), {})
    assert config == {"storage_account_name": "files"}
    with pytest.raises(SailplaneError, match="storageAccountId must end in"):
        await cloud("storage_table").complete_config(wanted(storageAccountId="files"), {})
    given = {"storage_table_id": f"{account}/tableServices/default/tables/orders"}
    config = await cloud("storage_table_entity").complete_config(wanted(), given)
    assert config == {"storage_table_id": "https://files.table.core.windows.net/Tables('orders')"}


async def test_a_location_in_an_id_has_azures_spelling():
    groups = cloud("mssql_managed_instance_failover_group")
    given = {
        "managed_instance_id": f"{GROUP}/providers/Microsoft.Sql/managedInstances/a",
        "location": "West Europe",
    }
    config = await groups.complete_config(wanted(), given)
    found = await fill(groups.kind.row.naming.import_id, "pair", config, groups)
    assert found == f"{GROUP}/providers/Microsoft.Sql/locations/westeurope/instanceFailoverGroups/pair"


def test_a_management_group_leaves_its_subscriptions_to_their_associations():
    assert managed_kind(cloud("management_group").kind, None).managed_elsewhere == [("subscriptionIds",)]
