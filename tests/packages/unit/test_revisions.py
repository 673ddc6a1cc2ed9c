"""From a package to its revisions and their objects."""

import base64
import hashlib

import pytest

from sailplane.api.conditions import find_condition, is_true
from sailplane.api.errors import Conflict, Forbidden, Invalid
from sailplane.api.kinds import CONFIGURATION, CONFIGURATION_REVISION, FUNCTION, PROVIDER_REVISION
from sailplane.api.objects import CRD, controller_reference, is_deleting, labels_of, name_of
from sailplane.api.packages import ENDPOINT, PARENT_LABEL, RUNTIME, Origin, is_active, origin_of
from sailplane.api.safety.destruction import APPROVE_DELETION
from sailplane.api.writes import Apply, Delete
from sailplane.builtin import entry_points
from sailplane.engine.contract import DONE, FAILED
from sailplane.errors import SailplaneError
from sailplane.oci import signatures
from sailplane.packages.owners import owners_of
from sailplane.packages.revisions.history import revision_name
from sailplane.packages.revisions.resolve import validation_error
from sailplane.packages.types import CONFIGURATION_FINALIZER
from tests.packages.unit.manager import GROUP, HOME, NOP, THINGS, Manager, composition, runtime_config
from tests.support import objects as k
from tests.support.definitions import DEFINITIONS, PACKAGE, XRD, approval_in, changed, family
from tests.support.registry import LOGIN, crd, image_config, installing, pull_secret

APP = ("Configuration", "app")
AUTO_READY = "crossplane-contrib/function-auto-ready:v1"
PAUSED = {"annotations": {"crossplane.io/paused": "true"}}


async def with_app(**spec):
    manager = Manager()
    await manager.install(*APP, manager.push("Configuration", "app:v1", composition("a")), **spec)
    return manager


async def upgrade(manager, tag, *objects):
    await manager.edit(*APP, spec={"package": manager.push("Configuration", f"app:{tag}", *objects)})


def states(manager):
    return [(each["spec"]["image"][-2:], is_active(each)) for each in manager.revisions(*APP)]


@pytest.mark.parametrize(
    ("package", "error"),
    [
        (installing(*APP, "example.org/app:v1", packagePullPolicy="Never"), ""),
        (installing(*APP, "not an image"), "spec.package"),
        (
            installing(*APP, "a/b", packagePullPolicy="Daily"),
            "spec.packagePullPolicy must be IfNotPresent or",
        ),
        (installing("Provider", "a" * 64, "a/b"), "metadata.name labels the revisions"),
        (changed(installing(*APP, "a/b"), annotations={RUNTIME: "pod"}), f"The annotation {RUNTIME}"),
        (changed(installing(*APP, "python://a"), annotations={RUNTIME: "image"}), "spec.package is no image"),
    ],
)
def test_a_package_is_validated(package, error):
    found = validation_error(package)
    assert found.startswith(error) and bool(found) == bool(error)


async def test_an_invalid_package_gets_no_revision():
    manager = Manager()
    await manager.install(*APP, "not an image")
    assert manager.condition(*APP, "Installed")["reason"] == "InvalidPackage"
    assert not manager.revisions(*APP)


async def test_a_configuration_and_its_revision_own_its_objects():
    manager = await with_app(commonLabels={"team": "a"})
    installed, revision = manager.ctx.find("Composition", "a"), manager.active(*APP)
    assert manager.problem(*APP) is None
    assert name_of(revision) == f"app-{origin_of(revision).digest[7:19]}"
    assert labels_of(installed) == {"team": "a"}
    owners = [(each["name"], each["controller"]) for each in owners_of(installed)]
    assert owners == [(name_of(revision), True), ("app", False)]


async def test_an_upgrade_activates_the_new_revision_first_and_hands_the_objects_over():
    manager = await with_app()
    manager.ctx.writes.clear()
    await upgrade(manager, "v2", composition("a"))
    first = next(each for each in manager.ctx.writes if each.obj["kind"] == CONFIGURATION_REVISION.kind)
    assert isinstance(first, Apply) and first.obj["spec"]["desiredState"] == "Active"
    assert states(manager) == [("v1", False), ("v2", True)]
    assert owners_of(manager.ctx.find("Composition", "a"))[0]["name"] == name_of(manager.active(*APP))


async def test_revisions_beyond_the_history_limit_are_deleted_and_a_rollback_gets_the_highest_number():
    manager = await with_app(revisionHistoryLimit=1)
    for tag in ("v2", "v3", "v2"):
        await upgrade(manager, tag)
    assert states(manager) == [("v3", False), ("v2", True)]


