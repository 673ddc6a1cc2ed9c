"""What a plan says about the install or upgrade of a package. The real controllers install the live ones."""

import pytest

from sailplane.api.objects import name_of
from sailplane.composition.claims import decide as claims
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.oci.logins import Login
from tests.composition.widgets import GROUP
from tests.packages.unit.conftest import fast_authority  # noqa: F401
from tests.packages.unit.manager import Manager
from tests.support import objects as k
from tests.support.definitions import changed
from tests.support.registry import LOGIN, crd, image_config, installing, meta, pull_secret
from tests.workflows.plan.cluster import API, actions, fields, manifest, unknown
from tests.workflows.plan.platform import Platform, change, notes
from tests.workflows.plan.test_definitions import (
    CLAIMS,
    INTEGER,
    STRING,
    XRD,
    add_widget,
    composing,
    schema,
    xrd,
)

PACKAGE = "Configuration app"
PATCHING = "crossplane-contrib/function-patch-and-transform"


class Packaged(Platform):
    def push(self, kind, name, *objects, needs=(), host="example.org"):
        self.registry.push(image := f"{host}/{name}", meta(kind, "test", *needs), *objects)
        return installing(kind, name.partition(":")[0], image)

    async def install(self, *packages, **settings):
        manager = Manager(k.make("pkg.crossplane.io/v1beta1", "Lock", "lock"), **settings)
        vars(manager.registry).update(vars(self.registry))
        await manager.add(self.remove("Function", "f"), *packages)
        await manager.make_available()
        for obj in manager.ctx.objects:
            if obj["kind"] == "CompositeResourceDefinition":
                self.define(obj)
            else:
                self.add(obj)

    async def with_app(self, *more, **settings):
        await self.install(self.push("Configuration", "app:v1", xrd(), composing()), *more, **settings)
        add_widget(self, size=5, note="b")


@pytest.fixture
def cluster(monkeypatch):
    return Packaged(monkeypatch)


async def test_an_install_is_planned_with_the_xrs_of_its_kinds(cluster):
    package = cluster.push("Configuration", "app:v1", xrd(), composing())
    plan = await cluster.plan(k.make(API, "Widget", "w", spec={"size": 3}), package)
    assert not plan.unknown
    assert {title for _, title in actions(plan)} == {
        PACKAGE,
        XRD,
        "Composition plain",
        "Widget w",
        "Disk w-*",
    }
    assert change(plan, XRD).parent == PACKAGE
    with pytest.raises(SailplaneError, match="has no kind Gadget"):
        await cluster.plan(package, k.make(API, "Gadget", "g"))


async def test_an_upgrade_is_followed_to_the_cloud_and_has_its_digest(cluster):
    await cluster.with_app()
    upgrade = cluster.push("Configuration", "app:v2", xrd(), composing(zone_from="spec.note"))
    plan = await cluster.plan(upgrade)
    assert set(actions(plan)) == {
        ("update", PACKAGE),
        ("update", "Composition plain"),
        ("blocked", "Disk w-disk"),
    }
    before, after = fields(change(plan, PACKAGE).fields)["digest"]
    assert before.startswith("sha256:") and after.startswith("sha256:") and before != after

    cluster.push("Configuration", "app:v2", xrd(), composing())
    moved = await cluster.plan(upgrade)
    assert fields(change(moved, PACKAGE).fields)["digest"][1] != after
    assert actions(moved) == [("update", PACKAGE)] and ("list", "Widget") not in cluster.requests[-5:]


async def test_a_package_that_stays_as_it_is_is_not_pulled(cluster):
    await cluster.with_app()
    cluster.registry._streams.clear()
    plan = await cluster.plan(installing("Configuration", "app", "example.org/app:v1"))
    assert not (plan.has_changes or plan.unknown)


