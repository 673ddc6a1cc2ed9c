import pytest

from sailplane.workflows.plan.printing import lines, markdown, summary
from sailplane.workflows.plan.results import Change, Plan


@pytest.mark.parametrize(
    ("action", "heading", "counted"),
    [
        ("adopt", "+ Bucket logs: adopt: the resource exists already", "1 to adopt"),
        ("orphan", "- Bucket logs: orphan: the resource stays in the cloud", "1 to orphan"),
    ],
)
def test_an_action_is_explained_and_counted(action, heading, counted):
    plan = Plan([Change(action, "s3.aws.upbound.io/v1beta2", "Bucket", "logs", "", in_cloud=True)], [], [])
    assert heading in [text for _, text in lines(plan)] and heading in markdown(plan)
    assert summary(plan) == f"In the cloud: {counted}." and plan.has_changes
