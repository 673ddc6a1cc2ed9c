"""Plans a revision for the rollouts' controller, in a process of its own.

A plan for a thousand XRs computes for many seconds without a pause, which would stall every controller on the event
loop. The process also takes the plan's memory with it when it ends, and can be stopped at a time limit.
"""

import asyncio
import os
import pickle
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from sailplane.api.models.rollouts import RolloutPlan
from sailplane.api.objects import Obj, Ref
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.programs import children
from sailplane.programs.output import buffer_stdout
from sailplane.workflows.cluster import cluster_to_change
from sailplane.workflows.plan.settings import PlanSettings

TIME_LIMIT = 900.0


@dataclass(slots=True)
class RevisionPlanner:
    kubeconfig: Path | None
    settings: PlanSettings
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def __call__(self, revision: Obj, xrs: Sequence[Ref]) -> RolloutPlan:
        job = pickle.dumps((self.kubeconfig, self.settings, revision, xrs))
        try:
            async with self._turn:  # Each plan starts plugins of its own, so only one runs at a time.
                argv = [sys.executable, "-P", "-m", __name__]
                done = await children.run(argv, env=os.environ, stdin=job, timeout=TIME_LIMIT)
            return msgspec.json.decode(done.stdout.rpartition(b"\n")[2], type=RolloutPlan)
        except children.TimedOut:
            return RolloutPlan.failed(f"It did not finish within {TIME_LIMIT:g}s.")
        except SailplaneError as error:
            return RolloutPlan.failed(str(error))
        except msgspec.DecodeError:
            # What it has printed is left out, since the message of a traceback has passed no redaction.
            return RolloutPlan.failed(f"Its process {children.describe_exit(done.returncode)}.")


async def _plan(
    kubeconfig: Path | None, settings: PlanSettings, revision: Obj, xrs: Sequence[Ref]
) -> RolloutPlan:
    from sailplane.workflows.rollouts.plans import (
        plan_revision,  # The controller itself never loads the planner.
    )

    async with Client(cluster_to_change(kubeconfig), on_warning=lambda _: None) as client:
        settings = replace(settings, providers=replace(settings.providers, home=client))
        return await plan_revision(client, settings, revision, xrs)


if __name__ == "__main__":
    os.nice(10)  # The controllers go first where they share a processor.
    buffer_stdout()
    found = asyncio.run(_plan(*pickle.load(sys.stdin.buffer)))
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(found))
