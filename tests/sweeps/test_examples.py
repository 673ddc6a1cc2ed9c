"""Each AWS example is accepted, and goes through create, Ready, quiet, edit, quiet, restart, quiet and delete."""

import asyncio
import re
import time
import uuid
from collections import Counter

import pytest

from sailplane.api.conditions import find_condition, is_true, is_waiting
from sailplane.api.errors import ApiError
from sailplane.api.objects import GVK, Ref, dig, name_of
from tests.support import objects as k
from tests.support.aws import account, with_aws
from tests.support.lab import lab_on
from tests.support.waiting import polling
from tests.sweeps import edits, gaps
from tests.sweeps.examples import NAMESPACE, for_the_sweep, kind_of, stored, undeclared

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(7200)]

FLAGS = ("--poll-interval=1h", "--max-concurrent-reconciles=10")
PATIENCE = 240
"""Seconds without progress. The plugin waits up to three minutes for some kinds, even on the emulator."""
LONG_PATIENCE = {"aws_opensearch_domain": 780}
"""For these types, the plugin waits ten minutes before it first checks the resource."""


class Sweep:
    def __init__(self, lab, kube, chosen):
        self.lab, self.kube, self.chosen = lab, kube, chosen
        self.failures = {}

    @property
    def running(self):
        return [example for example in self.chosen if example.name not in self.failures]

    @property
    def objects(self):
        return [obj for example in self.running for obj in example.objects]

    async def live(self):
        kinds = {GVK.of(stored(obj)) for obj in self.objects}
        return {key_of(obj): obj for gvk in kinds for obj in (await self.kube.list(gvk)).items}

    async def until(self, stage, complaint):
        """Wait until `complaint` finds nothing wrong with any object, or progress stops."""
        fewest, since = None, time.monotonic()
        async for _ in polling(2 + len(self.objects) / 100):
            live, left = await self.live(), {}
            for example in self.running:
                found = [(obj, complaint(live.get(key_of(obj)))) for obj in example.objects]
                if said := [f"{obj['kind']}: {text}" for obj, text in found if text]:
                    left[example.name] = min(said, key=is_waiting), len(said)
            count = sum(count for _, count in left.values())
            if fewest is None or count < fewest:
                fewest, since = count, time.monotonic()
            if not left or time.monotonic() - since > self._patience(left):
                self.failures |= {name: f"{stage}: {text}" for name, (text, _) in left.items()}
                for name in left:
                    print(f"{name}: {self.failures[name][:700]!r}", flush=True)
                print(f"{time.strftime('%X')} {stage}: {len(self.running)} examples go on", flush=True)
                return

    def _patience(self, names):
        waiting = (obj for example in self.chosen if example.name in names for obj in example.objects)
        return max(LONG_PATIENCE.get(kind_of(obj).row.terraform_type, PATIENCE) for obj in waiting)

    async def look(self, stage, looks, only=None):
        """Request `looks` reconciles of each object, or of those whose keys are in `only`, and wait for them.

        This is done instead of having the controller poll a thousand objects.
        """
        for _ in range(looks):
            request = {"crossplane.io/reconcile-requested-at": (token := uuid.uuid4().hex)}
            asked = {key_of(obj): obj for obj in self.objects if only is None or key_of(obj) in only}
            for obj in asked.values():
                await k.patch(self.kube, stored(obj), metadata={"annotations": request})

            def complaint(obj, token=token, asked=asked):
                is_due = key_of(obj) in asked and dig(obj, "status", "lastHandledReconcileAt") != token
                return is_due and "no look"

            await self.until(stage, complaint)

    async def edit(self):
        before, chosen = await self.live(), edits.subjects(self.objects)
        await self._follow("edit", [edits.addition(obj) for obj in chosen])
        running = set(map(key_of, self.objects))
        chosen = [obj for obj in chosen if key_of(obj) in running]
        await self._follow("remove", [edits.removal(obj, before[key_of(obj)]) for obj in chosen])
        print(f"{len(chosen)} objects were edited", flush=True)

    async def _follow(self, stage, changes):
        by_key = {key_of(each.manifest): each for each in changes}

        def complaint(obj):
            text = (edit := by_key.get(key_of(obj))) and edit.complaint(obj)
            return text and f"{text}. {unready(obj)}"

        for each in changes:
            await k.apply(self.kube, each.manifest)
        await self.until(stage, complaint)
        # An update's response may only echo the request. Another reconcile shows what the cloud has.
        await self.look(stage, looks=1, only=by_key)
        await self.until(stage, complaint)

    async def stays_quiet(self, stage, looks):
        before, logged = await self.live(), len(self.lab.log.read_text())
        await self.look(stage, looks)
        written = re.findall(
            r'Writing to the cloud.*?object="\w+ (?:\S+/)?(\S+)"(.*)', self.lab.log.read_text()[logged:]
        )
        after, written = await self.live(), dict(written)
        for example in self.running:
            for obj in example.objects:
                key = key_of(obj)
                edited = before[key]["spec"] != after[key]["spec"] and "its spec changed"
                if text := written.get(name_of(obj)) or edited or unready(after[key]):
                    self.failures[example.name] = f"{stage}: {obj['kind']}: {text}"
                    print(f"{example.name}: {self.failures[example.name][:700]!r}", flush=True)

    async def delete(self):
        for obj in self.objects:
            await k.delete(self.kube, obj)
        await self.until(
            "delete", lambda obj: obj and (k.message(obj, "Synced") or k.message(obj, "Ready") or "stays")
        )

    async def pause_failures(self):
        for example in (each for each in self.chosen if each.name in self.failures):
            for obj in example.objects:
                await k.patch(self.kube, obj, metadata={"annotations": {"crossplane.io/paused": "true"}})


def key_of(obj):
    return str(GVK.of(obj)), name_of(obj)


async def install(lab, kube, examples):
    """Providers with the kinds that the examples need, and their namespace."""
    kinds = [kind for each in examples for obj in each.objects if (kind := kind_of(obj))]
    (listing := lab.plane.dir / "kinds").write_text(
        "\n".join({f"{kind.plural}.{kind.group}" for kind in kinds})
    )
    lab.program = ["tests.sweeps.few_kinds", str(listing)]
    await asyncio.to_thread(lab.restart)
    await asyncio.to_thread(with_aws, lab.plane, *sorted({kind.group.partition(".")[0] for kind in kinds}))
    await k.apply(kube, k.make("v1", "Namespace", NAMESPACE))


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
    chosen = for_the_sweep()
    runnable = [each for each in chosen if not each.obstacle and each.name not in gaps.EMULATOR | gaps.OURS]
    async with lab_on(own_plane, *FLAGS) as lab, own_plane.client() as kube:
        await install(lab, kube, chosen)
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
        # What a later resource added to an earlier one is late-initialized at the next reconcile.
        await sweep.look("settle", looks=1)
        await sweep.stays_quiet("quiet", looks=1)
        await sweep.edit()
        await sweep.pause_failures()
        await sweep.stays_quiet("quiet after the edits", looks=1)
        await asyncio.to_thread(lab.restart)
        await sweep.stays_quiet("restart", looks=1)
        await sweep.delete()
    print(table(chosen, sweep.failures))
    for name, failure in (refused | sweep.failures).items():
        print(f"{name}: {failure[:700]!r}")
    assert not refused and not sweep.failures
