"""Python models, checked by running code that imports them."""

import importlib
import sys
import tempfile
from pathlib import Path

import pydantic
import pytest
from crossplane.function.resource import dict_to_struct

from sailplane.workflows.project.models.errors import MissingModelError
from sailplane.workflows.project.models.python import tree
from sailplane.workflows.project.models.python.names import class_name
from sailplane.workflows.project.models.schemas import Schemas
from tests.support.models import INTEGER, ODD_TEXTS, STRING, array, crd, mapping, models_of, obj, write_files

IMPORT = "from models.org.example.disk import v1\n"
QUANTITY = {"anyOf": [INTEGER, STRING], "pattern": r"^\d+Gi$", "x-kubernetes-int-or-string": True}
DISK = crd(
    "Disk",
    obj(
        ["zone"],
        zone=STRING | {"pattern": r"^[a-z]+-\d$", "default": "eu-1"},
        type=STRING | {"enum": ["ssd", "hdd"], "default": "ssd"},
        size=INTEGER | {"minimum": 0, "maximum": 10, "exclusiveMaximum": True},
        quota=QUANTITY,
        labels=array(STRING | {"minLength": 1}, maxItems=2),
        configRef=obj(["name"], name=STRING) | {"default": {"name": "default"}},
        policies=array(obj(port=INTEGER)),
        pools=mapping(obj(size=INTEGER)),
        source=obj(a=STRING, b=STRING) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        owner=obj(name=STRING) | {"allOf": [{"required": ["name"]}]},
        template=obj(spec=obj(image=STRING)) | {"x-kubernetes-embedded-resource": True},
        **{"from": STRING, "flux-sync": {"type": "boolean"}},
    ),
)


@pytest.fixture
def run_with(tmp_path, monkeypatch):
    def forget():
        for name in [each for each in sys.modules if each.partition(".")[0] == "models"]:
            del sys.modules[name]

    def run_with(files, program):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        write_files(folder / "models", files)
        monkeypatch.syspath_prepend(folder)
        forget()
        scope = {"importlib": importlib}
        exec(program, scope)
        return scope["it"]

    yield run_with
    forget()


@pytest.fixture
def run(run_with):
    async def run(program, *crds, **options):
        return run_with(await models_of(*crds, **options).python([program]), program)

    return run


def dumped(model):
    return model.model_dump(exclude_unset=True, by_alias=True)


@pytest.mark.parametrize("is_upbound", [False, True])
async def test_a_kind_has_upstreams_names_and_defaults(run, is_upbound):
    v1 = await run(IMPORT + "it = v1", DISK, is_upbound=is_upbound)
    given = {"zone": "eu-2", "from": "a", "flux-sync": True, "quota": "1Gi", "labels": ["x"]}
    spec = v1.SpecModel(
        **given, policies=[v1.Policy(port=1)], pools={"a": v1.Pools()}, source=v1.SourceModel(b="b")
    )
    disk = v1.Disk(metadata={"name": "a", "creationTimestamp": "2024-01-01T00:00:00Z"}, spec=spec)
    assert (disk.apiVersion, disk.kind, disk.metadata.creationTimestamp.root.year) == (
        "example.org/v1",
        "Disk",
        2024,
    )
    assert (spec.type, spec.configRef.name, spec.from_, spec.flux_sync) == ("ssd", "default", "a", True)
    assert dumped(spec) == given | {"policies": [{"port": 1}], "pools": {"a": {}}, "source": {"b": "b"}}
    assert v1.DiskList(items=[dumped(disk)]).items == [disk]


@pytest.mark.parametrize(
    "fields",
    [
        {"zone": "EU"},
        {"type": "tape"},
        {"size": 10},
        {"quota": "1Mi"},
        {"labels": [""]},
        {"labels": ["a", "b", "c"]},
        {"source": {}},
        {"owner": {}},
        {"template": {"spec": {}}},
    ],
)
async def test_a_value_that_the_schema_forbids_is_refused(run, fields):
    v1 = await run(IMPORT + "it = v1", DISK)
    v1.SpecModel(zone="eu-1")
    with pytest.raises(pydantic.ValidationError):
        v1.SpecModel(**{"zone": "eu-1"} | fields)


async def test_classes_of_one_name_are_numbered_and_none_loses_a_field(run):
    def holder(**fields):
        return obj(ref=obj(policy=obj(**fields)))

    spec = obj(
        a=holder(x=STRING), b=holder(x=STRING), c=holder(y=STRING), d=holder(x=STRING), disk=obj(n=STRING)
    )
    v1 = await run(IMPORT + "it = v1\nv1.RefModel, v1.DiskModel", crd("Disk", spec))
    assert [list(each.model_fields) for each in (v1.Policy, v1.PolicyModel, v1.PolicyModel1)] == [
        ["x"],
        ["y"],
        ["x"],
    ]
    assert v1.RefModel is v1.Ref
    assert v1.DiskModel().kind == "Disk"
    assert dumped(v1.C(ref={"policy": {"y": "kept"}})) == {"ref": {"policy": {"y": "kept"}}}


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("rules", "Rule"),
        ("rule", "RuleItem"),
        ("hostAliases", "HostAliase"),
        ("ingress", "Ingres"),
        ("addresses", "Address"),
        ("data", "Datum"),
        ("matches", "Match"),
        ("extra_args", "ExtraArg"),
    ],
)
def test_the_class_of_a_lists_items_has_upstreams_singular(key, name):
    assert class_name(key, singular=True) == name


