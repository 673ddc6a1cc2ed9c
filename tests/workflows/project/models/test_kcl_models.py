"""KCL models, checked by running programs that import them."""

import json
import re
import tempfile
from pathlib import Path

import pytest
from kcl_lib import api

from sailplane.workflows.project.models.errors import MissingModelError
from sailplane.workflows.project.models.kcl import tree
from sailplane.workflows.project.models.kcl.names import group_path
from sailplane.workflows.project.models.schemas import Schemas
from tests.support.models import INTEGER, ODD_TEXTS, STRING, array, crd, mapping, models_of, obj, write_files

IMPORT = "import models.org.example.v1\n"
DISK = crd(
    "Disk",
    obj(
        ["zone"],
        zone=STRING | {"pattern": r"^[a-z]+-\d$"},
        type=STRING | {"enum": ["ssd", "hdd"], "default": "ssd"},
        size=INTEGER | {"minimum": 0, "maximum": 10},
        offset=INTEGER | {"enum": [-1, 1]},
        port={"x-kubernetes-int-or-string": True},
        labels=array(STRING | {"minLength": 1}, maxItems=2),
        vpcIdRef=obj(name=STRING) | {"default": {"name": "default"}},
        rules=array(obj(port=INTEGER | {"default": 80})),
        pools=mapping(obj(size=INTEGER)),
    ),
)


class KclError(Exception):
    pass


def run_with(files, tmp_path, program):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    write_files(folder, files)
    arguments = api.ExecProgramArgs(
        k_filename_list=["main.k"],
        k_code_list=[program],
        external_pkgs=[api.ExternalPkg(pkg_name="models", pkg_path=str(folder))],
    )
    try:
        result = api.API().exec_program(arguments)
    except Exception as error:
        raise KclError(str(error)) from None
    if result.err_message:
        raise KclError(result.err_message)
    return json.loads(result.json_result)["it"]


@pytest.fixture
def run(tmp_path):
    async def run(program, *crds):
        return run_with(await models_of(*crds).kcl([program]), tmp_path, program)

    return run


async def test_a_kind_gets_its_header_and_the_defaults_that_upstream_keeps(run):
    disk = (
        'it = v1.Disk{metadata.name = "a", spec = {zone = "eu-1", rules = [{}], port = "http", offset = -1}}'
    )
    assert await run(IMPORT + disk, DISK) == {
        "apiVersion": "example.org/v1",
        "kind": "Disk",
        "metadata": {"name": "a"},
        "spec": {"zone": "eu-1", "type": "ssd", "rules": [{"port": 80}], "port": "http", "offset": -1},
    }


@pytest.mark.parametrize(
    "spec",
    [
        "size = 1",
        'zone = "EU"',
        *(
            f'zone = "eu-1", {each}'
            for each in (
                '$type = "tape"',
                "size = -1",
                "size = 11",
                "offset = 2",
                'labels = [""]',
                'labels = ["a", "b", "c"]',
                "colour = 1",
            )
        ),
    ],
)
async def test_a_value_that_the_schema_forbids_is_refused(run, spec):
    with pytest.raises(KclError, match=r"Check failed|required|expect|Cannot add member"):
        await run(f"{IMPORT}it = v1.Disk{{spec = {{{spec}}}}}", DISK)


@pytest.mark.parametrize("name", ["VpcIDRef", "RulesItems0", "PoolsAnon"])
async def test_a_nested_schema_is_found_by_upstreams_name(run, name):
    assert await run(f"{IMPORT}it = typeof(v1.ExampleOrgV1DiskSpec{name}{{}})", DISK) == (
        f"ExampleOrgV1DiskSpec{name}"
    )


@pytest.mark.parametrize(
    ("group", "path"),
    [
        ("ec2.aws.m.upbound.io", "io.upbound.awsm.ec2"),
        ("cert-manager.io", "io.manager.cert"),
        ("cluster.x-k8s.io", "io.k8s.clusterx"),
        ("sql.gcp.upbound.io", "io.upbound.gcp.sql"),
    ],
)
def test_a_group_lies_where_upstream_puts_it(group, path):
    assert ".".join(group_path(group)) == path


async def test_only_the_kinds_that_the_code_names_are_generated():
    models = models_of(DISK, crd("DiskPool", obj()), crd("Net", obj()), crd("Key", obj(), "other.org"))
    program = IMPORT + '# v1.Gone\na = "v1.Lost ${v1.Net{}}"\nb = v1.ExampleOrgV1DiskSpec{}'
    files = await models.kcl([program])
    assert [each for each in files if each.startswith("org/")] == [
        "org/example/v1/disk.k",
        "org/example/v1/net.k",
    ]
    assert await models.kcl(["import regex\nimport k8s.api.core.v1"]) == {}


async def test_a_file_and_an_unused_version_can_be_imported(run):
    program = "import models.org.example.v2\nimport models.org.example.v1.disk as d\nit = d.Disk{}.kind"
    assert await run(program, DISK) == "Disk"


