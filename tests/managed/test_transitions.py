from datetime import UTC, datetime, timedelta

import pytest

from sailplane.api.objects import GVK
from sailplane.api.policies import Policies
from sailplane.managed import history, transitions
from sailplane.managed.contract import ManagedKind, Search
from sailplane.managed.parameters import all_parameters, only_initial
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.verdicts import Action

BEGAN = datetime(2026, 1, 1, tzinfo=UTC)
SETTINGS = ManagedSettings(60, "system")


@pytest.mark.parametrize(
    ("named", "conclusive", "seconds", "action", "said"),
    [
        (True, False, 10, Action.NONE, "Waiting to see"),
        (True, False, 31, Action.CREATE, ""),
        (False, True, 119, Action.NONE, "Waiting to see"),
        (False, True, 121, Action.CREATE, ""),
        (False, False, 9999, Action.NONE, "remove the annotation crossplane.io/external-create-pending"),
    ],
)
def test_a_create_that_broke_off_is_repeated_only_once_absence_is_proven(
    named, conclusive, seconds, action, said
):
    obj = history.annotated({"kind": "Thing", "metadata": {}}, history.intent(BEGAN))
    kind = ManagedKind(GVK("a", "v1", "Thing"), None, named_by_user=named)
    verdict = transitions.when_absent(
        obj, kind, Search(is_conclusive=conclusive), BEGAN + timedelta(seconds=seconds), SETTINGS
    )
    assert verdict.action is action and said in verdict.conditions[-1].message


@pytest.mark.parametrize(
    ("policies", "deletion", "deletes"),
    [
        (["*"], "Delete", True),
        (["*"], "Orphan", False),
        (["Observe"], "Delete", False),
        (["Observe", "Delete"], "Orphan", False),
    ],
)
def test_both_policies_decide_a_deletion(policies, deletion, deletes):
    assert (
        Policies.of({"spec": {"managementPolicies": policies, "deletionPolicy": deletion}}).delete == deletes
    )


def test_for_provider_wins_over_init_provider():
    spec = {
        "forProvider": {"a": 1, "scaling": [{"max": 3}]},
        "initProvider": {"a": 2, "b": [1], "scaling": [{"size": 2}]},
    }
    assert all_parameters({"spec": spec}) == {"a": 1, "b": [1], "scaling": [{"max": 3, "size": 2}]}
    assert list(only_initial({"spec": spec})) == [("b",), ("scaling", 0, "size")]