async def test_what_a_new_version_lacks_stays(cluster):
    await cluster.with_app()
    plan = await cluster.plan(cluster.push("Configuration", "app:v2", xrd()))
    assert actions(plan) == [("update", PACKAGE)] and "lacks Composition plain" in notes(plan, PACKAGE)


async def test_an_upgrade_that_prunes_waits_for_the_approval_on_the_xrd(cluster):
    await cluster.with_app()
    plan = await cluster.plan(cluster.push("Configuration", "app:v2", xrd(size=None), composing()))
    assert [each.kind for each in change(plan, XRD).approvals] == ["CompositeResourceDefinition"]
    assert "Nothing of the new version is installed" in notes(plan, PACKAGE)
    assert fields(change(plan, "Disk w-disk").fields) == {"size": (5, 1)}


def owning_size(obj, manager):
    fields = {"manager": manager, "operation": "Apply", "fieldsV1": {"f:spec": {"f:size": {}}}}
    obj["metadata"]["managedFields"] = [fields]
    return obj


@pytest.mark.parametrize(
    ("manager", "spec", "action"),
    [("sailplane", {}, "update"), ("someone", {}, "blocked"), ("sailplane", {"zone": "a"}, "blocked")],
)
async def test_an_upgrade_needs_no_approval_if_the_files_remove_the_value_first(
    cluster, manager, spec, action
):
    await cluster.with_app()
    owning_size(cluster.find("Widget", "w"), manager)
    upgrade = cluster.push("Configuration", "app:v2", xrd(size=None, zone=STRING), composing())
    assert change(await cluster.plan(upgrade, k.make(API, "Widget", "w", spec=spec)), XRD).action == action


async def test_a_claim_in_the_files_removes_the_value_from_its_xr_too(cluster):
    await cluster.install(cluster.push("Configuration", "app:v1", xrd(more=CLAIMS), composing()))
    bound = {"apiVersion": API, "kind": "Request", "namespace": "default", "name": "r"}
    owning_size(add_widget(cluster, size=5, claimRef=bound), claims.MANAGER)
    spec = {"size": 5, "resourceRef": {"apiVersion": API, "kind": "Widget", "name": "w"}}
    cluster.add(owning_size(k.make(API, "Request", "r", "default", spec=spec), "sailplane"))
    upgrade = cluster.push("Configuration", "app:v2", xrd(more=CLAIMS, size=None), composing())
    assert change(await cluster.plan(upgrade), XRD).action == "blocked"
    plan = await cluster.plan(upgrade, k.make(API, "Request", "r", "default", spec={}))
    assert change(plan, XRD).action == "update"


@pytest.mark.parametrize(
    ("kind", "name", "held", "reason"),
    [
        ("Configuration", "app:v2", merged(xrd(), {"spec": {"scope": "Cluster"}}), "cannot be changed"),
        ("Configuration", "other:v1", composing(), "belongs to the Configuration app"),
        ("Function", "app:v2", crd("fn.example.org"), "it is a Function"),
    ],
)
async def test_a_version_that_the_controller_refuses_is_blocked(cluster, kind, name, held, reason):
    await cluster.with_app()
    package = cluster.push(kind, name, held) | {"kind": "Configuration"}
    plan = await cluster.plan(package)
    title = f"Configuration {name_of(package)}"
    assert actions(plan) == [("blocked", title)] and reason in notes(plan, title)


async def test_an_invalid_object_of_a_new_package_is_blocked(cluster):
    unnamed = changed(merged(xrd(), {"spec": {"versions": 3}}), name=f"others.{GROUP}")
    broken = merged(xrd(), {"spec": {"names": {"plural": "wrong"}}})
    plan = await cluster.plan(cluster.push("Configuration", "app:v1", unnamed, broken))
    assert "is refused: spec.versions" in notes(plan, PACKAGE)
    assert "metadata.name is widgets" in notes(plan, PACKAGE) and actions(plan) == [("blocked", PACKAGE)]


