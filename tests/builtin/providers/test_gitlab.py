import pytest

from sailplane.api.objects import dig
from sailplane.builtin.providers.gitlab import catalog, cloud
from sailplane.builtin.providers.gitlab.family import GITLAB_PLUGIN
from sailplane.builtin.table import catalog_provider
from sailplane.managed.contract import Account, CreateFailed, Desired, SavedState
from sailplane.programs import downloads
from sailplane.terraform.catalog.fields import parts_of
from sailplane.terraform.plugin.schema_cache import SchemaCache
from sailplane.testing import check_contract
from sailplane.workflows.render.offline import OfflineReader, with_string_data_encoded
from tests.support import objects as k
from tests.support.gitlab import TOKEN, Gitlab
from tests.support.packages import contrib
from tests.support.providers import HOME, configured, managed, provide
from tests.support.serving import serving
from tests.support.waiting import eventually

pytestmark = pytest.mark.integration
PACKAGE, CONFIG = contrib("provider-gitlab"), "gitlab.crossplane.io/v1beta1"
HIDDEN = {"namespace": HOME, "name": "hidden", "key": "value"}
WITHIN = {
    "Member": ({"userName": "robot", "accessLevel": 30}, {"accessLevel": 40}),
    "Variable": ({"key": "K", "valueSecretRef": HIDDEN}, {"protected": True}),
    "Hook": ({"url": "http://127.0.0.1:1/hook", "token": {"secretRef": HIDDEN}}, {"jobEvents": True}),
    "AccessToken": (
        {"name": "ci", "scopes": ["api"], "accessLevel": 30, "expiresAt": "2099-01-01T00:00:00Z"},
        None,
    ),
    "DeployToken": ({"scopes": ["read_registry"]}, None),
}


@pytest.fixture
def gitlab():
    server = Gitlab()
    with serving(server) as server.url:
        yield server


def test_a_hooks_switch_that_the_spec_leaves_out_stays_off():
    hook = next(each for each in catalog.kinds(namespaced=False) if each.kind == "Hook")
    state = {"url": "old", "push_events": False, "job_events": False}
    settled = cloud.Gitlab(hook, None, Account(), ()).normalize({"url": "new", "job_events": True}, state)
    assert settled == {"url": "new", "push_events": False, "job_events": True}


async def test_every_attribute_is_the_plugins():
    pin = GITLAB_PLUGIN.pin()
    schemas = await SchemaCache.open(await downloads.fetch(pin), f"gitlab-{pin.version}")

    def check(fields, block):
        for field in (each for each in fields.values() if each.terraform):
            assert field.terraform in block.type[1]
            if field.fields:
                check(field.fields, parts_of(field.terraform, block).block)

    for kind in catalog.kinds(False):
        check(kind.row.fields, schemas.resource(kind.row.terraform_type).block)


@pytest.mark.parametrize("owner", ["project", "group"])
@pytest.mark.parametrize("kind", ["", *WITHIN])
def test_the_contract(gitlab, owner, kind):
    # Entries of the same name fill several pages, so a search that stopped at the first page would find nothing.
    gitlab.tables[f"{owner}s",] = [
        {"id": n, "path": f"app-{n}", "full_path": f"app-{n}", "name": "x"} for n in range(1, 9)
    ]
    parameters, edit = WITHIN.get(kind, ({"path": "app"}, {"description": "Edited"}))
    within = {f"{owner}Id": "1" if owner == "project" and kind.endswith("Token") else 1} if kind else {}
    manifest = managed(
        f"{owner}s.gitlab.crossplane.io/v1alpha1", kind or owner.title(), "app", **parameters, **within
    )
    hidden = k.make("v1", "Secret", "hidden", HOME, stringData={"value": "nobody-may-see-this"})
    objects = [*configured(CONFIG, "default", TOKEN, baseURL=gitlab.url), hidden]
    check_contract(PACKAGE, manifest, edit=edit, objects=objects)
    assert [method for method, _ in gitlab.writes].count("POST") == 1


def within(gitlab, owner, kind, **parameters):
    """A manifest, and the objects that it needs."""
    gitlab.tables[f"{owner}s",] = [{"id": 1, "path": "app", "full_path": "app", "name": "app"}]
    parameters[f"{owner}Id"] = "1" if owner == "project" and kind.endswith("Token") else 1
    manifest = managed(f"{owner}s.gitlab.crossplane.io/v1alpha1", kind, "app", **parameters)
    return manifest, configured(CONFIG, "default", TOKEN, baseURL=gitlab.url)