async def test_with_manual_activation_the_old_revision_runs_until_the_new_one_is_activated():
    manager = await with_app()
    await manager.edit(*APP, spec={"revisionActivationPolicy": "Manual"})
    await upgrade(manager, "v2")
    assert states(manager) == [("v1", True), ("v2", False)]
    assert manager.condition(*APP, "Installed")["reason"] == "InactivePackageRevision"
    newest = name_of(manager.revisions(*APP)[-1])
    await manager.edit(CONFIGURATION_REVISION, newest, spec={"desiredState": "Active"})
    assert states(manager) == [("v1", False), ("v2", True)]


@pytest.mark.parametrize(
    ("kind", "spec", "problem"),
    [
        ("Provider", {}, "it is a Provider"),
        ("Configuration", {"crossplane": {"version": ">=v9"}}, "it asks for Crossplane >=v9"),
    ],
)
async def test_a_bad_version_leaves_the_active_revision_alone(kind, spec, problem):
    manager = await with_app()
    await manager.edit(*APP, spec={"package": manager.push(kind, "app:v2", **spec)})
    assert problem in manager.problem(*APP, "Installed")
    assert manager.results[APP] == FAILED
    assert states(manager) == [("v1", True)]


@pytest.mark.parametrize(("version", "ignored"), [(">=v9", True), (">=v1.14", False)])
async def test_a_crossplane_constraint_passes_if_it_is_met_or_ignored(version, ignored):
    manager = Manager()
    image = manager.push("Configuration", "app:v1", crossplane={"version": version})
    await manager.install(*APP, image, ignoreCrossplaneConstraints=ignored)
    assert manager.problem(*APP) is None


async def test_an_upgrade_whose_objects_the_api_server_refuses_gets_no_revision():
    manager = await with_app()
    manager.ctx.refusals[Apply, "Composition"] = Invalid("no pipeline")
    await upgrade(manager, "v2", composition("b"))
    assert "its Composition b is refused: no pipeline" in manager.problem(*APP, "Installed")
    assert states(manager) == [("v1", True)]


async def test_a_package_cannot_hold_a_crd_of_the_control_plane():
    manager = Manager()
    image = manager.push("Provider", "p:v1", crd("pkg.crossplane.io", "Provider"))
    await manager.install("Provider", "p", image)
    assert "which is the control plane's own" in manager.problem("Provider", "p")


async def test_an_object_belongs_to_one_package_until_that_is_deleted():
    manager, other = await with_app(), ("Configuration", "other")
    await manager.install(*other, manager.push("Configuration", "other:v1", composition("a")))
    assert "belongs to the Configuration app" in manager.problem(*other)
    await manager.delete(*APP)
    assert manager.problem(*other) is None
    assert owners_of(manager.ctx.find("Composition", "a"))[1]["name"] == "other"


async def test_an_object_with_a_foreign_controller_is_not_taken_over():
    operator = changed(k.make("example.org/v1", "Operator", "o"), uid="o")
    manager = Manager(changed(composition("a"), ownerReferences=[controller_reference(operator)]))
    await manager.install(*APP, manager.push("Configuration", "app:v1", composition("a")))
    assert "is controlled by the Operator o" in manager.problem(*APP)


async def test_a_revision_waits_for_an_object_that_is_being_deleted():
    manager = await with_app()
    await manager.edit("Composition", "a", metadata={"finalizers": ["x"], "deletionTimestamp": "now"})
    assert "Composition a is being deleted" in manager.problem(*APP)


async def test_the_older_of_two_copies_of_a_package_counts():
    manager = await with_app()
    await manager.install("Configuration", "again", "example.org/app:v1")
    assert "until then app counts" in manager.problem("Configuration", "again")
    assert manager.problem(*APP) is None


async def test_a_revision_that_another_package_has_is_not_taken():
    manager = await with_app()
    name = name_of(manager.active(*APP))
    await manager.edit(CONFIGURATION_REVISION, name, metadata={"labels": {PARENT_LABEL: "gone"}})
    assert "belongs to another package" in manager.problem(*APP)
    assert "It belongs to no Configuration" in manager.problem(CONFIGURATION_REVISION, name)


async def test_a_conflict_is_raised_for_a_retry_and_not_reported():
    manager = Manager()
    manager.ctx.refusals[Apply, CONFIGURATION_REVISION.kind] = Conflict("stale")
    with pytest.raises(Conflict):
        await manager.install(*APP, manager.push("Configuration", "app:v1"))
    assert not manager.condition(*APP, "Installed")


