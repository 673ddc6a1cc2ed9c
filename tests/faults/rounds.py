"""A round: several runs at once on one control plane, and then the invariants of each."""

import asyncio
import json
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sailplane.api.errors import NotFound
from sailplane.api.objects import SECRET, name_of
from tests.faults import invariants, stores
from tests.faults.bench import COMPOSING
from tests.faults.invariants import DATA_KEPT, NO_SECRET, QUIET, STILL_DESIRED, Sight
from tests.faults.stories import MOST_SUBNETS, Wish, things_of
from tests.faults.upsets import Upsetter
from tests.faults.users import StoreUser, User, operator_of
from tests.faults.weather import Weather
from tests.support import objects as k
from tests.support.aws import NAMESPACE
from tests.support.reconciles import until_idle
from tests.support.waiting import eventually, polling


@dataclass
class Outcome:
    breaches: dict = field(default_factory=lambda: defaultdict(list))
    """The descriptions of the breaches, by invariant."""
    tally: Counter = field(default_factory=Counter)
    """Counts of what happened in the round."""

    def told(self):
        return "\n".join(
            f"Broken: {name}: {each}" for name, some in self.breaches.items() for each in some[:10]
        )


class Round:
    def __init__(self, bench, seeds, chances, upsets=(), accidents=(), patience=180, story=things_of):
        self._bench, self._upsets, self._patience = bench, upsets, patience
        things = [thing for seed in seeds for thing in story(seed, bench.kit.cloud.name)]
        self._keepers = [StoreUser(thing, bench) for thing in things if thing.form == "store"]
        self._users = [
            *(User(thing, bench.kube) for thing in things if thing.form != "store"),
            *self._keepers,
        ]
        self._accidents = [make(bench) for make in accidents]
        self._weather, self._upsetter = Weather(min(seeds, default=0), chances), Upsetter(bench)
        self._operator, self._outcome = operator_of(bench, self._upsetter), Outcome()

    async def run(self):
        bench, log_start = self._bench, self._bench.lab.log.stat().st_size
        await asyncio.gather(*(each.prepare() for each in self._accidents))
        for user in (each for each in self._users if each.thing.name.endswith("-id")):
            await asyncio.to_thread(bench.account.prepare, user.thing.name)
        for record in (bench.api.writes, bench.cloud.writes, bench.cloud.deletions):
            record.clear()
        standing_by = asyncio.create_task(self._operator.stand_by())
        try:
            await self._play()
            for losses in await asyncio.gather(*(each.finish() for each in self._accidents)):
                self._note(DATA_KEPT, losses)
            is_at_rest = await self._comes_to_rest(lambda thing: thing.last_wish)
            for keeper in self._keepers:
                self._note(DATA_KEPT, await keeper.lost())
            self._outcome.tally["groups whose data was checked"] = sum(
                len(each.filled) for each in self._keepers
            )
            if is_at_rest:
                await self._is_quiet()
                await asyncio.gather(*(user.want(None) for user in self._users))
                await self._comes_to_rest(lambda thing: None)
        finally:
            standing_by.cancel()
            with suppress(asyncio.CancelledError):
                await standing_by
        self._check_records(log_start)
        if self._outcome.breaches:
            self._save_timeline()
        await self._clear()
        self._outcome.tally += (
            self._weather.met
            + self._operator.deeds
            + Counter(each.what for each in self._upsets)
            + Counter(type(each).__name__ for each in self._accidents)
        )
        return self._outcome

    async def _play(self):
        api, cloud = self._bench.api, self._bench.cloud
        api.weather = cloud.weather = self._weather
        try:
            plays = [*(user.play() for user in self._users), *(each.provoke() for each in self._accidents)]
            _, *endings = await asyncio.gather(
                self._upsetter.inflict(self._upsets), asyncio.gather(*plays, return_exceptions=True)
            )
            if span := self._upsetter.lost_span:
                endings.append(
                    await asyncio.gather(
                        *(user.after_restore(span[0]) for user in self._users), return_exceptions=True
                    )
                )
            # On a busy machine the users may be done before the controller has got far.
            with suppress(AssertionError):
                await eventually(lambda: len(cloud.writes) >= len(self._users), self._patience / 2)
        finally:
            api.weather = cloud.weather = Weather()
        # An AssertionError is a user's wait that timed out. The invariants report that as a breach.
        for error in (
            each for some in endings for each in some if each and not isinstance(each, AssertionError)
        ):
            raise error

    async def _look(self):
        bench = self._bench
        secrets = [each for each in await bench.listed(SECRET) if each["metadata"]["namespace"] != NAMESPACE]
        composing, managed = await bench.listed(*COMPOSING), await bench.listed(*bench.kit.kinds)
        return Sight(composing, managed, secrets, await asyncio.to_thread(bench.account.resources))

    async def _comes_to_rest(self, wish_of):
        deadline = time.monotonic() + self._patience
        async for _ in polling(3):
            sight, things = await self._look(), [user.thing for user in self._users]
            found = [
                (each, *breach)
                for each in things
                for breach in invariants.at_rest(each, wish_of(each), sight.of(each))
            ]
            if not found or time.monotonic() > deadline:
                break
        if found:
            evidence = [*sight.composing, *sight.managed]
            (self._bench.plane.dir / f"{found[0][0].name}.json").write_text(json.dumps(evidence, indent=1))
        for thing, invariant, breach in found:
            self._outcome.breaches[invariant].append(f"{thing.name}: {breach}")
        return not found

    async def _is_quiet(self):
        """Check that reconciles at rest write nothing: after a whole poll without a write, wake every object."""
        api, cloud = self._bench.api, self._bench.cloud
        sight = await self._look()
        names = [each.name for each in sight.resources if each.id in set(map(k.external_name, sight.managed))]
        if not names:
            return

        def are_read_since(moment):
            return all(cloud.read_at.get(name, 0) > moment for name in names)

        def last_write():
            return max([0, *(each.time for each in api.writes[-1:]), *(at for at, *_ in cloud.writes[-1:])])

        with suppress(AssertionError):
            await eventually(lambda: are_read_since(last_write()), self._patience)
        await self._until_idle()
        woken = time.monotonic()
        # Claims are not woken, since a claim would copy the annotation to its XR, which is a write.
        for obj in (each for each in (*sight.composing, *sight.managed) if each["kind"] != "Gadget"):
            await k.patch(self._bench.kube, obj, metadata={"annotations": {"lab.k8s.io/woken": "yes"}})
        await eventually(lambda: are_read_since(woken), self._patience)
        await self._until_idle()
        late = [f"{each.path} {each.body[:2000]}" for each in api.writes if each.time > woken]
        self._note(QUIET, late + [f"{action} of {name}" for at, action, name in cloud.writes if at > woken])

    async def _until_idle(self):
        with suppress(AssertionError):  # A controller that never stops writing is reported as a breach.
            await until_idle(self._bench.plane, timeout=self._patience)

    def _check_records(self, log_start):
        api, cloud = self._bench.api, self._bench.cloud
        withdrawals = {name: times for user in self._users for name, times in user.withdrawals.items()}
        names = {name for user in self._users for name in user.thing.resources(Wish("", MOST_SUBNETS))}
        self._note(
            STILL_DESIRED, invariants.unwanted_deletions(names, withdrawals, cloud.deletions, api.writes)
        )
        log = self._bench.lab.log.read_bytes()[log_start:].decode().splitlines()
        self._note(
            NO_SECRET,
            invariants.leaks([*log, *(each.body for each in api.writes if "/secrets" not in each.path)]),
        )
        self._note("no traceback", (line for line in log if "Unexpected error" in line))
        self._outcome.tally.update(
            {"writes to the API server": len(api.writes), "writes to the cloud": len(cloud.writes)}
        )

    def _save_timeline(self):
        """Save a timeline of the round, since a breach that depends on timing may not recur in a replay."""
        api, cloud = self._bench.api, self._bench.cloud
        lines = [(each.time, f"API {each.path} {each.body}") for each in api.writes]
        lines += [(at, f"cloud {action} {name}") for at, action, name in cloud.writes]
        lines += [(at, f"deleted {resource_id} {name}") for at, resource_id, name in cloud.deletions]
        for user in self._users:
            lines += [(at, f"given up {name}") for name, times in user.withdrawals.items() for at in times]
            lines += [(at, f"user has acted on {user.thing.name}") for at in user.acted_at]
        to_epoch = time.time() - time.monotonic()
        text = (f"{datetime.fromtimestamp(at + to_epoch, UTC):%T.%f} {line}\n" for at, line in sorted(lines))
        first = self._users[0].thing if self._users else self._accidents[0]
        (self._bench.plane.dir / f"{first.name}.timeline").write_text("".join(text))

    def _note(self, invariant, breaches):
        for breach in breaches:
            self._outcome.breaches[invariant].append(breach)

    async def _clear(self):
        """Remove all that this round left, whatever went wrong, so that the next round starts clean."""
        bench = self._bench
        while leftovers := await bench.listed(*COMPOSING, *bench.kit.kinds):
            for obj in leftovers:
                with suppress(NotFound):
                    await k.delete(bench.kube, obj)
                    await k.patch(bench.kube, obj, metadata={"finalizers": []})
        own = {user.thing.name for user in self._users}
        for secret in (each for each in await bench.listed(SECRET) if name_of(each) in own):
            with suppress(NotFound):
                await k.delete(bench.kube, secret)
        for keeper in self._keepers:
            await stores.remove_parts(bench.kube, keeper.thing.name)
        for resource in await asyncio.to_thread(bench.account.resources):
            await asyncio.to_thread(bench.account.delete, resource.id)
