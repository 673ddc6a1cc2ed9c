"""Go models. Their declarations are read as text, and one program is compiled with them."""

import json
import os
import shutil
import subprocess

import pytest

from sailplane.workflows.project.models.errors import MissingModelError
from sailplane.workflows.project.models.go import tree
from sailplane.workflows.project.models.schemas import Schemas
from tests.support.models import INTEGER, ODD_TEXTS, STRING, array, crd, mapping, models_of, obj, write_files

IMPORT = 'package main\nimport "dev.crossplane.io/models/org/example/v1"\n'
EMBEDDED = {"x-kubernetes-embedded-resource": True, "x-kubernetes-preserve-unknown-fields": True}
DISK = crd(
    "Disk",
    obj(
        ["zone"],
        zone=STRING,
        size={"type": "number"},
        since=STRING | {"format": "date-time"},
        port={"x-kubernetes-int-or-string": True},
        vpcIdRef=obj(name=STRING),
        policies=array(STRING | {"enum": ["*", "Create"]}),
        rules=array(obj(apiUrl=STRING, weight=INTEGER | {"format": "int64"})),
        pools=mapping(obj(["size"], size=INTEGER, tier=STRING | {"enum": ["hot"]})),
        values={"type": "object"},
        template=obj(kind=STRING) | EMBEDDED,
    ),
)


@pytest.mark.parametrize(
    "declaration",
    [
        'APIVersion *DiskAPIVersion `json:"apiVersion,omitempty"`',
        'DiskAPIVersionExampleOrgV1 DiskAPIVersion = "example.org/v1"',
        'DiskAPIVersionexampleOrgV1 DiskAPIVersion = "example.org/v1"',
        'DiskKindDisk DiskKind = "Disk"',
        "Metadata *metav1.ObjectMeta",
        "Zone *string",
        "Size *float32",
        "Since *time.Time",
        "VpcIDRef *DiskSpecVpcIDRef",
        "Rules *[]DiskSpecRulesItem",
        "APIURL *string",
        "Weight *int64",
        "DiskSpecPoliciesItemDiskSpecPoliciesItemCreate DiskSpecPoliciesItem",
        'Pools *map[string]struct { Size int `json:"size"` Tier *OrgExampleV1DiskSpecPoolsTier',
        "func (t *DiskSpecPort) FromOrgExampleV1DiskSpecPort1(",
        "type DiskSpecValues = map[string]interface{}",
        "type OrgExampleV1DiskList = DiskList",
    ],
)
async def test_declarations_are_upstreams(declaration):
    files = await models_of(DISK).go([IMPORT + "var d v1.Disk"])
    assert declaration in " ".join(files["org/example/v1/disk.go"].split())


@pytest.mark.parametrize(
    "source",
    [
        'import (\n\tx "dev.upbound.io/models/org/example/v1"\n)\n// x.Net\nvar a, b = x.DiskSpec{}, "x.Net"',
        'import . "dev.upbound.io/models/org/example/v1"\nvar a = DiskKindDisk',
        'import "dev.upbound.io/models/org/example/v1"\nvar a v1.OrgExampleV1Disk\nvar b = v1.Unknown',
    ],
)
async def test_only_the_kinds_that_the_code_names_are_generated(source):
    files = await models_of(DISK, crd("Net", obj())).go([source])
    assert [each for each in files if each.startswith("org/")] == ["org/example/v1/disk.go"]
    assert files["go.mod"].startswith("module dev.upbound.io/models\n")
    assert await models_of().go(['// import "dev.upbound.io/models/a/b/v1"']) == {}


async def test_a_package_of_kubernetes_comes_with_those_that_it_imports():
    files = await models_of().go(['import _ "dev.crossplane.io/models/io/k8s/apps/v1"'])
    assert {"io/k8s/core/v1/core.go", "io/k8s/core/meta/v1/meta.go", "io/k8s/util/v1/intstr.go"} < set(files)
    assert "io/k8s/batch/v1/batch.go" not in files


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            '\nimport "dev.upbound.io/models/io/upbound/m/aws/s3/v1beta1"',
            r"f.go:2: .* Add s3.aws.m.upbound.io\.",
        ),
        (IMPORT + "var a v1.Dsk", "f.go:3: example.org/v1 has no model Dsk. Did you mean Disk"),
        (IMPORT.replace("v1", "v2") + "var a v2.DiskSpec", "Disk.example.org has no version v2. Import v1"),
        ('import "dev.upbound.io/models/org/example/../v1/"', "f.go:1: .* is not a package"),
        (IMPORT + 'import "dev.upbound.io/models/org/example/v1"', "f.go:3: .* Use one of the two"),
    ],
)
async def test_a_missing_model_is_reported_at_its_line(source, message):
    with pytest.raises(MissingModelError, match=message):
        await models_of(DISK).go({"f.go": source})


