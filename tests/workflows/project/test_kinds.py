"""A project's kinds: what is known with no network, and what is fetched when."""

import json
import re
import subprocess
from contextlib import asynccontextmanager

import pytest

from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.dependencies.cache import Access
from sailplane.workflows.project.dependencies.sources import newest
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.opening import open_project
from tests.support.dependencies import dependency_server, package, project_in, stream_of, xrd
from tests.support.registry import LOGIN, crd, image_config, meta

GARDEN, NOP = "garden.example.org", "xpkg.crossplane.io/crossplane-contrib/provider-nop"
S3 = "xpkg.upbound.io/upbound/provider-aws-s3"


@pytest.fixture
def server():
    with dependency_server() as found:
        yield found


@pytest.fixture
def said():
    return []


@pytest.fixture
def opened(tmp_path, said):
    @asynccontextmanager
    async def open_(*dependencies, access=Access.ANY, **spec):
        project = project_in(tmp_path / "project", *dependencies, **spec)
        kinds = ProjectKinds(project, RegistrySettings(cache=tmp_path / "cache"), said.append, access)
        try:
            yield kinds
        finally:
            await kinds.close()

    return open_


def web(url):
    return {"type": "crd", "http": {"url": url}}


def git(repository, **fields):
    return {"type": "crd", "git": {"repository": repository, **fields}}


