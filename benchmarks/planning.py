"""`sailplane plan` and `tofu plan`, on the same 100 resources of one emulator."""

import json
from functools import partial

from benchmarks.harness import ROOT, report, throwaway_plane, timed
from benchmarks.networks import networks
from tests.support.tofu import Tofu

COUNT, RUNS = 100, 5


def run() -> None:
    manifests, resources = networks(COUNT, "us-east-1")
    with throwaway_plane() as plane:
        plane.sailplane(
            "up", "--emulate=aws", "--detach", "--poll-interval=1h", "-f", ROOT / "examples/network/platform"
        )
        plane.apply(manifests, "--wait")
        tofu = Tofu(plane.dir / "tofu", plane.emulator_url, resources)
        tofu("apply", "-auto-approve")
        plan = partial(plane.sailplane, "plan", "-f", "-", stdin="\n---\n".join(map(json.dumps, manifests)))
        runs = []
        for _ in range(RUNS):
            ours, theirs = timed(plan, "--detailed-exitcode"), timed(tofu, "plan", "-detailed-exitcode")
            runs.append({"sailplane plan (s)": ours, "tofu plan (s)": theirs, "Ratio": ours / theirs})
    report(f"Planning {COUNT} resources that are up to date", runs)