PLANNER = {"accessLevel": 15}
NEWER_TOKEN = WITHIN["AccessToken"][0] | PLANNER | {"scopes": ["self_rotate", "k8s_proxy"]}


@pytest.mark.parametrize(
    ("owner", "kind", "parameters", "edit", "levels"),
    [
        ("project", "Member", {"userID": 7, **PLANNER}, {"accessLevel": 30}, [15, 30]),
        ("group", "Member", {"userID": 7, "accessLevel": 30}, PLANNER, [30, 15]),
        ("group", "Member", {"userID": 7, **PLANNER}, {"expiresAt": "2099-01-01"}, [15, 15]),
        ("project", "AccessToken", NEWER_TOKEN, None, [15]),
        ("group", "AccessToken", NEWER_TOKEN, None, [15]),
        ("project", "AccessToken", NEWER_TOKEN | {"accessLevel": 30}, None, [30]),
        ("group", "DeployToken", {"scopes": ["read_virtual_registry"]}, None, [None]),
    ],
)
def test_a_role_and_scopes_that_are_newer_than_the_plugin(gitlab, owner, kind, parameters, edit, levels):
    manifest, objects = within(gitlab, owner, kind, **parameters)
    check_contract(PACKAGE, manifest, edit=edit, objects=objects)
    assert [each.get("access_level") for each in gitlab.bodies] == levels
    assert sorted(gitlab.bodies[0].get("scopes", ())) == sorted(parameters.get("scopes", ()))


async def test_a_planners_token_is_published_and_a_refusal_is_known_to_have_made_nothing(gitlab):
    manifest, objects = within(gitlab, "group", "AccessToken", **NEWER_TOKEN)
    provider, reader = catalog_provider("gitlab"), OfflineReader(map(with_string_data_encoded, objects))

    async def create(**changes):
        kind = provider.family.catalog.find("groups.gitlab.crossplane.io", "AccessToken")
        async with provider.connect(kind, manifest, reader) as external:
            return await external.create(
                Desired(manifest, manifest["spec"]["forProvider"] | changes, "", SavedState())
            )

    try:
        made = await create()
        assert (made.external_name, made.connection_details["token"]) == ("100", b"shown-once-100")
        with pytest.raises(CreateFailed, match="404 Not Found"):
            await create(groupId=2)
        with pytest.raises(CreateFailed, match=r"got self_rotated.*also allowed are .*self_rotate"):
            await create(scopes=["self_rotated"])
    finally:
        await provider.close()


async def test_a_project_in_a_group(plane, kube, gitlab, unique):
    await provide(kube, "provider-gitlab", PACKAGE)
    projects, named = "projects.gitlab.crossplane.io/v1alpha1", {"name": unique}
    group = managed("groups.gitlab.crossplane.io/v1alpha1", "Group", unique, config=unique, path="team")
    project = managed(
        projects, "Project", unique, config=unique, path="app", description="Ours", namespaceIdRef=named
    )
    secret = {"writeConnectionSecretToRef": {"namespace": "default", "name": unique}}
    token = managed(
        projects,
        "AccessToken",
        unique,
        config=unique,
        spec=secret,
        projectIdRef=named,
        **WITHIN["AccessToken"][0],
    )
    await k.apply(kube, *configured(CONFIG, unique, TOKEN, baseURL=gitlab.url), token, project, group)
    await k.ready(kube, token)
    assert "token" in (await k.read(kube, k.make("v1", "Secret", unique, "default")))["data"]
    listing = plane.kubectl("get", "projects.projects.gitlab.crossplane.io", unique).stdout
    assert "PATH WITH NAMESPACE" in listing and "team/app" in listing

    (stored,) = gitlab.tables["projects",]
    assert dig(await k.ready(kube, project), "status", "atProvider", "id") == stored["id"]
    stored["description"] = "Theirs"
    await eventually(lambda: stored["description"] == "Ours")
    await k.patch(kube, project, spec={"forProvider": {"permanentlyRemove": True}})
    await k.condition(kube, project, "Synced", "False", "spec.forProvider.permanentlyRemove is not supported")

    before = len(gitlab.writes)
    await k.delete(kube, group, project, token)
    await k.gone(kube, group, project, token)
    assert [path.split("/")[-2] for _, path in gitlab.writes[before:]] == [
        "access_tokens",
        "projects",
        "groups",
    ]
