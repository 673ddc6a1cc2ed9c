"""The ways in which registries differ when they list tags and resolve them."""

from contextlib import aclosing, asynccontextmanager

import pytest

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.oci.client import Registries
from sailplane.oci.manifests import digest_of
from sailplane.oci.settings import RegistrySettings
from tests.support.serving import serving

MANIFEST = b'{"schemaVersion": 2}'
DIGEST = digest_of(MANIFEST)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    @asynccontextmanager
    async def answered_by(answer):
        with serving(answer) as url:
            async with aclosing(Registries(RegistrySettings(cache=tmp_path))) as registries:
                yield await registries.repository(parse_image(f"{url.removeprefix('http://')}/app"))

    return answered_by


async def test_a_tag_list_may_describe_every_manifest_as_googles_do(repository):
    entry = {"imageSizeBytes": "1", "mediaType": "x" * 400, "tag": ["v1"], "timeCreatedMs": "0"}
    manifests = {f"sha256:{number:064x}": entry for number in range(10_000)}
    listing = {"child": [], "manifest": manifests, "name": "app", "tags": ["v1", "v2"]}
    async with repository(lambda _: (200, listing)) as opened:
        assert await opened.tags() == ["v1", "v2"]


@pytest.mark.parametrize("listing", [{"name": "app"}, {"tags": None, "total": 0}])
async def test_a_repository_may_have_no_tags(repository, listing):
    async with repository(lambda _: (200, listing)) as opened:
        assert await opened.tags() == []


async def test_tags_that_are_no_list_are_malformed(repository):
    async with repository(lambda _: (200, {"tags": "v1"})) as opened:
        with pytest.raises(SailplaneError, match="the tag list is malformed"):
            await opened.tags()


@pytest.mark.parametrize(
    ("status", "header", "methods"),
    [
        (200, DIGEST, ["HEAD"]),
        (200, "", ["HEAD", "GET"]),
        (200, "sha256:../../etc", ["HEAD", "GET"]),
        (200, digest_of(MANIFEST, "sha512:"), ["HEAD", "GET"]),
        (405, "", ["HEAD", "GET"]),
        (404, "", ["HEAD", "GET"]),
    ],
)
async def test_a_tag_is_resolved_by_head_where_the_registry_answers_that(repository, status, header, methods):
    seen = []

    def answer(call):
        seen.append(call.method)
        assert "image.index" in call.headers["Accept"]
        return (
            (status, MANIFEST, {"Docker-Content-Digest": header})
            if call.method == "HEAD"
            else (200, MANIFEST)
        )

    async with repository(answer) as opened:
        assert await opened.digest("v1") == DIGEST
    assert seen == methods