async def test_a_manual_upgrade_changes_nothing_until_its_revision_is_activated(cluster):
    cluster.push("Configuration", "app:v1", xrd(), composing())
    upgrade = cluster.push("Configuration", "app:v2", xrd(), composing(zone_from="spec.note"))
    upgrade = merged(upgrade, {"spec": {"revisionActivationPolicy": "Manual"}})
    await cluster.with_app()
    plan = await cluster.plan(upgrade)
    assert actions(plan) == [("update", PACKAGE)] and "stays inactive" in notes(plan, PACKAGE)

    name = "app-" + fields(change(plan, PACKAGE).fields)["digest"][1].removeprefix("sha256:")[:12]
    revision = k.make("pkg.crossplane.io/v1", "ConfigurationRevision", name, spec={"desiredState": "Active"})
    cluster.add(merged(cluster.remove("Configuration", "app"), upgrade))
    inactive = {"desiredState": "Inactive", "image": "example.org/app:v2", "revision": 2}
    cluster.add(changed(revision | {"spec": inactive}, labels={"pkg.crossplane.io/package": "app"}))
    assert ("blocked", "Disk w-disk") in actions(await cluster.plan(revision))


async def test_a_paused_package_is_not_upgraded(cluster):
    await cluster.with_app()
    upgrade = cluster.push("Configuration", "app:v2", xrd(size=None))
    plan = await cluster.plan(changed(upgrade, annotations={"crossplane.io/paused": "true"}))
    assert actions(plan) == [("update", PACKAGE)] and "paused" in notes(plan, PACKAGE)


async def test_missing_dependencies_are_installed_at_the_newest_version_that_fits(cluster):
    for tag in ("v1.0.0", "v1.1.0", "v2.0.0"):
        cluster.push("Configuration", f"base:{tag}", xrd(), needs=[("function", PATCHING, ">=v0.1.0")])
    plan = await cluster.plan(
        cluster.push("Configuration", "app:v1", needs=[("configuration", "example.org/base", "^1")])
    )
    assert fields(change(plan, "Configuration base").fields)["spec.package"] == (
        None,
        "example.org/base:v1.1.0",
    )
    assert {("create", XRD), ("create", f"Function {PATCHING.replace('/', '-')}")} < set(actions(plan))
    assert {action for action, _ in actions(plan)} == {"create"} and not plan.unknown


@pytest.mark.parametrize("upgrades", [True, False])
async def test_a_dependency_is_upgraded_only_if_the_controller_may(cluster, upgrades):
    await cluster.install(cluster.push("Configuration", "base:v1.0.0"), upgrades=upgrades)
    cluster.push("Configuration", "base:v2.0.0", xrd())
    needs = [("configuration", "example.org/base", ">=v2.0.0")]
    plan = await cluster.plan(cluster.push("Configuration", "app:v1", composing(), needs=needs))
    if upgrades:
        assert {("update", "Configuration base"), ("create", XRD), ("create", "Composition plain")} < set(
            actions(plan)
        )
    else:
        assert actions(plan) == [("blocked", PACKAGE)]
        assert "--enable-dependency-version-upgrades" in notes(plan, PACKAGE)


async def test_an_upgrade_that_a_dependant_does_not_allow_says_so(cluster):
    cluster.push("Configuration", "base:v1.0.0")
    await cluster.install(
        cluster.push("Configuration", "app:v1", needs=[("configuration", "example.org/base", "^1")])
    )
    plan = await cluster.plan(cluster.push("Configuration", "base:v2.0.0"))
    assert "become unhealthy: example.org/base must be ^1" in notes(plan, "Configuration base")
    plan = await cluster.plan(installing("Configuration", "mine", "example.org/base:v1.0.0"))
    assert "takes the place of the Configuration base" in notes(plan, "Configuration mine")