def fields_of(found):
    return found["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]


async def test_its_own_the_core_and_built_in_kinds_need_no_network(opened, said, server):
    shed = xrd(GARDEN, "XShed", "tool", claimNames={"kind": "Shed", "plural": "sheds"})
    dependencies = (
        package("Provider", S3, "v2"),
        package("Configuration", f"{server.host}/garden/ponds", "v1"),
        {"type": "k8s", "k8s": {"version": "v1.33.0"}},
    )
    async with opened(*dependencies, apis=[shed]) as kinds:
        assert await kinds.kinds(GARDEN) == ["Shed", "XShed"]
        assert "tool" in fields_of(await kinds.crd(GARDEN, "Shed"))
        assert "forProvider" in fields_of(await kinds.crd("s3.aws.m.upbound.io", "Bucket"))
        assert "ClusterProviderConfig" in await kinds.kinds("aws.m.upbound.io")
        assert "replicas" in fields_of(await kinds.crd("apps", "Deployment"))
        assert await kinds.crd("protection.crossplane.io", "Usage")
        assert {GARDEN, "s3.aws.upbound.io", "pkg.crossplane.io"} <= await kinds.groups()
        for group in ("s3.aws.upbound.io", "apps", "pkg.crossplane.io"):
            assert await kinds.crd(group, "Misspelt") is None
        # The Configuration may depend on any built-in provider.
        assert await kinds.crd("nop.crossplane.io", "NopResource")
        assert "sqs.aws.upbound.io" in await kinds.groups(lambda group: group.startswith("sqs."))
    assert not (said or server.calls)


async def test_crossplanes_own_crds_are_never_fetched(opened, said):
    url = "https://raw.githubusercontent.com/crossplane/crossplane/refs/tags/v2.1.4/cluster/crds/a.yaml"
    folder = git("https://github.com/crossplane/crossplane", ref="release-1.20", path="cluster/crds")
    async with opened(web(url), folder, access=Access.CACHE) as kinds:
        assert await kinds.crd("apiextensions.crossplane.io", "ManagedResourceActivationPolicy")
        assert await kinds.kinds("unknown.example.org") == [] and not kinds.resolution.missing


async def test_a_provider_that_is_no_dependency_is_unknown_and_the_hint_names_it(opened):
    async with opened(package("Provider", NOP, "v0")) as kinds:
        assert await kinds.kinds("s3.aws.upbound.io") == []
        assert f"sailplane dependency add {S3}" in kinds.hint("s3.aws.upbound.io")


async def test_a_service_that_does_not_exist_names_its_line(opened):
    async with opened(package("Provider", f"{S3}x", "v2")) as kinds:
        with pytest.raises(SailplaneError, match=r"crossplane-project.yaml:\d+: .* no service s3x"):
            await kinds.groups()


@pytest.mark.parametrize(
    ("constraint", "tag"),
    [("v2", "v2.10.0"), ("v1", "v1.0.0"), ("v2.9.0", "v2.9.0"), (">=v0.0.0", "v2.10.0"), ("<2.10", "v2.9.0")],
)
def test_a_range_gives_its_highest_release(constraint, tag):
    assert newest(["v1.0.0", "v1", "v2.9.0", "v2.10.0", "v2", "v3.0.0-rc.1", "latest"], constraint) == tag


async def test_packages_are_fetched_once_with_their_own_dependencies(opened, said, server):
    pumps = ("provider", f"{server.host}/garden/pumps", ">=v1.0.0")
    ponds = ("configuration", f"{server.host}/garden/ponds", "v2")
    server.push("garden/pumps:v1.0.0", meta("Provider", "pumps", ponds), crd("pumps.example.org", "Pump"))
    for tag, field in (("v2.0.0", "old"), ("v2.1.0", "depth"), ("v3.0.0", "newer")):
        needs = meta("Configuration", "ponds", pumps, ("provider", NOP, "v0"))
        server.push(f"garden/ponds:{tag}", needs, xrd(GARDEN, "XPond", field))
    needed, prints = package("Configuration", ponds[1], "v2"), []
    for is_warm in (False, True):
        async with opened(needed, apis=[xrd(GARDEN, "XShed")]) as kinds:
            prints.append(await kinds.fingerprint())
            assert ("XPond" in await kinds.kinds(GARDEN)) == is_warm
            assert "depth" in fields_of(await kinds.crd(GARDEN, "XPond"))
            assert await kinds.kinds("pumps.example.org") == ["Pump"]
            assert await kinds.crd("nop.crossplane.io", "NopResource")
            assert await kinds.crd(GARDEN, "XNone") is None
            prints.append(await kinds.fingerprint())
        assert bool(server.calls) != is_warm
        server.calls.clear()
    assert said == [f"Fetching {ponds[1]} v2", f"Fetching {pumps[1]} >=v1.0.0"]
    assert prints[0] != prints[1] == prints[2] == prints[3]
    async with opened(needed, apis=[xrd(GARDEN, "XShed", "tool")]) as kinds:
        assert await kinds.fingerprint() not in prints


@pytest.mark.parametrize("by", ["tag", "digest"])
async def test_a_tag_that_is_no_version_and_a_digest_are_taken_as_they_are(opened, server, by):
    digest = server.push("garden/ponds:main", meta("Configuration"), xrd(GARDEN, "XPond"))
    version = "main" if by == "tag" else digest
    async with opened(package("Configuration", f"{server.host}/garden/ponds", version)) as kinds:
        assert GARDEN in await kinds.groups(GARDEN.__eq__)


async def test_an_image_config_says_where_to_pull_from_but_not_for_other_projects(opened, server):
    server.push("copies/ponds:v1.0.0", meta("Configuration"), xrd(GARDEN, "XPond"))
    needed = package("Configuration", "registry.invalid/garden/ponds", "v1")
    config = image_config("a", "registry.invalid/garden", rewriteImage={"prefix": f"{server.host}/copies"})
    async with opened(needed, imageConfigs=[config]) as kinds:
        assert await kinds.kinds(GARDEN) == ["XPond"]
    async with opened(needed, access=Access.CACHE) as kinds:
        with pytest.raises(SailplaneError, match="not in the cache"):
            await kinds.kinds(GARDEN)


async def test_a_dependency_that_cannot_be_fetched_matters_only_to_what_stays_unknown(
    opened, server, tmp_path
):
    server.files["crds.yaml"] = stream_of([crd("pumps.example.org", "Pump")]).encode("utf-16")
    gone = ("provider", f"{server.host}/garden/gone", "v1")
    server.push("garden/ponds:v1.0.0", meta("Configuration", "ponds", gone))
    ponds = package("Configuration", f"{server.host}/garden/ponds", "v1")
    async with opened(web(f"{server.url}/crds.yaml"), ponds) as kinds:
        assert await kinds.crd("pumps.example.org", "Pump")
        with pytest.raises(
            SailplaneError, match=r"garden/gone v1, which .*/ponds v1 needs, cannot be"
        ) as raised:
            await kinds.crd(GARDEN, "XPond")
    line = int(re.search(r"crossplane-project.yaml:(\d+):", str(raised.value))[1])
    assert "type: xpkg" in kinds.project.file.read_text().splitlines()[line - 1]
    assert "update-cache" in str(raised.value)


@pytest.mark.parametrize(
    ("dependency", "problem"),
    [
        (lambda at: web(f"http://ada:secret@{at}/none.yaml?token=secret"), "answered 404"),
        (lambda at: web(f"http://{at}/page.html"), "expected an object"),
        (lambda at: web(f"http://{at}/other.yaml"), "holds no CustomResourceDefinition"),
        (lambda at: web("file:///crds.yaml"), "not a URL that starts with"),
        (lambda at: git(f"http://{at}/a.git", path="../.."), "leads out of the repository"),
        (lambda at: package("Provider", f"{at}/garden/pumps", "v2"), r"fits v2 \(the newest are: v1.0.0\)"),
        (lambda at: package("Provider", f"{at}/copies/provider-nop", "v0"), "If that is a mirror, set"),
    ],
)
async def test_a_bad_dependency_says_what_is_wrong(opened, said, server, dependency, problem):
    server.files |= {"page.html": b"<html>", "other.yaml": b"{apiVersion: v1, kind: Pod}"}
    server.push("garden/pumps:v1.0.0", meta("Provider"))
    async with opened(dependency(server.host)) as kinds:
        with pytest.raises(SailplaneError, match=rf"crossplane-project.yaml:\d+: .*{problem}") as raised:
            await kinds.kinds("pumps.example.org")
    assert "secret" not in f"{raised.value} {said}"


async def test_files_that_are_not_trusted_reach_no_host_of_their_own(opened, server, monkeypatch, tmp_path):
    server.push("garden/ponds:v1.0.0", meta("Configuration"), xrd(GARDEN, "XPond"))
    ponds = package("Configuration", f"{server.host}/garden/ponds", "v1")
    for each in (ponds, web(f"{server.url}/a.yaml"), git(f"{server.url}/a.git")):
        async with opened(each, access=Access.PUBLIC) as kinds:
            with pytest.raises(SailplaneError, match=r"only the files name its host.*--trust-files"):
                await kinds.kinds(GARDEN)
    assert not server.calls
    (tmp_path / "config.json").write_text(json.dumps({"auths": {server.host: {"auth": LOGIN.basic}}}))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setenv("SAILPLANE_MIRRORS", f"registry.invalid={server.host}")
    server.wants_login = True
    async with opened(
        package("Configuration", "registry.invalid/garden/ponds", "v1"), access=Access.PUBLIC
    ) as kinds:
        assert await kinds.kinds(GARDEN) == ["XPond"]


@pytest.mark.parametrize(
    ("apis", "problem"),
    [
        ([xrd(GARDEN, "XShed"), xrd(GARDEN, "XShed", "tool")], r"all.yaml:\d+ defines the kind XShed too"),
        ([xrd(GARDEN, "XShed") | {"spec": {}}], "spec.group or spec.names.kind is missing"),
        ([xrd(GARDEN, "XShed", scope=3)], "spec.scope"),
    ],
)
async def test_a_broken_xrd_names_its_file(opened, apis, problem):
    async with opened(apis=apis) as kinds:
        with pytest.raises(SailplaneError, match=rf"all.yaml:\d+: .*{problem}"):
            await kinds.crd(GARDEN, "XShed")


@pytest.mark.integration
async def test_crds_come_from_a_folder_of_a_git_repository(opened, tmp_path, monkeypatch):
    (folder := tmp_path / "pumps" / "config").mkdir(parents=True)
    (folder / "pump.yaml").write_text(stream_of([crd("pumps.example.org", "Pump")]))
    (folder / "chart.yaml").write_text("{{ if .Values.x }}: [")
    (folder / "patch.yaml").write_text(stream_of([crd("pumps.example.org", "Pump") | {"spec": {}}]))
    (folder.parent / "other.yaml").write_text(stream_of([crd("pumps.example.org", "Other")]))
    identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.org"]
    for step in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "Add"]):
        subprocess.run(["git", "-C", folder.parent, *step], check=True, capture_output=True)
    # This stands in for ssh, and runs git's command on this machine.
    monkeypatch.setenv("GIT_SSH_COMMAND", "sh -c 'eval \"git ${2#git-}\"' ssh")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    async with opened(git(f"ssh://localhost{folder.parent}", path="config/")) as kinds:
        assert await kinds.kinds("pumps.example.org") == ["Pump"]