async def test_the_two_releases_of_upstreams_generator_differ_in_a_few_names(run):
    kind = crd("Disk", obj(list=obj(a=STRING), bool={"type": "boolean"}, key=STRING | {"format": "byte"}))
    newer = await run(IMPORT + "it = v1", kind)
    spec = newer.Spec(list=newer.List(), bool=True, key="YQ==")
    assert (spec.bool_, spec.key, dumped(spec)["key"]) == (True, "a", "YQ==")
    older = await run(IMPORT + "it = v1", kind, is_upbound=True)
    spec = older.Spec(list=older.ListModel(), bool=True, key="YQ==")
    assert (spec.bool, spec.key) == (True, "YQ==")


@pytest.mark.parametrize(
    "source",
    [
        "from .model.org.example.disk import v1 as disk",
        "from ..model.org.example.disk.v1 import (\n    Disk,\n)",
        "\ufeffdef f():\r\n    import models.org.example.disk.v1",
        "importlib.import_module('.model.org.example.disk.v1', __package__)",
        "from models.org.example.disk import v1\ndef (",
    ],
)
async def test_only_the_imported_kind_is_generated(source):
    files = await models_of(DISK, crd("Net", obj())).python([source])
    assert [name for name, text in files.items() if text and name.startswith("org/")] == [
        "org/example/disk/v1.py"
    ]


async def test_a_functions_own_package_is_not_taken_for_the_models():
    texts = {"f/main.py": "from .models.a.b import v1\nfrom .model import Thing", "f/models/a/b.py": "v1 = 1"}
    assert await models_of().python(texts) == {}


async def test_a_group_with_a_dash_or_the_name_of_its_kind(run):
    program = "from models.io.k8s.x.cluster import v1\nit = v1.Cluster().apiVersion"
    assert await run(program, crd("Cluster", obj(), "cluster.x-k8s.io")) == "cluster.x-k8s.io/v1"


async def test_kubernetes_own_kinds(run):
    program = """
from models.io.k8s.api.apps import v1 as apps
from models.io.k8s.api.core.v1 import Container, PodSpec
from models.io.k8s.apimachinery.pkg.api import resource
from models.io.k8s.apimachinery.pkg.apis.core.meta import v1 as meta
pod = PodSpec(containers=[Container(name="web", resources={"limits": {"cpu": resource.Quantity("1")}})])
it = apps.Deployment(metadata=meta.ObjectMeta(name="a"), spec={"selector": {}, "template": {"spec": pod}})
assert not hasattr(apps, "Stateful" + "Set") and apps.Deployment().metadata.name is None
"""
    found = await run(program)
    assert (found.apiVersion, found.kind) == ("apps/v1", "Deployment")
    assert dumped(found.spec.template.spec) == {
        "containers": [{"name": "web", "resources": {"limits": {"cpu": "1"}}}]
    }


def test_a_type_of_kubernetes_may_hold_itself(run_with):
    files = tree.shared_files(is_upbound=False, with_kubernetes=True)
    program = (
        "from models.io.k8s.apiextensions_apiserver.pkg.apis.apiextensions.v1 import JSONSchemaProps as it"
    )
    schema = {"properties": {"a": {"not": {"$ref": "x"}}}, "items": {"type": "string"}, "default": [1]}
    assert dumped(run_with(files, program)(**schema)) == schema


@pytest.mark.parametrize(
    "text", [*ODD_TEXTS, "class", "str", "Field", "v1", "Config", "model_config", "None", "(?<"]
)
async def test_odd_text_stays_text(run_with, text):
    value = STRING | {"default": text, "enum": [text, "other"], "description": text}
    spec = obj(value=value, word=STRING | {"pattern": text}, zone=STRING, **{text: obj(**{text: STRING})})
    kinds = await Schemas(models_of(crd("Disk", spec)).kinds).all_kinds("example.org")
    files = tree.shared_files(is_upbound=False, with_kubernetes=False) | tree.group_files(
        kinds, is_upbound=False
    )
    given = {text: {text: "x"}, "zone": "z"}
    spec = run_with(files, IMPORT + "it = v1").Disk(spec=given).spec
    assert (spec.value, dumped(spec)) == (text, given)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("\nfrom .model.io.upbound.m.aws.s3.bucket import v1beta1", r"f.py:2: .* Add s3.aws.m.upbound.io\."),
        (
            "from models.org.example.dsk import v1",
            "f.py:1: example.org/v1 has no model dsk. Did you mean Disk",
        ),
        ("from models.org.example.disk import v2", "Disk.example.org has no version v2. Import v1"),
        ("from models.io.k8s.api.app import v1", "Kubernetes has no module io.k8s.api.app.v1"),
    ],
)
async def test_a_missing_model_is_reported_at_its_line(program, message):
    with pytest.raises(MissingModelError, match=message):
        await models_of(DISK).python({"f.py": program})


async def test_a_model_takes_the_struct_of_a_request(run):
    given = {"metadata": {"labels": {"a": "b"}}, "spec": {"zone": "eu-1", "policies": [{"port": 80}]}}
    v1 = await run(IMPORT + "it = v1", DISK)
    assert dumped(v1.Disk(**dict_to_struct(given))) == given


async def test_the_error_for_a_dash_as_an_underscore_gives_the_folder():
    with pytest.raises(
        MissingModelError, match=r"mean my-org\.example\.com, whose models are in com/example/org/my"
    ):
        await models_of(crd("Disk", obj(), "my-org.example.com")).python(
            ["import models.com.example.my_org.disk.v1"]
        )