@pytest.mark.parametrize("is_refused", [False, True])
async def test_a_configuration_with_data_is_deleted_with_its_xrds_once_that_is_approved(is_refused):
    manager, name = Manager(*DEFINITIONS, *family("a")), name_of(PACKAGE)
    manager.ctx.refusals[Delete, XRD["kind"]] = Forbidden("denied") if is_refused else None
    await manager.edit(
        CONFIGURATION, name, metadata={"finalizers": [CONFIGURATION_FINALIZER], "deletionTimestamp": "now"}
    )
    approval = approval_in(manager.problem(CONFIGURATION, name, "Installed")).rstrip(".")
    await manager.edit(CONFIGURATION, name, metadata={"annotations": {APPROVE_DELETION: approval}})
    assert is_deleting(manager.ctx.find(XRD["kind"], name_of(XRD))) != is_refused
    if is_refused:
        assert manager.problem(CONFIGURATION, name, "Installed") == "Its XRDs cannot be deleted: denied"
    else:
        assert not manager.ctx.all(CONFIGURATION)


async def test_a_paused_package_is_left_alone_until_it_is_resumed():
    manager = await with_app()
    await manager.edit(*APP, metadata=PAUSED)
    await upgrade(manager, "v2")
    assert manager.condition(*APP, "Synced")["reason"] == "ReconcilePaused"
    assert states(manager) == [("v1", True)]
    await manager.edit(*APP, metadata={"annotations": None})
    assert not manager.condition(*APP, "Synced")
    assert states(manager)[-1] == ("v2", True)


async def test_a_paused_revision_does_not_restore_its_objects():
    manager = await with_app()
    await manager.edit(CONFIGURATION_REVISION, name_of(manager.active(*APP)), metadata=PAUSED)
    await manager.delete("Composition", "a")
    assert not manager.ctx.all("Composition")


async def test_a_revision_that_crossplane_made_is_left_as_it_is():
    revision = k.make(
        PROVIDER_REVISION.api_version, PROVIDER_REVISION.kind, "p-1", labels={PARENT_LABEL: "p"}
    )
    manager = Manager(installing("Provider", "p", NOP), revision | {"spec": {"desiredState": "Active"}})
    assert await manager.reconcile(PROVIDER_REVISION, "p-1") == DONE
    assert not manager.ctx.writes


@pytest.mark.parametrize(("policy", "revisions", "requeue"), [("IfNotPresent", 1, None), ("Always", 2, 60)])
async def test_only_the_pull_policy_always_follows_a_moved_tag(policy, revisions, requeue):
    manager = await with_app(packagePullPolicy=policy)
    await upgrade(manager, "v1", composition("b"))
    assert len(manager.revisions(*APP)) == revisions
    assert (await manager.reconcile(CONFIGURATION, "app")).requeue_after == requeue


async def test_the_pull_policy_never_takes_only_what_is_cached():
    manager = await with_app()
    await upgrade(manager, "v2")
    await manager.edit(*APP, spec={"package": "example.org/app:v1", "packagePullPolicy": "Never"})
    assert states(manager)[-1] == ("v1", True)
    await upgrade(manager, "v3")
    assert "it is not in the cache" in manager.problem(*APP)


async def test_a_missing_pull_secret_is_named_and_used_once_it_exists():
    manager = await with_app(packagePullSecrets=[{"name": "login"}])
    assert f"the pull secret {HOME}/login does not exist" in manager.problem(*APP)
    await manager.add(pull_secret("login", "example.org"))
    assert manager.problem(*APP) is None and manager.registry.logins == [LOGIN]


async def test_the_controllers_own_pull_secrets_are_optional_and_may_have_the_legacy_format():
    legacy = base64.b64encode(f'{{"example.org": {{"auth": "{LOGIN.basic}"}}}}'.encode()).decode()
    manager = Manager(
        k.make(
            "v1", "ServiceAccount", "crossplane", HOME, imagePullSecrets=[{"name": "no"}, {"name": "old"}]
        ),
        k.make("v1", "Secret", "old", HOME, data={".dockercfg": legacy}),
    )
    await manager.install(*APP, manager.push("Configuration", "app:v1"))
    assert manager.registry.logins == [LOGIN]


