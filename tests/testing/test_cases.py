import subprocess
import sys
from xml.etree import ElementTree

import pytest

from sailplane.errors import SailplaneError
from sailplane.testing.matching import mismatches
from tests.support.providers import EXAMPLES
from tests.testing.running import failures

CASES = EXAMPLES / "network-tests/cases.yaml"


def case_with(tmp_path, right, wrong):
    text = CASES.read_text().partition("---")[0].replace("../network", str(EXAMPLES / "network"))
    (file := tmp_path / "case.yaml").write_text(text.replace(right, wrong))
    return file


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        (
            "10.42.2.0",
            "10.42.3.0",
            'case.yaml:22: subnet-b: spec.forProvider.cidrBlock is "10.42.2.0/24", and must be',
        ),
        ("subnet-b:", "subnet-c:", "subnet-c is not composed. Did you mean subnet-"),
        ("count: 8", "count: 7", "8 resources are composed"),
        ("count: 8", "absent: [vpc]", "vpc is composed, and must not be"),
        ("count: 8", "error: no luck", "it was to fail"),
        ("{vpcId: vpc-123}", "{vpcId: null}", "must be absent"),
        ("network.yaml", "missing.yaml", "cannot read"),
    ],
)
def test_a_case_can_fail(tmp_path, right, wrong, said):
    (failure,) = failures(case_with(tmp_path, right, wrong))
    assert said in failure


@pytest.mark.parametrize(
    ("folder", "shown"), [("real/tests", "real/gone.yaml"), ("link", "link/../gone.yaml")]
)
def test_a_path_is_shown_short_unless_it_follows_a_link(tmp_path, folder, shown):
    (tmp_path / "real/tests").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/tests")
    (failure,) = failures(
        case_with(tmp_path / folder, str(EXAMPLES / "network/network.yaml"), "../gone.yaml")
    )
    assert f"cannot read {tmp_path}/{shown}" in failure


def test_a_mistake_in_a_case_is_refused(tmp_path):
    with pytest.raises(SailplaneError, match=r"case.yaml:5: .*unknown field `cuont`"):
        failures(case_with(tmp_path, "count:", "cuont:"))


def test_snapshots(tmp_path):
    file = case_with(tmp_path, "count: 8", "snapshot: seen/all.yaml")
    assert "--update-snapshots" in failures(file)[0]
    assert failures(file, update_snapshots=True) == failures(file) == []
    (tmp_path / "seen/all.yaml").write_text(
        (tmp_path / "seen/all.yaml").read_text().replace("10.42.0.0", "10.0.0.0")
    )
    assert "+    cidrBlock: 10.42.0.0/16" in failures(file)[0]


def test_a_secret_stays_out_of_a_failure():
    ((_, said),) = mismatches({"kind": "Secret", "data": {"a": "aHVzaA=="}}, {"data": {"a": "b"}})
    assert "aHVzaA" not in said


def test_only_the_conditions_of_a_status_go_by_their_type():
    own, reported = [{"key": "a"}, {"key": "b"}], [{"type": "A"}, {"type": "B"}]
    obj = {"spec": {"conditions": own}, "status": {"conditions": reported}}
    assert not list(mismatches(obj, {"spec": {"conditions": own}, "status": {"conditions": reported[1:]}}))
    assert len(list(mismatches(obj, {part: {"conditions": []} for part in obj}))) == 2


def test_the_fixtures(sailplane_render, sailplane_cases, tmp_path):
    network = {
        "apiVersion": "example.org/v1",
        "kind": "Network",
        "metadata": {"name": "a"},
        "spec": {"region": "r", "range": 1},
    }
    assert (
        sailplane_render(network, EXAMPLES / "network/platform").resources["vpc"]["spec"]["forProvider"][
            "cidrBlock"
        ]
        == "10.1.0.0/16"
    )
    sailplane_cases(case_with(tmp_path, "", ""))
    with pytest.raises(pytest.fail.Exception, match="8 resources"):
        sailplane_cases(case_with(tmp_path, "count: 8", "count: 1"))


@pytest.mark.service
def test_the_example_passes_offline_and_live(tmp_path):
    argv = [sys.executable, "-m", "sailplane", "test", CASES.parent, "--junit", tmp_path / "report.xml"]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.endswith("2 passed, 0 failed\n"), done.stdout + done.stderr
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//testcase")) == 2