async def test_a_deleted_dependency_is_said_to_come_back_unless_its_dependant_goes_too(cluster):
    base = cluster.push("Configuration", "base:v1.0.0")
    app = cluster.push("Configuration", "app:v1", needs=[("configuration", "example.org/base", "^1")])
    await cluster.install(app)
    said = f"installed again once it has gone, as a dependency of {PACKAGE}"
    assert said in notes(await cluster.plan(base, delete=True), "Configuration base")
    assert said not in notes(await cluster.plan(base, app, delete=True), "Configuration base")


async def test_what_cannot_be_pulled_is_unknown(cluster):
    plan = await cluster.plan(
        installing("Configuration", "app", "example.org/app:v1"), manifest("Later", "l")
    )
    assert actions(plan) == [("create", PACKAGE)]
    assert f"{PACKAGE}: example.org/app:v1 cannot be pulled from here: there is no such image" in unknown(
        plan
    )
    assert "Later l: Its kind may come with a package" in unknown(plan)

    plan = await cluster.plan(
        cluster.push("Configuration", "app:v1", xrd(), needs=[("provider", "example.org/gone", "*")])
    )
    assert "example.org/gone" in unknown(plan) and ("create", XRD) in actions(plan)

    never = installing("Configuration", "app", "example.org/app:v1", packagePullPolicy="Never")
    assert "only the controller's cache" in unknown(await cluster.plan(never))


async def test_what_may_not_be_read_is_unknown_or_done_without(cluster):
    package = merged(
        cluster.push("Configuration", "app:v1", xrd()), {"spec": {"packagePullSecrets": [{"name": "s"}]}}
    )
    cluster.forbidden = {"Secret", "ServiceAccount", "ImageConfig", "Lock"}
    plan = await cluster.plan(package)
    assert not plan.unknown and "ImageConfigs may not be read" in notes(plan, PACKAGE)
    cluster.forbidden = {"ConfigurationRevision"}
    assert "you may not read ConfigurationRevision" in unknown(await cluster.plan(package))


@pytest.mark.parametrize(
    ("host", "trusts_files", "is_sent"),
    [("example.org", False, True), ("example.net", False, False), ("example.net", True, True)],
)
@pytest.mark.parametrize("is_rewritten", [False, True])
async def test_logins_go_only_to_registries_that_the_cluster_uses(
    cluster, host, trusts_files, is_sent, is_rewritten
):
    await cluster.with_app()
    cluster.add(pull_secret("login", "example.*"))
    cluster.docker_logins = [mine := Login("me", "hush")]
    files = [cluster.push("Configuration", "app:v2", xrd(), composing(), host=host)]
    files[0]["spec"]["packagePullSecrets"] = [{"name": "login"}]
    if is_rewritten:
        files[0]["spec"]["package"] = "example.org/app:v2"
        files.append(image_config("mirror", "example.org/app", rewriteImage={"prefix": f"{host}/app"}))
    assert not (await cluster.plan(*files, trusts_files=trusts_files)).unknown
    assert cluster.registry.logins == ([LOGIN, mine] if is_sent else [])


async def test_an_image_config_upgrades_the_packages_that_it_rewrites(cluster):
    await cluster.with_app()
    cluster.push("Configuration", "app:v1", xrd(), composing(zone_from="spec.note"), host="example.net")
    plan = await cluster.plan(image_config("mirror", "example.org", rewriteImage={"prefix": "example.net"}))
    assert ("blocked", "Disk w-disk") in actions(plan)


async def test_a_rewrite_cannot_make_the_plan_run_a_program(cluster):
    rewrite = image_config("mirror", "example.org/f:v1", rewriteImage={"prefix": "python://acme"})
    plan = await cluster.plan(installing("Function", "g", "example.org/f:v1"), rewrite)
    assert "Function g: Only the files install it" in unknown(plan)


