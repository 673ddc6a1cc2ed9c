"""A project's KCL modules, from their folders to the objects that they return."""

import tomllib
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.functions.embedded import bundles, kcl
from sailplane.builtin.functions.kcl.worker import work
from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.pipeline.contract import Item, Request, Severity, State
from sailplane.workflows.project.languages.kcl import evaluate, files
from sailplane.workflows.project.opening import open_project
from tests.support import objects as k
from tests.support.dependencies import project_in, xrd

MODELS = '[package]\nname = "shed"\n\n[dependencies]\nmodels = { path = "./model" }\n'
SHED = "import models.org.example.garden.v1\n"
XR = k.make("garden.example.org/v1", "Shed", "north", spec={"tool": "rake"})


def returning(value):
    return f'items = [{{metadata.name = "a", value = {value}}}]\n'


class InThisProcess:
    async def run(self, module, job):
        return work(job)


class StoredModules:
    """Fetches from a table of files by `url:version`."""

    def __init__(self, modules, table):
        self.keep, self._table = modules.keep, table

    async def fetch(self, location):
        if (found := self._table.get(f"{location.url}:{location.version}")) is None:
            raise SailplaneError("there is no such version")
        return self.keep({name: text.encode() for name, text in ({"kcl.mod": ""} | found).items()})


class Garden:
    """A project whose function is in `functions/shed`."""

    def __init__(self, root):
        self.root, self.folder, self.remote = root, root / "functions/shed", {}
        self.project = project_in(root, apis=[xrd("garden.example.org", "Shed", "tool")])
        self.write({"kcl.mod": MODELS})
        (self.folder / "model").symlink_to("../../schemas/kcl/models")

    def write(self, texts):
        for name, text in texts.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    @asynccontextmanager
    async def opened(self):
        functions = Functions(FunctionSettings())
        try:
            async with open_project(self.project, print) as opened:
                yield opened.models, functions.host
        finally:
            await functions.close()

    async def files(self):
        async with self.opened() as (models, _):
            return await files(self.project, self.folder, models)

    async def respond(self, texts, **spec):
        self.write(texts)
        settings = RegistrySettings()
        bundle = bundles.load(bundles.store(await self.files(), "kcl", "functions/shed", settings), settings)
        async with self.opened() as (_, host):
            host = replace(host, sandbox=InThisProcess(), modules=StoredModules(host.modules, self.remote))
            return await kcl.run(
                Request(State(Item(XR)), State(), {"spec": spec} if spec else None), host, bundle
            )

    async def value(self, texts, **spec):
        response = await self.respond(texts, **spec)
        if failures := [each.message for each in response.results if each.severity is Severity.FATAL]:
            raise SailplaneError(failures[0])
        return response.desired.resources["a"].resource["value"]