async def test_a_signature_is_checked_once_for_each_key(monkeypatch):
    checked = []

    async def verify(image, authorities, logins, settings):
        checked.append(authorities[0].public_key)
        if checked[-1] != b"good":
            raise SailplaneError("no authority has signed it")

    def key(value):
        return k.make("v1", "Secret", "key", HOME, data={"pub": base64.b64encode(value).decode()})

    monkeypatch.setattr(signatures, "verify", verify)
    authorities = [{"key": {"secretRef": {"name": "key", "key": "pub"}}}, {"keyless": {}}]
    manager = Manager(image_config("c", "example.org", verification={"cosign": {"authorities": authorities}}))
    await manager.install(*APP, manager.push("Configuration", "app:v1"))
    assert "there is no public key at pub" in manager.problem(*APP)
    await manager.add(key(b"good"))
    assert (manager.problem(*APP), checked) == (None, [b"good"])
    await manager.add(key(b"other"))
    assert "no authority has signed it" in manager.problem(*APP)


async def test_functions_share_the_crd_of_their_input():
    manager = Manager()
    for name in ("first", "second"):
        await manager.install("Function", name, AUTO_READY)
    (input_crd,) = manager.ctx.all(CRD)
    assert manager.problem("Function", "second") is None
    assert [each["name"] for each in owners_of(input_crd)] == ["first", "second"]


async def test_a_function_does_not_take_a_crd_that_no_function_owns():
    manager = Manager(crd(GROUP))
    await manager.install("Function", "f", manager.push("Function", "f:v1", crd(GROUP)))
    assert not owners_of(manager.ctx.find(CRD, THINGS))


async def test_a_function_with_an_endpoint_is_not_pulled():
    manager = Manager()
    await manager.add(
        changed(installing("Function", "f", "example.org/f:v1"), annotations={ENDPOINT: "there:1"})
    )
    assert manager.condition(FUNCTION, "f")["message"] == "It is called at there:1, and not watched over."


async def test_a_built_in_function_says_that_it_ignores_a_runtime_config():
    manager = Manager()
    await manager.install("Function", "f", AUTO_READY, runtimeConfigRef={"name": "big"})
    assert "has no effect" in manager.problem("Function", "f", "Supported")


@pytest.mark.parametrize(
    ("kind", "address", "problem"),
    [
        ("Configuration", "python://a", "a Configuration cannot have an address of this form"),
        ("Function", "python://missing", "Cannot install python://missing"),
        ("Provider", "terraform://acme/thing:1.0.0", None),
    ],
)
async def test_an_address_with_a_scheme_is_loaded_before_it_gets_a_revision(kind, address, problem):
    manager = Manager()
    await manager.install(kind, "a", address)
    found = manager.problem(kind, "a", "Installed")
    assert problem in found if problem else found is None
    assert bool(manager.revisions(kind, "a")) == (problem is None)


async def test_a_function_behind_an_entry_point_is_not_taken_for_a_provider(monkeypatch):
    monkeypatch.setattr(entry_points, "function", lambda address: None)
    manager = Manager()
    await manager.install("Function", "f", "python://greeting")
    assert manager.active("Function", "f")["status"].get("capabilities") == ["composition", "operation"]
    assert not manager.ctx.all("CustomResourceDefinition")
    assert manager.problem("Function", "f", "Healthy") is None


async def test_a_pulled_program_gets_a_new_revision_for_another_runtime_config_and_for_no_other_edit():
    manager, function = Manager(runtime_config("large")), ("Function", "f")
    await manager.install(*function, manager.push("Function", "f:v1"))
    first = name_of(manager.active(*function))
    await manager.edit(*function, spec={"revisionHistoryLimit": 5})
    assert list(map(name_of, manager.revisions(*function))) == [first]
    await manager.edit(*function, spec={"runtimeConfigRef": {"name": "large"}})
    old, new = manager.revisions(*function)
    assert (is_active(old), is_active(new), new["spec"]["runtimeConfigRef"]["name"]) == (False, True, "large")
    assert [is_true(old, each) for each in ("RuntimeHealthy", "RuntimeActive")] == [True, False]
    assert find_condition(new, "RuntimeActive")["reason"] == "ActiveRuntime"
    await manager.edit(*function, spec={"runtimeConfigRef": {"name": "default"}})
    assert name_of(manager.active(*function)) == first


def test_the_revision_that_crossplane_v2_4_has_named_is_kept():
    digest = "ab" * 32
    package = changed(installing(*APP, "example.org/app:v1"), generation=5)
    theirs = f"app-{hashlib.sha256(f'{digest}|3'.encode()).hexdigest()[:12]}"
    revisions = [
        {"metadata": {"name": name}, "spec": {"revision": 1}} for name in ("app-000000000000", theirs)
    ]
    assert (
        revision_name(package, Origin("example.org/app:v1", digest=f"sha256:{digest}"), revisions) == theirs
    )
