import asyncio
import gzip
import io
import json
import os
import tarfile
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import aiohttp
import pytest
from aiohttp import web

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.oci import building, layers, xpkg
from sailplane.oci.client import Registries
from sailplane.oci.logins import Login, docker_logins, logins_in
from sailplane.oci.settings import RegistrySettings
from tests.support.registry import LOGIN, crd, guarded_registry, meta


@pytest.fixture(autouse=True)
def own_docker_config(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))


@pytest.fixture
async def client(tmp_path):
    async with aclosing(Registries(RegistrySettings(cache=tmp_path / "cache"))) as registries:
        yield registries


async def pull(client, name, *logins):
    image = parse_image(name)
    return await client.package(image.at(await client.digest(image, logins)), logins)


@asynccontextmanager
async def in_front_of(registry, meddle):
    """A server that passes a request on, unless `meddle(request, answer)` answers it. Yields its host."""

    async def handle(request):
        url = f"http://{registry.host}{request.path}"
        async with aiohttp.request("GET", url, headers={"Accept": request.headers.get("Accept", "")}) as real:
            body = await real.read()
        return await meddle(request, body) or web.Response(status=real.status, body=body)

    runner = web.ServerRunner(web.Server(handle), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def test_a_token_is_fetched_and_follows_no_redirect(registry, client, unique):
    await registry.push(f"{unique}:v1", meta("Configuration"))
    seen = []

    async def storage(request, _):
        seen.append(request.headers.get("Authorization"))

    async def guard(request, _):
        if request.path == "/token":
            assert request.query["scope"] == f"repository:{unique}:pull"
            is_known = request.headers.get("Authorization") == f"Basic {LOGIN.basic}"
            return web.json_response({"token": "pass"}) if is_known else web.Response(status=401)
        if request.headers.get("Authorization") != "Bearer pass":
            challenge = f'Bearer realm="http://{request.host}/token",service="test"'
            return web.Response(status=401, headers={"WWW-Authenticate": challenge})
        if "/blobs/" in request.path:
            return web.Response(status=307, headers={"Location": f"http://{elsewhere}{request.path}"})
        return None

    async with in_front_of(registry, storage) as elsewhere, in_front_of(registry, guard) as host:
        with pytest.raises(SailplaneError, match="wants a login"):
            await pull(client, f"{host}/{unique}:v1")
        with pytest.raises(SailplaneError, match="refused the login") as refusal:
            await pull(client, f"{host}/{unique}:v1", Login("ada", "wrong-horse"))
        assert b"Configuration" in await pull(client, f"{host}/{unique}:v1", Login("bob", "x"), LOGIN)
    assert seen == [None] and "horse" not in str(refusal.value)


async def _other_bytes(request, body):
    return web.Response(body=body[::-1]) if "/blobs/" in request.path else None


async def _other_manifest(request, body):
    return web.Response(body=body + b" ") if "/manifests/sha256" in request.path else None


async def _cut_off(request, body):
    if "/blobs/" not in request.path:
        return None
    response = web.StreamResponse(headers={"Content-Length": str(len(body))})
    await response.prepare(request)
    await response.write(body[:10])
    request.transport.close()
    return response


async def _endless(request, body):
    return web.Response(body=body * 2) if "/blobs/" in request.path else None


async def _in_circles(request, _):
    return web.Response(status=302, headers={"Location": request.path})


@pytest.mark.parametrize(
    ("meddle", "said"),
    [
        (_other_bytes, "has another digest"),
        (_other_manifest, "has another digest"),
        (_cut_off, "cut the download off"),
        (_endless, "larger than its manifest says"),
        (_in_circles, "redirects more than"),
    ],
)
async def test_a_faulty_registry_leaves_nothing_in_the_cache(registry, client, unique, meddle, said):
    await registry.push(f"{unique}:v1", meta("Configuration"))
    async with in_front_of(registry, meddle) as host:
        with pytest.raises(SailplaneError, match=said):
            await pull(client, f"{host}/{unique}:v1")
    assert not [*client.settings.section("streams").iterdir(), *client.settings.section("scratch").iterdir()]


async def test_the_cache_serves_without_the_registry(registry, client, unique):
    await registry.push(f"{unique}:v1", meta("Configuration"))

    async def nothing(*_):
        return None

    async with in_front_of(registry, nothing) as host:
        stream = await pull(client, f"{host}/{unique}:v1")
    image = parse_image(f"{host}/{unique}:v1")
    assert await client.package(image.at(client.last_digest(image)), pulls=False) == stream
    with pytest.raises(SailplaneError, match="cannot be reached"):
        await client.digest(image)


async def test_tags_come_in_pages_and_silence_has_a_limit(registry, client):
    async def pages(request, _):
        if "silent" in request.path:
            await asyncio.Future()
        page = int(request.query.get("page", 1))
        link = {"Link": f'<{request.path}?page={page + 1}>; rel="next"'} if page < 3 else {}
        return web.json_response({"name": "x", "tags": [f"v{page}"]}, headers=link)

    async with in_front_of(registry, pages) as host:
        assert await (await client.repository(parse_image(f"{host}/x"))).tags() == ["v1", "v2", "v3"]
        async with aclosing(Registries(replace(client.settings, idle_timeout=1))) as hasty:
            with pytest.raises(SailplaneError, match="did not answer within 1 s"):
                await hasty.digest(parse_image(f"{host}/silent:v1"))


async def test_an_index_gives_this_platform_and_a_large_layer_is_refused(
    registry, client, unique, tmp_path, monkeypatch
):
    def image(architecture):
        layer = building.layer_with(xpkg.STREAM_FILE, architecture.encode(), tmp_path / architecture)
        return building.LocalImage({"architecture": architecture, "os": "linux"}).with_layer(layer, xpkg.BASE)

    await registry.push_image(f"{unique}:all", image("s390x"), image("amd64"), image("arm64"))
    await registry.push_image(f"{unique}:odd", image("s390x"), image("riscv64"))
    assert await pull(client, f"{registry.host}/{unique}:all") in (b"amd64", b"arm64")
    odd = parse_image(f"{registry.host}/{unique}@{await registry.digest(f'{unique}:odd')}")
    with pytest.raises(SailplaneError, match="but for: linux/s390x, linux/riscv64"):
        await client.root_file_system(odd)
    monkeypatch.setattr(xpkg, "MAX_STREAM", 20)
    with pytest.raises(SailplaneError, match="the limit is"):
        await client.package(odd)


@pytest.mark.integration
async def test_a_private_authority_must_be_named(tmp_path, client):
    with guarded_registry(tmp_path, tls=True) as registry:
        image = parse_image(f"{registry.host}/none:v1")
        with pytest.raises(SailplaneError, match=r"not trusted.*--ca-bundle-path"):
            await client.digest(image, [LOGIN])
        async with aclosing(Registries(replace(client.settings, ca_bundle=tmp_path / "tls.crt"))) as trusting:
            with pytest.raises(SailplaneError, match="has no version v1"):
                await trusting.digest(image, [LOGIN])


@pytest.mark.integration
async def test_a_credential_helper_is_asked(tmp_path, monkeypatch):
    helper = tmp_path / "docker-credential-mine"
    helper.write_text('#!/bin/sh\necho "{\\"Username\\": \\"$(cat)\\", \\"Secret\\": \\"s\\"}"\n')
    helper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (tmp_path / "config.json").write_text('{"credHelpers": {"a.example": "mine", "b.example": "missing"}}')
    assert await docker_logins(parse_image("a.example/x")) == [Login("a.example", "s")]
    assert await docker_logins(parse_image("c.example/x")) == []
    with pytest.raises(SailplaneError, match="cannot run docker-credential-missing"):
        await docker_logins(parse_image("b.example/x"))


@pytest.mark.parametrize(
    ("key", "image", "fits"),
    [
        ("https://index.docker.io/v1/", "docker.io/a/b", True),
        ("*.example.org", "eu.example.org/a", True),
        ("*.example.org", "a.b.example.org/a", False),
        ("example.org/team", "example.org/team/a", True),
        ("example.org/team", "example.org/teams/a", False),
        ("example.org", "example.org:5000/a", False),
        ("example.org", "example.org.other.example/a", False),
    ],
)
def test_a_login_goes_only_to_its_registry(key, image, fits):
    config = json.dumps({"auths": {key: {"auth": LOGIN.basic}}}).encode()
    assert logins_in(config, parse_image(image).qualified(""), "it") == [LOGIN] * fits


def layer(path, *members):
    """Write a gzipped tar file. Each member is (name, content), or (name, link type, target)."""
    with tarfile.open(path, "w:gz") as tar:
        for name, *rest in members:
            member = tarfile.TarInfo(name)
            if len(rest) == 2:
                member.type, member.linkname = rest
            member.size = 0 if len(rest) == 2 else len(rest[0])
            tar.addfile(member, io.BytesIO(rest[0]) if member.size else None)
    return path


def test_nothing_is_unpacked_outside_the_root(tmp_path):
    (root := tmp_path / "root").mkdir()
    (tmp_path / "kept").write_text("mine")

    def unpack(*members):
        layers.unpack(layer(tmp_path / "layer", *members), root, 100, keeps_links=True)

    unpack(
        ("up", tarfile.SYMTYPE, ".."),
        ("up/kept", b"a"),
        ("abs", tarfile.SYMTYPE, str(tmp_path)),
        ("abs/kept", b"b"),
    )
    unpack(
        ("link", tarfile.SYMTYPE, str(tmp_path / "kept")),
        ("link", b"c"),
        ("hard", tarfile.LNKTYPE, "../kept"),
    )
    assert (root / "hard").read_text() == "a"
    unpack(("up/.wh.kept", b""))
    for name in ("../kept", "a/../../kept", ".wh..."):
        with pytest.raises(SailplaneError, match="leaves its folder"):
            unpack((name, b"x"))
    with pytest.raises(SailplaneError, match="unpacks to more than"):
        unpack(("big", bytes(101)))
    assert (tmp_path / "kept").read_text() == "mine" and not (root / "kept").exists()
    (tmp_path / "layer").write_bytes(gzip.compress(b"not a tar" * 99))
    with pytest.raises(SailplaneError, match="not a whole tar archive"):
        layers.read_member(tmp_path / "layer", "a", 9, 9)


@pytest.mark.parametrize(
    ("objects", "said"),
    [
        ([], "must hold one object of the group"),
        (
            [meta("Configuration"), crd("a.example")],
            "a Configuration may not hold the CustomResourceDefinition",
        ),
        ([meta("Provider"), crd("a.example"), crd("a.example")], "twice"),
        ([meta("Provider"), crd("a.example") | {"spec": {}}], "missing required field `group`"),
        ([meta("Provider", "a", ("provider", "a/b", "soon"))], r"dependsOn\[0\]: 'soon' is not a range"),
        ([meta("Provider", crossplane={"version": 2})], "spec.crossplane.version"),
        ([meta("Provider"), []], "package.yaml:3: expected an object"),
    ],
)
def test_a_malformed_package_is_explained(objects, said):
    with pytest.raises(SailplaneError, match=said):
        xpkg.read_contents("\n---\n".join(map(json.dumps, objects)).encode())