@pytest.fixture
def garden(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", f"{tmp_path}/real/../link/my cache")
    return Garden(tmp_path / "my garden")


async def test_files_subpackages_models_and_params(garden):
    texts = {
        "a.k": SHED + '_shed = v1.Shed {**option("params").oxr}',
        "main.k": "import words.short\n" + returning('[_shed.spec.tool, short.word, option("params").more]'),
        "words/short/all.k": 'word = """ it"""',
        "main_test.k": "not KCL",
        ".main.k.swp": b"\xff",
    }
    assert await garden.value(texts, params={"more": 1}) == ["rake", " it", 1]
    assert (await garden.respond({}, target="XR")).desired.resources == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_files_as_windows_saves_them(garden, encoding):
    texts = {
        "kcl.mod": MODELS,
        "main.k": "import words\n" + returning("words.word"),
        "words/a.k": 'word = """é\n b"""',
    }
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
    assert await garden.value(saved) == "é\n b"


@pytest.mark.parametrize("model", ["dangling", "stale", "elsewhere", "a file", "absent"])
async def test_the_models_never_come_from_the_project(garden, model):
    stale = {"io/stale.k": "a = 1", "org/example/garden/v1/shed.k": "schema Shed:\n    old: int"}
    if model not in ("dangling", "stale"):
        (garden.folder / "model").unlink()
    if model == "elsewhere":
        (garden.folder / "model").symlink_to("../../.up/kcl/models")
    if model == "a file":
        garden.write({"model": "../../schemas/kcl/models"})
    if model not in ("dangling", "elsewhere"):
        garden.write(
            {f"../../{home}/kcl/models/{name}": stale[name] for name in stale for home in ("schemas", ".up")}
        )
    assert await garden.value({"main.k": SHED + returning("v1.Shed {spec = {}}.kind")}) == "Shed"
    assert not [name for name in await garden.files() if "stale" in name]


async def test_entries_and_settings(garden):
    texts = {
        "kcl.mod": '[profile]\nentries = ["z.k", "${KCL_MOD}/start"]\narguments = ["a=1", "b=1", "c=1"]\n',
        "z.k": "_first = 0",
        "start/main.k": returning('[_first, option("a"), option("b"), option("c")]'),
        "unused.k": "not KCL",
        "kcl.yaml": "kcl_options: [{key: b, value: [2]}, {key: c, value: 2}]",
        "other.yaml": "kcl_options: [{key: b, value: other}]",
    }
    assert await garden.value(texts, config={"arguments": ["c=3"]}) == [0, 1, [2], 3]
    assert await garden.value({}, config={"settings": ["/src/other.yaml"]}) == [0, 1, "other", 1]
    listed = {"kcl.yaml": "kcl_cli_configs: {files: [second.k]}", "second.k": returning(2)}
    assert await garden.value(listed) == 2


async def test_a_step_may_name_another_source(garden):
    texts = {"main.k": returning(1), "other/main.k": returning(2)}
    sources = ("/src", "/src/other", returning(3))
    assert [await garden.value(texts, source=each) for each in sources] == [1, 2, 3]


async def test_a_function_reads_its_own_files(garden):
    reads = '[file.read("/src/a.txt"), file.read(file.modpath() + "/a.txt")]'
    assert await garden.value({"main.k": "import file\n" + returning(reads), "a.txt": "a"}) == ["a", "a"]


async def test_path_dependencies_make_one_whole_module(garden):
    texts = {
        "kcl.mod": MODELS + 'our-tools = { path = "../../lib/tools" }\n',
        "main.k": "import our_tools\n" + returning("our_tools.kind"),
        "../../lib/tools/kcl.mod": '[dependencies]\nmodels.path = "../../schemas/kcl/models"\nbase.path = "../base"',
        "../../lib/tools/main.k": SHED + "import base\nkind = v1.Shed {spec = {}}.kind + base.mark",
        "../../lib/base/kcl.mod": '[dependencies]\nshed = {path = "../../functions/shed"}',
        "../../lib/base/main.k": 'mark = "!"',
    }
    assert await garden.value(texts) == "Shed!"
    found = await garden.files()
    assert tomllib.loads(found["kcl.mod"].decode())["dependencies"] == {
        "models": {"path": "./model"},
        "our-tools": {"path": ".project/lib/tools"},
    }
    assert b'"../../../model"' in found[".project/lib/tools/kcl.mod"]
    with pytest.raises(SailplaneError, match=r"^lib/base/main.k:1: .*nope"):
        await garden.value({"../../lib/base/main.k": "mark = nope"})


async def test_fetched_dependencies_follow_the_lock_file(garden):
    garden.remote = {
        "ghcr.io/kcl-lang/words:1.0": {
            "kcl.mod": '[dependencies]\ndeep = "1"',
            "a.k": "import deep\nword = deep.word",
        },
        "ghcr.io/kcl-lang/deep:2": {"a.k": 'word = "locked"'},
        "https://example.org/marks:abc": {"a.k": 'mark = "!"'},
    }
    texts = {
        "kcl.mod": MODELS + 'words = "1.0"\nmarks = {git = "https://example.org/marks", branch = "main"}',
        "kcl.mod.lock": '[dependencies]\nwords.oci_tag = "0.1"\ndeep.oci_tag = "2"\nmarks.commit = "abc"',
        "main.k": "import words\nimport marks\n" + returning("words.word + marks.mark"),
    }
    assert await garden.value(texts) == "locked!"


async def test_the_k8s_module_needs_no_network(garden):
    service = 'core.Service {metadata.name = "s", spec.ports = [{port = 80}]}'
    texts = {
        "kcl.mod": MODELS + 'k8s = "1.31.2"',
        "main.k": f"{SHED}import k8s.api.core.v1 as core\n"
        + returning(f"[{service}, v1.Shed {{spec = {{}}}}.kind]"),
    }
    expected = k.make("v1", "Service", "s", spec={"ports": [{"port": 80}]})
    assert await garden.value(texts) == [expected, "Shed"]
    garden.remote = {"ghcr.io/kcl-lang/k8s:1.31.2": {"api/gone/v1/a.k": "a = 1"}}
    assert await garden.value({"main.k": "import k8s.api.gone.v1\n" + returning("v1.a")}) == 1


async def test_a_subpackage_that_reads_the_clock_makes_the_function_run_again(garden):
    assert (await garden.respond({"main.k": returning(1)})).varies is False
    response = await garden.respond({"times/now.k": "import datetime"})
    assert response.varies and response.ttl


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        ({"main.k": "a = 1\nb = {"}, r"main.k:2: expected"),
        (
            {"main.k": "import sub\na = sub.f()", "sub/f.k": 'f = lambda {\n    assert False, "no"\n}'},
            "sub/f.k:2: no",
        ),
        ({"main.k": SHED + "a = v1.Shed {spec.tool = 1}"}, r"main.k:2: expected str.*\n  2 \| a = v1"),
        ({"main.k": "import helm.v1"}, r"main.k:1: .*Name its module in functions/shed/kcl.mod$"),
        ({"main.k": "\nimport models.io.upbound.awsm.s3.v1beta1"}, "main.k.*2: .*sailplane dependency add"),
        ({"main.k": b"a = 1\n\xe9"}, r"main.k is not UTF-8 or UTF-16 text \(line 2\)"),
        ({}, "main.k$"),
        ({"main.k": ""}, "main.k:1: the program returns nothing"),
        ({"main.k": "item = []"}, "main.k:1: the program returns nothing"),
        ({"main.k": "_items = []"}, "main.k:1: the program returns nothing"),
        ({"kcl.mod": "[package]\nname = shed\n"}, "kcl.mod:2: it is not valid TOML"),
        ({"kcl.mod": "dependencies = 1"}, "kcl.mod:1: dependencies must be a table"),
        ({"kcl.mod": "\n[profile]\nentries = 1"}, "kcl.mod:2: .*profile.entries must be"),
        ({"kcl.mod": '[profile]\nentries = ["a.k"]'}, "kcl.mod:2: the entry a.k names no KCL file"),
        ({"kcl.mod": '[profile]\nentries = ["../a.k"]'}, "kcl.mod:2: .*leads out"),
        ({"kcl.mod": MODELS + 'a = {path = "../a"}'}, "kcl.mod:6: there is no folder ../a"),
        ({"kcl.mod": MODELS + 'a = {path = "../../.."}'}, "kcl.mod:6: .*leads out of the project"),
        ({"kcl.mod": MODELS + 'a = "9"'}, "kcl.mod:6: cannot fetch the KCL module ghcr.io/kcl-lang/a"),
        (
            {"kcl.mod": MODELS + 'a.path = "../a"', "../a/a.k": "", "main.k": "import a"},
            "main.k.*Give the module a",
        ),
        ({"kcl.yaml": "[]\n- a"}, "kcl.yaml"),
    ],
)
async def test_an_error_names_the_file_and_the_line(garden, texts, said):
    with pytest.raises(SailplaneError, match=f"(?m)functions/shed/{said}") as raised:
        await garden.value(texts)
    assert "bundles" not in str(raised.value)


@pytest.mark.integration
async def test_a_test_module_gives_its_items_and_reads_the_projects_files(garden):
    async def items(source):
        garden.write({"main.k": f"{SHED}import file\n{source}"})
        async with garden.opened() as (models, host):
            return await evaluate(garden.project, garden.folder, models, host)

    garden.write({"../../examples/a.txt": "a\n"})
    source = 'items = [{kind = v1.Shed {spec = {}}.kind, text = file.read("../../examples/a.txt")}] * 2'
    assert await items(source) == [{"kind": "Shed", "text": "a\n"}] * 2
    with pytest.raises(SailplaneError, match=r"^functions/shed/main.k:3: too few"):
        await items('assert False, "too few"')
    with pytest.raises(SailplaneError, match="leads out of the project"):
        await items('a = file.read("../../../secret")')
