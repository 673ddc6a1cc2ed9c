import asyncio
import io
import subprocess
import sys
import tarfile

import pytest

from sailplane.builtin.functions.kcl.modules import locate
from sailplane.builtin.functions.modules import Location, Modules
from sailplane.errors import SailplaneError
from sailplane.oci import building
from sailplane.oci.settings import RegistrySettings
from tests.render.steps import by_name, kcl
from tests.support.dependencies import dependency_server
from tests.support.registry import LOGIN, free_port, guarded_registry, listening

PROGRAM = 'items = [{apiVersion = "lab.example.org/v1", kind = "Part", metadata.name = "p", spec.word = %s}]'


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))


def publish(registry, folder, name, files):
    with tarfile.open(folder / "module", "w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    asyncio.run(
        registry.push_image(
            name, building.LocalImage.empty().with_layer(building.Layer.of(folder / "module"))
        )
    )


def word(documents):
    return by_name(documents)["p"]["spec"]["word"]


def test_modules_from_a_registry(render, registry, unique, tmp_path, monkeypatch):
    monkeypatch.setenv("KPM_REG", registry.host)
    monkeypatch.setenv("KPM_REPO", unique)
    publish(registry, tmp_path, f"{unique}/deep:0.1.0", {"kcl.mod": "", "main.k": 'word = "deep"'})
    words = {"kcl.mod": '[dependencies]\ndeep = "0.1.0"', "v1/all.k": 'import deep\nword = deep.word + "er"'}
    publish(registry, tmp_path, f"{unique}/some-words:1.0", words)
    using = "import some_words.v1\n" + PROGRAM % "v1.word"
    assert word(render(kcl(using, dependencies='some-words = "1.0"'))) == "deeper"
    address = f"oci://{registry.host}/{unique}/some-words"
    for tag in ("0.2.0", "0.10.0"):
        module = {
            "kcl.mod": f'[dependencies]\nsome-words = {{oci = "{address}", tag = "1.0"}}',
            "main.k": "import some_words.v1\nimport own\n" + PROGRAM % "v1.word + own.tag",
            "own/tag.k": f'tag = "{tag}"',
        }
        publish(registry, tmp_path, f"{unique}/app:{tag}", module)
    assert word(render(kcl(f"oci://{registry.host}/{unique}/app"))) == "deeper0.10.0"
    assert word(render(kcl(f"oci://{registry.host}/{unique}/app?tag=0.2.0"))) == "deeper0.2.0"
    with pytest.raises(SailplaneError, match=r"cannot fetch .*some-words.* has no version 9"):
        render(kcl(using, dependencies='some-words = "9"'))
    with pytest.raises(SailplaneError, match="names a path"):
        render(kcl(using, dependencies='some-words = {path = "/etc"}'))


@pytest.mark.integration
def test_a_private_module(render, tmp_path):
    with guarded_registry(tmp_path) as registry:
        publish(registry, tmp_path, "app:1.0.0", {"main.k": PROGRAM % '"private"'})
        source, login = f"oci://{registry.host}/app:1.0.0", {"username": "ada", "password": LOGIN.password}
        with pytest.raises(SailplaneError, match="wants a login"):
            render(kcl(source, credentials=login | {"url": "https://other.example"}))
        assert word(render(kcl(source, credentials=login))) == "private"


@pytest.mark.integration
def test_a_module_from_git_and_a_file_from_the_web(render, tmp_path):
    (folder := tmp_path / "repo" / "sub").mkdir(parents=True)
    (folder / "main.k").write_text(PROGRAM % '"fetched"')
    for step in ("init", "add .", "-c user.name=a -c user.email=a@example.org commit -m a", "tag v1"):
        subprocess.run(["git", *step.split()], cwd=folder.parent, check=True, capture_output=True)
    git, web = free_port(), free_port()
    daemon = [
        f"{subprocess.getoutput('git --exec-path')}/git-daemon",
        "--export-all",
        f"--base-path={tmp_path}",
    ]
    with (
        listening([*daemon, "--listen=127.0.0.1", f"--port={git}"], git),
        listening([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, str(web)], web),
    ):
        assert word(render(kcl(f"git://127.0.0.1:{git}/repo//sub?ref=v1"))) == "fetched"
        assert word(render(kcl(f"http://127.0.0.1:{web}/main.k"))) == "fetched"
        with pytest.raises(SailplaneError, match="leads out of its module"):
            render(kcl(f"git://127.0.0.1:{git}/repo//../.."))
    with pytest.raises(SailplaneError, match="not allowed"):
        render(kcl(f"git::file://{folder.parent}"))


def test_a_forge_path_names_a_repository_and_a_folder():
    assert locate("github.com/org/repo/a/b?ref=v1") == (
        Location("git", "https://github.com/org/repo", "v1"),
        "a/b",
    )


async def test_a_fetched_module_outlives_its_registry(monkeypatch):
    async def fetch(location):
        modules = Modules(RegistrySettings())
        try:
            return await modules.fetch(location)
        finally:
            await modules.close()

    with dependency_server() as server:
        server.push("words:1.0.0", files={"a.k": b"a = 1"})
        release, newest = (Location("oci", f"{server.host}/words", version) for version in ("1.0.0", ""))
        folder, calls = await fetch(release), len(server.calls)
        assert (await fetch(release), len(server.calls)) == (folder, calls)
        assert await fetch(newest) == folder
        server.push("words:2.0.0", files={"a.k": b"a = 2"})
        assert (newer := await fetch(newest)) != folder
        server.wants_login = True
        monkeypatch.setattr("sailplane.builtin.functions.modules.MOVING_TTL", -1)
        assert (await fetch(release), await fetch(newest)) == (folder, newer)
