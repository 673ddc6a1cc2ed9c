"""What `apply` and `delete` say about bad input."""

import pytest

from sailplane.errors import SailplaneError
from sailplane.workflows.manifests import read_manifests
from tests.support import objects as k
from tests.support.aws import with_aws

MAP = "apiVersion: v1\nkind: ConfigMap\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: [1\nb: 2", r"m.yaml:2: invalid YAML"),
        ("- 1", r"m.yaml:1: expected an object"),
        ("kind: A", r"m.yaml:1: apiVersion is missing"),
        (MAP + "metadata: {}", r"m.yaml:3: ConfigMap: metadata.name is missing"),
        (MAP + "metadata:\n  name: 7", r"m.yaml:4: metadata.name must be a string"),
        (MAP + "metadata:\n  labels:\n    on: yes", r"m.yaml:5: metadata.labels\[true\] must be a string"),
        (
            f"{MAP}metadata: {{name: a}}\n---\n{MAP}metadata: {{name: a}}\ndata: {{}}",
            r"m.yaml:5: .*m.yaml:1 describes",
        ),
        ("# nothing", "there is no object"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, said):
    (tmp_path / "m.yaml").write_text(text)
    with pytest.raises(SailplaneError, match=said):
        read_manifests([str(tmp_path)], print)


def test_refused_objects_are_explained_and_hold_up_no_other(plane, unique):
    head = f"apiVersion: ec2.aws.upbound.io/v1beta1\nkind: %s\nmetadata: {{name: {unique}-%s}}\nspec:\n  forProvider:\n"
    text = "---\n".join(
        [
            head % ("VPC", "a") + "    region: us-east-1\n    cidrBlok: x\n",
            head % ("Subent", "b"),
            head % ("VPC", "c") + "    region: 7\n",
            f"{MAP}metadata: {{name: {unique}}}\n",
        ]
    )
    done = with_aws(plane, "ec2").sailplane("apply", "-f", "-", stdin=text, check=False)
    assert (done.returncode, done.stdout) == (1, f"ConfigMap default/{unique} applied\n")
    assert (
        f"input:7: VPC {unique}-a: spec.forProvider.cidrBlok is not a field of this kind. Did you mean cidrBlock?"
        in done.stderr
    )
    assert "input:10: Subent" in done.stderr and "Did you mean Subnet?" in done.stderr
    assert (
        f"input:20: VPC {unique}-c: spec.forProvider.region is a number and must be a string" in done.stderr
    )


async def test_a_timeout_says_what_is_not_ready_and_why(plane, kube, unique):
    spec = {"forProvider": {"region": "us-east-1"}, "providerConfigRef": {"name": unique}}
    vpc = k.make("ec2.aws.upbound.io/v1beta1", "VPC", unique, spec=spec)
    with_aws(plane, "ec2").apply(vpc)
    await k.condition(kube, vpc, "Synced", "False")
    with pytest.raises(
        AssertionError, match=rf"not Ready:\n  VPC {unique}: ProviderConfig {unique} does not exist"
    ):
        plane.apply(vpc, "--wait", "--timeout", "1s")
    await k.delete(kube, vpc)
    await k.gone(kube, vpc)
