"""What `plan` predicts is what `apply` does: seeded stories of random edits, on all three emulators.

`plans/story.py` runs a story, and `plans/oracle.py` judges each round. A full run has 200 rounds or a few more.
SAILPLANE_PLAN_SEEDS="3 17" runs only the stories of those seeds, which may be any numbers.
"""

import json
import os
import shutil
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support import objects as k
from tests.support.aws import last_call, with_aws
from tests.support.planning import change_of, planned
from tests.support.sampling import sample_step, sampled
from tests.support.shared import shared_path
from tests.sweeps.plans.edits import EDITS
from tests.sweeps.plans.stage import open_stage
from tests.sweeps.plans.story import Story

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(3000)]
ALL_SEEDS, ROUNDS = list(range(10)), 200
SEEDS = list(map(int, os.environ.get("SAILPLANE_PLAN_SEEDS", "").split())) or sampled(ALL_SEEDS)
ROUNDS_OF_A_STORY = min(ROUNDS // len(ALL_SEEDS), max(ROUNDS // sample_step(), 3))

EXPECTED = {
    *(f"edit {name}" for name in (*EDITS, "approve", "undo")),
    *(
        f"{action} in {cloud}"
        for action in ("create", "update", "delete")
        for cloud in ("aws", "gcp", "azure")
    ),
    *("create", "update", "delete", "move", "hold", "blocked", "replacement"),
    *(
        "known later",
        "sensitive",
        "failure foretold",
        "approved edit of an XRD",
        "false plan caught",
        "saved plan",
    ),
}


class Run:
    """The stories share a control plane. One that fails leaves its objects behind, so the next gets a new plane."""

    def __init__(self, folders, registry):
        self._folders, self._registry, self._stack, self._stage = folders, registry, ExitStack(), None
        self.counts, self.passed = Counter(), []

    def tell(self, seed):
        if not self._stage:
            folder = self._folders.mktemp("plans")
            self._stack.callback(shutil.rmtree, folder / "plane" / "etcd", ignore_errors=True)
            self._stage = self._stack.enter_context(open_stage(folder, self._registry))
        try:
            story = Story(self._stage, seed)
            story.tell(ROUNDS_OF_A_STORY)
        except BaseException:
            self.close()
            raise
        self.counts += story.counts
        self.passed.append(seed)

    def close(self):
        self._stage = None
        self._stack.close()


def test_plans_come_true(tmp_path_factory, registry):
    run, failures = Run(tmp_path_factory, registry), []
    try:
        for seed in SEEDS:
            try:
                run.tell(seed)
            except AssertionError as error:
                print(error, flush=True)
                failures.append(str(error))
    finally:
        run.close()
    print(*(f"{count:5} {name}" for name, count in sorted(run.counts.items())), sep="\n")
    if failures:
        pytest.fail("\n\n".join(failures), pytrace=False)
    if (SEEDS, sample_step()) == (ALL_SEEDS, 1):
        assert run.counts["round"] >= ROUNDS
        assert not EXPECTED - run.counts.keys()


async def test_plans_of_the_add_on_scenario(own_plane):
    folder = shared_path("scenarios/eks-addon")
    own_plane.up()
    with_aws(own_plane, "eks", "iam", "ec2")
    cluster, (addon,), (wrong,) = (
        k.documents(folder / f"{name}.yaml") for name in ("cluster", "addon", "addon-wrong")
    )
    for is_there in (False, True):
        start = last_call(own_plane)
        (effect,) = change_of(await planned(own_plane, *cluster, addon), "Addon")["effects"]
        assert effect == k.make(
            "crd.k8s.amazonaws.com/v1alpha1",
            "ENIConfig",
            "ap-northeast-1a",
            spec={"subnet": "subnet-0a1", "securityGroups": ["sg-0b2"]},
        )
        refused = change_of(await planned(own_plane, *cluster, wrong), "Addon")
        assert (
            refused["action"] == "blocked"
            and "eniConfig.subnets is a list and must be a map" in refused["notes"][0]
        )
        assert (
            json.dumps({"<key>": {"id": "<string>", "securityGroups": ["<string>"]}}) in refused["notes"][0]
        )
        assert not [call for call in own_plane.aws_calls(start) if call["write"]]
        if not is_there:
            own_plane.apply(cluster, "--wait")