async def test_the_image_to_install_is_resolved_only_if_it_is_not_built_in(opened, server, monkeypatch):
    for tag in ("v1.0.0", "v1.2.0", "v2.0.0"):
        server.push(f"garden/rakes:{tag}", meta("Function"))
    monkeypatch.setenv("SAILPLANE_MIRRORS", "xpkg.upbound.io=registry.invalid/copies")
    rakes, gone = f"{server.host}/garden/rakes", f"{server.host}/garden/gone"
    copy = package("Provider", "registry.invalid/copies/upbound/provider-aws-s3", "v2.1.0")
    async with opened(package("Function", rakes, "v1"), copy, package("Function", gone, "v1")) as kinds:
        first, second, third = kinds.project.dependencies
        assert await kinds.image_of(second) == f"{S3}:v2.1.0" and not server.calls
        assert await kinds.image_of(first) == f"{rakes}:v1.2.0"
        with pytest.raises(SailplaneError, match=r"crossplane-project.yaml:\d+: .*gone v1 cannot be fetched"):
            await kinds.image_of(third)


async def test_a_configurations_function_is_fetched_only_for_a_name_that_is_unknown(server, tmp_path, said):
    server.push("garden/rakes:v2.0.0", meta("Function"))
    rakes, gone = (("function", f"{server.host}/garden/{name}", "v2") for name in ("rakes", "gone"))
    server.push(
        "garden/ponds:v1.0.0", meta("Configuration", "ponds", rakes, gone), pond := xrd(GARDEN, "XPond")
    )
    project = project_in(tmp_path, package("Configuration", f"{server.host}/garden/ponds", "v1"))
    async with open_project(project, said.append, RegistrySettings(cache=tmp_path / "cache")) as opened:
        assert not (await opened.functions(["upbound-function-kcl"]) or server.calls)
        (function,) = await opened.functions(["garden-rakes"])
        assert function.obj["spec"]["package"] == f"{rakes[1]}:v2.0.0"
        assert "garden/gone v2, which" in said[-1]
        assert [each.apis() for each in opened.kinds.resolution.fetched.values()] == [[pond], []]
        assert (await opened.objects())[0].obj["spec"]["package"].endswith("/ponds:v1.0.0")