async def test_kubernetes_own_kinds_and_both_kinds_of_metadata(run):
    program = """
import models.io.k8s.api.apps.v1 as apps
import models.io.k8s.api.core.v1 as core
import models.k8s.apimachinery.pkg.apis.meta.v1 as meta
_web = core.Container{name = "web", ports = [{containerPort = 80}], resources.limits.cpu = "1"}
it = apps.Deployment{
    metadata.name = meta.ObjectMeta{name = "a"}.name
    spec = {selector = {}, template.spec.containers = [_web]}
}
"""
    found = await run(program)
    assert (found["apiVersion"], found["kind"], found["metadata"]) == ("apps/v1", "Deployment", {"name": "a"})
    assert found["spec"]["template"]["spec"]["containers"][0]["ports"] == [
        {"containerPort": 80, "protocol": "TCP"}
    ]


async def test_the_kinds_of_tests_need_no_dependency(run):
    program = (
        'import models.io.upbound.dev.meta.v1alpha1 as m\nit = m.CompositionTest{spec.xr.kind = "A"}.spec'
    )
    assert await run(program) == {"timeoutSeconds": 30, "xr": {"kind": "A"}}


@pytest.mark.parametrize(("written", "context"), [("[]", []), ("{a.b = 1}", {"a": {"b": 1}})])
async def test_a_tests_context_may_be_the_empty_list_of_earlier_releases(run, written, context):
    program = "import models.io.upbound.dev.meta.v1alpha1 as m\n"
    program += f"it = m.CompositionTest{{spec.context = {written}}}.spec"
    assert (await run(program))["context"] == context


@pytest.mark.parametrize("text", [*ODD_TEXTS, "schema", "None", "len", "str", "regex"])
async def test_odd_text_stays_text(tmp_path, text):
    field = STRING | {"default": text, "enum": [text, "other"], "description": text, "maxLength": 9}
    spec = obj(value=field | {"pattern": re.escape(text).replace("\\ ", " ").replace("\\\n", "\n")})
    spec["properties"][text] = STRING | {"default": "x"}
    kinds = await Schemas(models_of(crd("Odd", spec | {"description": text})).kinds).all_kinds("example.org")
    files = tree.shared_files(with_kubernetes=False) | tree.group_files(kinds)
    found = run_with(files, tmp_path, IMPORT + "it = v1.Odd{spec = {}}.spec")
    assert found == {"value": text} | ({} if "${" in text else {text: "x"})


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (
            "\nimport models.org.exampel.v1",
            "f/main.k:2: there are no models of exampel.org.*mean example.org",
        ),
        ("import models.io.upbound.awsm.s3.v1beta1", r"f/main.k:1: .* Add s3.aws.m.upbound.io\."),
        (IMPORT + '"""\n"""\na = v1.Dsk{}', "f/main.k:4: example.org/v1 has no model Dsk. Did you mean Disk"),
        ("import models.org.example.v2\na = v2.Disk{}", ":2: Disk.example.org has no version v2. Import v1"),
        ("import models.org", ":1: models.org is not a package"),
        ("import models.io.k8s.api.app.v1", "Did you mean io.k8s.api.apps.v1"),
        ("import models.io.k8s.api.apps.v1\na = v1.Deploymnt{}", ":2: .*Did you mean Deployment"),
    ],
)
async def test_a_missing_model_is_reported_at_its_line(program, message):
    with pytest.raises(MissingModelError, match=message):
        await models_of(DISK).kcl({"f/main.k": program})


async def test_a_kind_of_a_known_group_may_come_from_a_dependency_that_is_not_fetched_yet():
    files = await models_of(DISK, unfetched=[crd("Net", obj())]).kcl([IMPORT + "a = v1.Net{}"])
    assert "org/example/v1/net.k" in files


async def test_the_cache_outlives_an_edit_of_the_code_but_not_of_a_schema(tmp_path):
    first = await models_of(DISK).kcl([IMPORT + "a = v1.Disk{}"])
    warm = models_of(DISK)
    assert await warm.kcl([f"\n{IMPORT}b = v1.Disk{{}}"]) == first
    assert warm.kinds.reads == 0
    edited = await models_of(crd("Disk", obj(colour=STRING))).kcl([IMPORT + "a = v1.Disk{}"])
    assert "colour" in edited["org/example/v1/disk.k"]
    for entry in (tmp_path / "cache" / "models").iterdir():
        entry.write_text("{")
    assert await models_of(DISK).kcl([IMPORT + "a = v1.Disk{}"]) == first


async def test_a_default_that_only_a_built_in_provider_has_stays_out_of_results(run):
    item = obj(days=INTEGER, mergeKey=STRING | {"default": "0", "enum": ["0"]})
    kind = crd("Disk", obj(backup=array(item) | {"x-kubernetes-list-map-keys": ["mergeKey"]}))
    assert await run(IMPORT + "it = v1.Disk{spec.backup = [{days = 1}]}.spec", kind) == {
        "backup": [{"days": 1}]
    }
