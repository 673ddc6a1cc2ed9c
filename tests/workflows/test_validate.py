import json
import shutil

import jsonschema_rs
import pytest
from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.workflows.validate.run import ValidateSettings, validate
from tests.support import objects as k
from tests.support.providers import EXAMPLES
from tests.support.shared import shared_path

NETWORK, TEMPLATED, DATABASE, EKS = (
    f"configuration-aws-{name}"
    for name in ("network-v0.14.0", "network-v0.23.0", "database-v0.15.0", "eks-inline-kcl")
)
COMPOSITION, DEFINITION = "apis/basic/composition.yaml", "apis/definition.yaml"
MISTAKES = [
    (NETWORK, COMPOSITION, "cidrBlock: 192", "cidrBlok: 192", "Did you mean cidrBlock?"),
    (NETWORK, COMPOSITION, "enableDnsSupport: true", "enableDnsSupport: 'true'", "must be true or false"),
    (NETWORK, COMPOSITION, "kind: VPC", "kind: VCP", "has no kind VCP"),
    (
        NETWORK,
        COMPOSITION,
        "ec2.aws.upbound.io/v1beta1",
        "ec2.aws.upbound.io/v1beta9",
        "It is served in v1beta1",
    ),
    (
        NETWORK,
        COMPOSITION,
        "spec.parameters.region",
        "spec.parameters.regoin",
        "composite resource has no field",
    ),
    (
        NETWORK,
        COMPOSITION,
        "spec.forProvider.region",
        "spec.forProvider.regoin",
        "composed resource has no field",
    ),
    (NETWORK, COMPOSITION, "spec.forProvider.region", "spec.forProvider.tags", "writes the type string"),
    (NETWORK, COMPOSITION, "status.vpcId", "status.vpcID", "Did you mean vpcId?"),
    (NETWORK, COMPOSITION, "patchSetName: region", "patchSetName: regions", "did you mean region?"),
    (
        NETWORK,
        COMPOSITION,
        "type: ToCompositeFieldPath",
        "type: ToCompositePath",
        "did you mean ToCompositeFieldPath?",
    ),
    (
        NETWORK,
        COMPOSITION,
        "function-patch-and-transform",
        "function-patch-and-transfrom",
        "No Function here",
    ),
    (NETWORK, COMPOSITION, "mode: Pipeline", "mode: pipeline", "Did you mean Pipeline?"),
    (NETWORK, COMPOSITION, "upbound.io/v1alpha1", "upbound.io/v1", "has no version v1"),
    (NETWORK, COMPOSITION, "    type: basic", "   type: basic", "invalid YAML"),
    (NETWORK, DEFINITION, "name: xnetworks.aws", "name: networks.aws", "metadata.name is"),
    (NETWORK, DEFINITION, "referenceable: true", "referencable: true", "Did you mean referenceable?"),
    (NETWORK, "examples/network-xr.yaml", "region: us", "regio: us", "region is missing. Add it"),
    (
        NETWORK,
        "examples/network-xr.yaml",
        "region: us",
        "deletionPolicy: Keep\n    region: us",
        "must be one of",
    ),
    (TEMPLATED, "apis/gotpl/composition.yaml", "| default ", "| defualt ", "defualt"),
    (TEMPLATED, "apis/gotpl/composition.yaml", "source: Inline", "source: inlined", "did you mean Inline?"),
    (DATABASE, "apis/composition.yaml", "type: Format", "type: Formats", "did you mean Format?"),
    (
        EKS,
        "apis/composition.yaml",
        "apiVersion: sequencer.fn.crossplane.io/v1beta1",
        "apiVersion: pt.fn.crossplane.io/v1beta1",
        "This input is for",
    ),
]


async def findings(*folders, **settings):
    paths = list(map(str, folders))
    return (await validate(paths, paths, ValidateSettings(**settings))).findings


@pytest.mark.parametrize("name", [NETWORK, TEMPLATED, DATABASE, EKS])
async def test_the_published_configurations_pass(name):
    assert not [
        each
        for each in await findings(shared_path(f"upstream/configurations/{name}"))
        if each.severity == "error"
    ]


@pytest.mark.parametrize(("name", "file", "right", "wrong", "said"), MISTAKES)
async def test_a_mistake_is_found_near_its_line(tmp_path, name, file, right, wrong, said):
    shutil.copytree(
        shared_path(f"upstream/configurations/{name}"),
        tmp_path,
        dirs_exist_ok=True,
        copy_function=shutil.copyfile,
    )
    text = (tmp_path / file).read_text()
    (tmp_path / file).write_text(text.replace(right, wrong, 1))
    line, found = text[: text.index(right)].count("\n") + 1, await findings(tmp_path)
    assert [
        each
        for each in found
        if each.file.endswith(file) and abs(each.line - line) <= 8 and said in each.message
    ], found