async def test_xrs_are_run_with_the_new_version_of_a_built_in_function(cluster):
    await cluster.with_app()
    assert actions(await cluster.plan(installing("Function", "f", f"{PATCHING}:v2"))) == [
        ("update", "Function f")
    ]
    other = installing("Function", "f", "crossplane-contrib/function-auto-ready:v1")
    assert "resources is not a known field" in unknown(await cluster.plan(other))
    manual = merged(other, {"spec": {"revisionActivationPolicy": "Manual"}})
    assert not (await cluster.plan(manual)).unknown


@pytest.mark.parametrize("trusts_files", [True, False])
async def test_the_running_function_never_stands_in_for_a_new_version(cluster, trusts_files):
    await cluster.with_app()
    plan = await cluster.plan(cluster.push("Function", "f:v2"), trusts_files=trusts_files)
    assert "would run example.org/f:v2, which is not built in" in unknown(plan) and "Widget w" in unknown(
        plan
    )
    plan = await cluster.plan(installing("Function", "f", "example.org/f:v3"), trusts_files=trusts_files)
    assert "would run example.org/f:v3, which is not known here" in unknown(plan)


async def test_a_new_tag_of_a_built_in_provider_changes_nothing_beneath_it(cluster):
    await cluster.install(cluster.remove("Provider", "cloud"))
    plan = await cluster.plan(installing("Provider", "cloud", "crossplane-contrib/provider-nop:v2"))
    assert actions(plan) == [("update", "Provider cloud")] and not plan.unknown
    assert "its kinds and resources stay as they are" in notes(plan, "Provider cloud")


async def test_resources_are_planned_with_the_built_in_provider_that_takes_them_over(cluster):
    cluster.remove("Provider", "cloud")
    cluster.remove("CustomResourceDefinition", f"disks.{GROUP}")
    provider = installing("Provider", "cloud", "xpkg.crossplane.io/crossplane-contrib/provider-nop:v1")
    cluster.registry.push(provider["spec"]["package"], meta("Provider"), crd(GROUP, "Disk"))
    await cluster.install(changed(provider, annotations={"sailplane.dev/runtime": "image"}))
    cluster.reconciled(manifest("Disk", "d", size=1))
    cluster.cloud.resources["d"]["size"] = 2
    plan = await cluster.plan(changed(provider, annotations={"sailplane.dev/runtime": "builtin"}))
    assert not plan.unknown and fields(change(plan, "Disk d").drift) == {"size": (2, 1)}


def pulled_kind(kind="Thing", name="v1", **properties):
    return crd("pulled.example.org", kind, name=name, schema={"openAPIV3Schema": schema(**properties)})


async def test_a_pulled_provider_is_compared_with_the_stored_objects(cluster):
    await cluster.install(cluster.push("Provider", "p:v1", pulled_kind(), pulled_kind("Old")))
    cluster.add(
        *(
            k.make("pulled.example.org/v1", kind, "a", spec={"size": 5, "note": "b"})
            for kind in ("Thing", "Old")
        )
    )
    upgrade = cluster.push(
        "Provider",
        "p:v2",
        pulled_kind(note=None, size=INTEGER | {"maximum": 4}),
        pulled_kind("New", zone=STRING),
    )
    plan = await cluster.plan(upgrade, k.make("pulled.example.org/v1", "New", "n", spec={"zone": "a"}))
    assert fields(change(plan, "Thing a").fields) == {"spec.note": ("b", None)}
    assert "no longer fits" in notes(plan, "Thing a") and ("create", "New n") in actions(plan)
    assert "adds the kinds New" in notes(plan, "Provider p") and "lacks the kinds of Old a" in notes(
        plan, "Provider p"
    )
    assert (
        unknown(plan) == "Provider p: Its new program is not run, so what that does to Thing a is not known."
    )

    plan = await cluster.plan(cluster.push("Provider", "p:v3", pulled_kind(name="v2")))
    assert actions(plan) == [("blocked", "Provider p")] and "must keep that version" in notes(
        plan, "Provider p"
    )
