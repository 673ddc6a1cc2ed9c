"""Decides a rollout's next step. Nothing here reads or writes.

XRs are admitted in batches. A batch is first stored in the revision's status, conditional on the resourceVersion, and
only then are its XRs moved. So neither a restart nor a second replica can admit more XRs than the wave has room for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from sailplane.api.backups import is_restored
from sailplane.api.models.rollouts import Phase, Rollout
from sailplane.api.objects import Obj, annotations_of, labels_of, name_of
from sailplane.clock import parse_timestamp, timestamp
from sailplane.composition.rollouts.admission import Admission
from sailplane.composition.rollouts.health import Problem
from sailplane.composition.rollouts.members import Member
from sailplane.composition.rollouts.policy import Policy, Wave, parse_wave
from sailplane.composition.rollouts.release import APPROVED, is_released, is_undone, number_of
from sailplane.formats.durations import format_duration
from sailplane.formats.text import some_of

BATCH = 100
"""The most XRs that the status names, and that are moved between two looks at the health of those before."""
GRACE = 30.0
"""Seconds for which XRs may fail before that halts the rollout. Many errors of a cloud go away at the first retry."""
SETTLE = 3.0
"""The shortest pause. An XR takes a moment to follow a change in its resources' conditions."""
PLAN_LIFETIME, INCOMPLETE_PLAN_LIFETIME = 3600.0, 600.0
_NAMED = 3


@dataclass(frozen=True, slots=True)
class Step:
    """Either release the revision, or store `state` and then plan or move."""

    state: Rollout
    plans: bool = False
    moves: list[tuple[Member, Admission]] = field(default_factory=list)
    releases: bool = False
    requeue_after: float | None = None


def is_active(state: Rollout) -> bool:
    """Whether the rollout depends on how its XRs are doing, and so has to keep looking at them."""
    return state.phase in ("Pending", "Progressing", "Pausing", "Undoing")


def is_finished(state: Rollout, revision: Obj) -> bool:
    return state.phase == ("Undone" if is_undone(revision) else "Complete" if is_released(revision) else None)


