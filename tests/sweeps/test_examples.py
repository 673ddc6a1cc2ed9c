"""Upstream's AWS examples: each is accepted, and goes through create, Ready, quiet, restart, quiet, delete."""

import asyncio
import re
import time
import uuid
from collections import Counter

import pytest

from sailplane.api.conditions import find_condition, is_true, is_waiting
from sailplane.api.failures import ApiError
from sailplane.api.objects import GVK, Ref, dig, name_of
from tests.support import objects as k
from tests.support.aws import account, with_aws
from tests.support.lab import lab_on
from tests.sweeps import gaps
from tests.sweeps.examples import NAMESPACE, examples, kind_of, picked, stored, undeclared

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(7200)]

FLAGS = ("--poll-interval=1h", "--max-concurrent-reconciles=10")
PATIENCE = 240
"""Seconds without progress. The plugin waits up to three minutes for some kinds, even on the emulator."""


class Sweep:
    def __init__(self, lab, kube, chosen):
        self.lab, self.kube, self.chosen = lab, kube, chosen
        self.failures = {}

    @property
    def running(self):
        return [example for example in self.chosen if example.name not in self.failures]

    async def live(self):
        kinds = {GVK.of(stored(obj)) for example in self.running for obj in example.objects}
        return {(str(gvk), name_of(obj)): obj for gvk in kinds for obj in (await self.kube.list(gvk)).items}

    async def until(self, stage, complaint):
        """`complaint` says what is wrong with an object as it stands, if anything is."""
        fewest, since = None, time.monotonic()
        while True:
            live, left = await self.live(), {}
            for example in self.running:
                found = [
                    (obj, complaint(live.get((str(GVK.of(obj)), name_of(obj))))) for obj in example.objects
                ]
                if said := [f"{obj['kind']}: {text}" for obj, text in found if text]:
                    left[example.name] = min(said, key=is_waiting), len(said)
            count = sum(count for _, count in left.values())
            if fewest is None or count < fewest:
                fewest, since = count, time.monotonic()
            if not left or time.monotonic() - since > PATIENCE:
                self.failures |= {name: f"{stage}: {text}" for name, (text, _) in left.items()}
                for name in left:
                    print(f"{name}: {self.failures[name][:700]!r}", flush=True)
                return
            await asyncio.sleep(2 + len(live) / 100)

    async def look(self, stage, looks):
        """Asks for each look, instead of polling a thousand objects."""
        for _ in range(looks):
            request = {"crossplane.io/reconcile-requested-at": (token := uuid.uuid4().hex)}
            for obj in (obj for example in self.running for obj in example.objects):
                await k.patch(self.kube, stored(obj), metadata={"annotations": request})
            await self.until(
                stage,
                lambda obj, token=token: dig(obj, "status", "lastHandledReconcileAt") != token and "no look",
            )

    async def stays_quiet(self, stage, looks):
        before, logged = await self.live(), len(self.lab.log.read_text())
        await self.look(stage, looks)
        written = re.findall(
            r'Writing to the cloud.*?object="\w+ (?:\S+/)?(\S+)"(.*)', self.lab.log.read_text()[logged:]
        )
        after, written = await self.live(), dict(written)
        for example in self.running:
            for obj in example.objects:
                key = str(GVK.of(obj)), name_of(obj)
                edited = before[key]["spec"] != after[key]["spec"] and "its spec changed"
                if text := written.get(name_of(obj)) or edited or unready(after[key]):
                    self.failures[example.name] = f"{stage}: {obj['kind']}: {text}"
                    print(f"{example.name}: {self.failures[example.name][:700]!r}", flush=True)

    async def delete(self):
        for obj in (obj for example in self.running for obj in example.objects):
            await k.delete(self.kube, obj)
        await self.until(
            "delete", lambda obj: obj and (k.message(obj, "Synced") or k.message(obj, "Ready") or "stays")
        )

    async def pause_failures(self):
        for example in (each for each in self.chosen if each.name in self.failures):
            for obj in example.objects:
                await k.patch(self.kube, obj, metadata={"annotations": {"crossplane.io/paused": "true"}})


def unready(obj):
    if is_true(obj, "Ready") and is_true(obj, "Synced"):
        return ""
    return (
        k.message(obj, "Synced")
        or k.message(obj, "Ready")
        or str(dig(find_condition(obj, "Ready"), "reason"))
    )


async def refusals(kube, chosen):
    refused = {}
    for obj in (obj for each in chosen for obj in each.objects if kind_of(obj) and not undeclared(obj)):
        try:
            await kube.apply(obj, "test", dry_run=True)
        except ApiError as error:
            refused[str(Ref.of(obj))] = str(error)
    return refused


def table(chosen, failures):
    def outcome(example):
        if example.obstacle:
            return "Incomplete"
        failed = example.name in failures or example.name in gaps.OURS
        return "Emulator" if example.name in gaps.EMULATOR else "Failed" if failed else "Passed"

    columns = ("Passed", "Emulator", "Incomplete", "Failed")
    counts = Counter((service, outcome(each)) for each in chosen for service in (each.service, "All"))
    services = [*sorted({each.service for each in chosen}), "All"]
    rows = [
        ("Service", *columns),
        *((each, *(counts[each, column] for column in columns)) for each in services),
    ]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


async def test_each_example_lives_its_life(own_plane):
    chosen = picked(examples())
    runnable = [each for each in chosen if not each.obstacle and each.name not in gaps.EMULATOR | gaps.OURS]
    async with lab_on(own_plane, *FLAGS) as lab, own_plane.client() as kube:
        services = {obj["apiVersion"].partition(".")[0] for each in chosen for obj in each.objects}
        await asyncio.to_thread(with_aws, own_plane, *sorted(services))
        await k.apply(kube, k.make("v1", "Namespace", NAMESPACE))
        refused = await refusals(kube, chosen)
        for number in {example.account for example in runnable}:
            chain = [{"roleARN": f"arn:aws:iam::{number}:role/sweep"}]
            for kind in ("", "ClusterProviderConfig"):
                await k.apply(kube, *account(number, kind=kind, assumeRoleChain=chain))
        runnable = [each for each in runnable if not any(str(Ref.of(obj)) in refused for obj in each.objects)]
        for example in runnable:
            await k.apply(kube, *example.secrets, *example.objects)

        sweep = Sweep(lab, kube, runnable)
        await sweep.until("create", unready)
        await sweep.pause_failures()
        # What a later resource added to an earlier one is late-initialized at the next look.
        await sweep.look("settle", looks=1)
        await sweep.stays_quiet("quiet", looks=2)
        await asyncio.to_thread(lab.restart)
        await sweep.stays_quiet("restart", looks=1)
        await sweep.delete()
    print(table(chosen, sweep.failures))
    for name, failure in (refused | sweep.failures).items():
        print(f"{name}: {failure[:700]!r}")
    assert not refused and not sweep.failures