PROGRAM = """package main

import (
	"encoding/json"
	"os"

	core "dev.crossplane.io/models/io/k8s/core/v1"
	"dev.crossplane.io/models/org/example/v1"
)

func main() {
	var all struct {
		Disk    v1.Disk
		Odd     v1.DiskSpec2
		Service core.Service
	}
	if err := json.NewDecoder(os.Stdin).Decode(&all); err != nil || !all.Odd.Spec.Value.Valid() {
		panic(err)
	}
	all.Disk.Spec.Port.FromOrgExampleV1DiskSpecPort1("http")
	json.NewEncoder(os.Stdout).Encode(all)
}
"""


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("go"), reason="there is no go")
async def test_models_compile_and_keep_an_objects_fields(tmp_path):
    odd = {text: obj(**{text: STRING}) | {"description": f"{text}\n+build never"} for text in ODD_TEXTS}
    clashing = crd("DiskSpec2", obj(value=STRING | {"enum": ODD_TEXTS}, a_b=STRING, aB=STRING, **odd))
    kinds = await Schemas(models_of(DISK, clashing, crd("DiskList", obj())).kinds).all_kinds("example.org")
    files = await models_of(DISK, clashing).go([PROGRAM]) | tree.group_files(
        kinds, "dev.crossplane.io/models"
    )
    write_files(tmp_path, files | {"main.go": PROGRAM})
    given = {
        "Disk": {"spec": {"pools": {"a": {"size": 0}}, "template": {"kind": "A", "data": [1]}, "port": 80}},
        "Odd": {"spec": {"value": '"""', "a_b": "1", "aB": "2", "-": {"-": "x"}, "1st": {"1st": "y"}}},
        "Service": {"kind": "Service", "spec": {"ports": [{"targetPort": "web"}]}},
    }
    env = os.environ | {"GOPROXY": "off", "GOFLAGS": "", "GOWORK": "off", "GOTOOLCHAIN": "local"}
    done = subprocess.run(
        ["go", "run", "."],
        input=json.dumps(given),
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert not done.stderr
    given["Disk"]["spec"]["port"] = "http"
    assert json.loads(done.stdout) == given


@pytest.mark.parametrize(
    ("owner", "code", "strings"),
    [
        (
            "upbound",
            'map[string]r.Quantity{"cpu": "1"}; P{TargetPort: ptr.To("http")}',
            ["Quantity", "IntOrString"],
        ),
        ("upbound", "q := r.Quantity{}; p.FromInt(80); P{TargetPort: &p}", []),
        ("upbound", "core.Service{}", []),
        ("crossplane", 'map[string]r.Quantity{"cpu": q}; P{TargetPort: p}', []),
    ],
)
async def test_source_for_upbounds_earlier_models_gets_strings_for_unions(owner, code, strings):
    files = await models_of().go([f'import "dev.{owner}.io/models/io/k8s/core/v1"\nfunc f() {{ {code} }}'])
    text = "".join(files.values())
    assert [each for each in ("Quantity", "IntOrString") if f"type {each} = string" in text] == strings


@pytest.mark.parametrize(
    ("owner", "code", "type_"),
    [
        ("upbound", 'v1.Disk{APIVersion: ptr.To("example.org/v1")}', "string"),
        ("upbound", 'v1.Disk{Kind: ptr.To(v1.DiskKindDisk)}; Owner{Kind: ptr.To("Shed")}', "DiskKind"),
        ("upbound", 'v1.Disk{Kind: ptr.To(v1.DiskKind("Disk"))}', "DiskKind"),
        ("crossplane", 'v1.Disk{}; Owner{Kind: ptr.To("Shed")}', "DiskKind"),
    ],
)
async def test_source_for_upbounds_earlier_models_gets_a_header_of_strings(owner, code, type_):
    source = f'import "dev.{owner}.io/models/org/example/v1"\nfunc f() {{ {code} }}'
    assert (
        f"\tKind *{type_} "
        in (await models_of(DISK).go([source]))["org/example/v1/disk.go"].split("type Disk struct")[1]
    )