@dataclass(slots=True)
class Decider:
    revision: Obj
    state: Rollout
    policy: Policy
    members: Sequence[Member]
    is_latest: bool
    now: datetime

    def decide(self) -> Step:
        updated, total = (
            sum(each.revision == name_of(self.revision) for each in self.members),
            len(self.members),
        )
        self._set(updated=updated, total=total, progress=f"{updated}/{total}")
        is_halted, asked = self.state.phase == "Halted", [str(each) for each in self.policy.waves]
        is_resumed = is_halted and self._is_approved(self.state.approval)
        # Whoever resumes a rollout agrees to the waves that it has halted with, and not to any edit of them.
        agrees_to_waves = is_resumed and asked == self.state.waves
        if not self.state.wave and (is_resumed or not is_halted):
            self._set(waves=asked)
        if is_undone(self.revision):
            return self._undo()
        if is_released(self.revision):
            return self._complete()
        if not (self.members or self.is_latest):
            return self._enter("Superseded", "A later revision has taken its place.", moving=[])
        if is_halted:
            if not is_resumed:
                return Step(self.state)
            self._enter("Pausing" if self.state.wave else "Pending", "")
        elif is_restored(self.revision):
            if not self.state.wave:  # Going on from here must approve neither a plan nor waves without XRs.
                self._set(plan=None, waves=[])
            return self._halt("It came from a backup, and its XRs may not all be back yet.")
        elif self.state.phase == "Superseded":
            self._enter("Pending", "", failing_since=None)
        if not (self._waiting or self._admitted or self.state.wave):
            return self._complete()
        # A rollout that has a plan can only have halted after that plan was approved.
        is_approved = self.state.wave or (is_resumed and self.state.plan)
        return (None if is_approved else self._await_approval()) or self._roll(is_resumed, agrees_to_waves)

    @property
    def _waiting(self) -> list[Member]:
        """XRs that have the revision from an earlier, unfinished rollout of it wait too, as they may be broken."""
        name, number = name_of(self.revision), number_of(self.revision)
        return [
            each
            for each in self.members
            if each.revision != name or (each.unfinished and each.unfinished.number != number)
        ]

    @property
    def _admitted(self) -> list[tuple[Member, Admission]]:
        this = name_of(self.revision), number_of(self.revision)
        pairs = ((each, each.unfinished) for each in self.members)
        return [(each, its) for each, its in pairs if its and (its.revision, its.number) == this]

    def _await_approval(self) -> Step | None:
        needed, plan = str(number_of(self.revision)), self.state.plan
        if not self.policy.needs_approval or (plan and self._is_approved(needed)):
            return None
        if plan is None:
            self._enter("Planning", "The revision is being planned for its XRs.")
            return Step(self.state, plans=True)
        self._enter("AwaitingApproval", f"It waits for approval. {plan.summary}", approval=needed)
        left = (PLAN_LIFETIME if plan.complete else INCOMPLETE_PLAN_LIFETIME) - self._seconds_since(plan.time)
        return Step(self.state, plans=left <= 0, requeue_after=max(left, 1))

    def _roll(self, is_resumed: bool, agrees_to_waves: bool) -> Step:
        # Someone may have paused an XR because the revision is breaking it, so that must not let the next wave go.
        problems = [
            (each, problem)
            for each, its in self._admitted
            if (problem := Problem("It is paused") if each.is_paused else each.health.problem(its.expected))
        ]
        failures = [(each, problem) for each, problem in problems if problem.is_failure]
        self._set(failing_since=(self.state.failing_since or timestamp(self.now)) if failures else None)
        if failures and self._seconds_since(self.state.failing_since) >= min(GRACE, self.policy.timeout):
            return self._halt(f"{self._wave_name} has broken {_listed(failures)}")
        batch = set(self.state.moving)
        unmoved = [each for each in self._waiting if each.key in batch and not each.is_paused]
        if batch and not (unmoved or failures):
            # Once a wave finds no more XRs it is closed, so that a stream of new XRs cannot keep it open.
            if more := self._next_batch(self.state.wave):
                return self._admit(self.state.wave, more)
            self._set(moving=[])
        if problems or unmoved:
            late = [(each, Problem("It could not be moved to the revision")) for each in unmoved]
            return self._wait_for(failures or problems or late, unmoved)
        if not (self.state.wave or self._admitted or agrees_to_waves) and self._has_only_last_wave:
            return self._halt(
                f"No XR is in the waves {some_of(self.state.waves[:-1])}, so all would take the revision at once. "
                "Correct the waves or the XRs' labels before you approve, unless that is what you want."
            )
        if any(its.wave == self.state.wave for _, its in self._admitted):
            return self._pause() or self._next_wave()
        if self.state.wave and self._waiting and not is_resumed:
            return self._halt(
                f"{self._wave_name} has lost all of its XRs, so nothing shows that it went well."
            )
        return self._next_wave()

    def _wait_for(self, problems: list[tuple[Member, Problem]], unmoved: list[Member]) -> Step:
        limit = format_duration(self.policy.timeout)
        self._enter(
            "Progressing", f"{self._wave_name} has {limit} to be healthy. It waits for {_listed(problems)}"
        )
        if self._unhealthy_for >= self.policy.timeout:
            return self._halt(
                f"{self._wave_name} was not healthy after {limit}, because of {_listed(problems)}"
            )
        return Step(self.state, moves=self._moves(unmoved))

    @property
    def _unhealthy_for(self) -> int:
        """The wave's unhealthy spells add up. Otherwise XRs that keep failing and recovering would never halt it."""
        is_unhealthy = self.state.phase == "Progressing"
        return self.state.unhealthy_seconds + int(
            self._seconds_since(self.state.since) if is_unhealthy else 0
        )

    def _pause(self) -> Step | None:
        self._set(unhealthy_seconds=self._unhealthy_for)
        pause = max(self.policy.pause if self._waiting and not self._is_last_wave else 0, SETTLE)
        self._enter(
            "Pausing", f"{self._wave_name} is healthy, and must stay so for {format_duration(pause)}."
        )
        return Step(self.state) if self._seconds_since(self.state.since) < pause else None

    def _next_wave(self) -> Step:
        waves, state = self._waves, self.state
        for number in range(state.wave + 1, len(waves) + 1):
            if batch := self._next_batch(number):
                return self._admit(number, batch)
        if self._waiting and not (state.admitted or self._admitted):
            return self._enter("Pending", "All of its XRs are paused, so none can try the revision.")
        return self._complete()

    @property
    def _has_only_last_wave(self) -> bool:
        """Whether there are several waves, and only the last finds any XRs."""
        last = len(self._waves)
        return next((number for number in range(1, last + 1) if self._next_batch(number)), 0) == last > 1

    def _next_batch(self, number: int) -> list[Member]:
        wave = self._waves[number - 1]
        found = [
            each
            for each in self._waiting
            if not each.is_paused and wave.labels.items() <= labels_of(each.xr.obj).items()
        ]
        found.sort(key=_turn_of)
        goal = wave.goal(len(self.members))
        return found[: BATCH if goal is None else max(min(BATCH, goal - self._admitted_count), 0)]

    def _admit(self, number: int, batch: list[Member]) -> Step:
        self._set(wave=number, admitted=self._admitted_count + len(batch), moving=[e.key for e in batch])
        self._set(unhealthy_seconds=0)
        self._enter("Progressing", f"{self._wave_name} is taking the revision.", since=timestamp(self.now))
        return Step(self.state, moves=self._moves(batch))

    def _moves(self, batch: list[Member]) -> list[tuple[Member, Admission]]:
        name, number = name_of(self.revision), number_of(self.revision)
        moves = []
        for each in batch:
            # An XR that a superseded revision has broken must become as healthy as it was before that one.
            expected = {*each.health.passed, *(each.unfinished.expected if each.unfinished else ())}
            moves.append((each, Admission(name, number, self.state.wave, tuple(sorted(expected)))))
        return moves

    @property
    def _admitted_count(self) -> int:
        """The XRs' annotations count too, for a restore that has lost the status."""
        return max(self.state.admitted, len(self._admitted))

    def _complete(self) -> Step:
        if not is_released(self.revision):
            return Step(self.state, releases=True)
        # The counts are not kept up from here on, so they are dropped.
        counts = {"updated": 0, "total": 0, "progress": None}
        return self._enter("Complete", "Every XR may use the revision.", moving=[], **counts)

    def _undo(self) -> Step:
        left = [each for each in self.members if each.revision == name_of(self.revision) or each.unfinished]
        if names := some_of(each.key for each in left if not each.is_paused):
            return self._enter(
                "Undoing", f"These are going back to the last good revision: {names}.", moving=[]
            )
        paused = f" These go back once they are not paused: {some_of(e.key for e in left)}." if left else ""
        return self._enter("Undone", f"Its XRs use the last good revision.{paused}", moving=[])

    def _halt(self, why: str) -> Step:
        halts = self.state.halts + 1
        self._set(failing_since=None, unhealthy_seconds=0)
        return self._enter("Halted", why, halts=halts, approval=f"{number_of(self.revision)}.{halts}")

    @property
    def _waves(self) -> list[Wave]:
        """Once the first wave has begun, an edit of the annotation no longer changes them."""
        return list(map(parse_wave, self.state.waves))

    @property
    def _is_last_wave(self) -> bool:
        return self.state.wave >= len(self._waves)

    @property
    def _wave_name(self) -> str:
        return f"Wave {max(self.state.wave, 1)} of {len(self._waves)}"

    def _is_approved(self, needed: str | None) -> bool:
        return needed is not None and annotations_of(self.revision).get(APPROVED) == needed

    def _seconds_since(self, time: str | None) -> float:
        return (self.now - (parse_timestamp(time) or self.now)).total_seconds()

    def _enter(self, phase: Phase, message: str, **more: Any) -> Step:
        since = self.state.since if phase == self.state.phase and self.state.since else timestamp(self.now)
        self._set(**{"phase": phase, "message": message, "since": since, "approval": None} | more)
        return Step(self.state)

    def _set(self, **fields: Any) -> None:
        self.state = replace(self.state, **fields)


def _turn_of(member: Member) -> tuple[bool, bool, int, str]:
    """The XRs that a superseded revision has broken go first, as this one may be their cure, and then the others that
    it has reached. Then come the healthiest, since only those can show that a revision breaks something.
    """
    is_broken = member.unfinished and member.health.problem(member.unfinished.expected)
    return not is_broken, not member.unfinished, -len(member.health.passed), member.key


def _listed(problems: list[tuple[Member, Problem]]) -> str:
    lines = [f"{each.key}: {problem.message}" for each, problem in problems[:_NAMED]]
    return "\n".join([f"{some_of((each.key for each, _ in problems), 5)}.", *lines])