@pytest.mark.parametrize(
    ("group", "kind", "ending"),
    [
        ("compute.gcp.m.upbound.io", "Bucket", "has no kind Bucket. Bucket is in storage.gcp.m.upbound.io."),
        ("stroage.gcp.upbound.io", "Bucket", "Did you mean storage? Bucket is in storage.gcp.upbound.io."),
        ("resources.azure.upbound.io", "ResourceGroup", "ResourceGroup is in azure.upbound.io."),
        ("groups.azure.upbound.io", "Member", "Member is in administrativeunits.azuread.upbound.io, groups."),
    ],
)
async def test_each_object_in_a_wrong_group_is_an_error_that_names_the_right_one(
    tmp_path, group, kind, ending
):
    objects = [k.make(f"{group}/v1beta1", kind, name, spec={"forProvider": {}}) for name in "ab"]
    (tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
    found = await findings(tmp_path / "all.yaml")
    assert [(each.severity, ending in each.message) for each in found] == [("error", True)] * 2, found


async def test_rules_references_and_schemas_for_editors(tmp_path):
    subnet = k.make(
        "ec2.aws.upbound.io/v1beta1",
        "Subnet",
        "a",
        spec={"forProvider": {"region": "x", "vpcIdRef": {"name": "mian"}}},
    )
    vpc = k.make("ec2.aws.upbound.io/v1beta1", "VPC", "main", spec={"forProvider": {"region": "x"}})
    role = k.make("iam.aws.upbound.io/v1beta1", "Role", "a", spec={"forProvider": {}})
    (tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, (subnet, vpc, role))))
    said = [(each.line, each.message) for each in await findings(tmp_path / "all.yaml")]
    assert said[0][0] == 1 and said[0][1].endswith("Did you mean main?")
    assert said[1:] == [(5, "spec.forProvider.assumeRolePolicy is missing. Add it")]

    await findings(EXAMPLES / "greeting-function/greeting.yaml", schema_folder=tmp_path)
    editor = jsonschema_rs.validator_for(
        json.loads((tmp_path / "tutorial.example.org/greeting_v1.json").read_text())
    )
    greeting = k.documents(EXAMPLES / "greeting-function/greeting.yaml")[-1]
    assert editor.is_valid(greeting) and not editor.is_valid(greeting | {"spec": {"name": "a"}})


def test_the_first_files_are_checked_beside_those_of_the_flag(tmp_path):
    (tmp_path / "a.yaml").write_text(json.dumps(k.make("apiextensions.crossplane.io/v1", "Composition", "a")))
    (tmp_path / "b.yaml").write_text(json.dumps(k.make("v1", "ConfigMap", "b")))
    done = CliRunner().invoke(app, ["validate", str(tmp_path / "a.yaml"), "-f", str(tmp_path / "b.yaml")])
    assert done.exit_code == 1 and "a.yaml:1: error: Composition a: spec is missing" in done.output


@pytest.mark.parametrize(
    ("api_version", "kind", "needed"),
    [
        ("ops.crossplane.io/v1alpha1", "Operation", "pipeline"),
        ("ops.crossplane.io/v1alpha1", "CronOperation", "schedule, operationTemplate"),
        ("pkg.crossplane.io/v1", "Provider", "package"),
        ("apiextensions.crossplane.io/v1", "CompositeResourceDefinition", "group, names, versions"),
        ("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig", None),
    ],
)
async def test_a_spec_may_be_left_out_only_if_it_needs_nothing(tmp_path, api_version, kind, needed):
    (tmp_path / "a.yaml").write_text(json.dumps(k.make(api_version, kind, "a")))
    said = [each.message for each in await findings(tmp_path / "a.yaml")]
    assert said == ([f"spec is missing. Add one with {needed}."] if needed else [])


async def test_a_pattern_that_can_match_no_field_is_found_with_its_line(tmp_path):
    (tmp_path / "vpc.yaml").write_text(
        "apiVersion: ec2.aws.upbound.io/v1beta1\nkind: VPC\nmetadata:\n  name: a\n  annotations:\n"
        "    sailplane.dev/ignore-fields: tags[aws-*], tgs[*]\nspec: {forProvider: {region: eu-west-1}}\n"
    )
    (found,) = await findings(tmp_path)
    assert (
        found.line == 6 and "cannot ignore tgs[*]: there is no field tgs. Did you mean tags?" in found.message
    )
