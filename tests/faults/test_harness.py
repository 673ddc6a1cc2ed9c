"""The harness can fail: with a safety rule switched off, ordinary runs break the invariant that the rule upholds."""

from functools import partial

import pytest

from tests.faults import accidents, without
from tests.faults.invariants import DATA_KEPT, END_STATE, NO_SECRET, ONE_EACH, QUIET, STILL_DESIRED
from tests.faults.rounds import Round
from tests.support.sampling import sampled

pytestmark = [pytest.mark.fault, pytest.mark.asyncio(loop_scope="session"), pytest.mark.timeout(1200)]

SEEDS = range(1000, 1006)
# For each rule: the invariant that breaks without it, and the chances of faults. A rule gets only the faults that it
# guards against, often enough for a few runs to show the breach.
RULES = {
    without.a_resent_create_leaves_no_copy: (ONE_EACH, {"aws write": {"lose": 0.4}}),
    without.an_error_is_not_absence: (ONE_EACH, {"aws read": {"fail": 0.15}}),
    without.an_object_outlives_its_resource: (ONE_EACH, {}),
    without.a_failed_pipeline_deletes_nothing: (STILL_DESIRED, {}),
    without.a_deletion_is_confirmed_with_the_api_server: (
        STILL_DESIRED,
        {"api event": {"expire": 0.3}, "api list": {"stale": 0.7}},
    ),
    without.messages_are_scrubbed: (NO_SECRET, {"aws write": {"fail": 0.4}}),
    without.a_write_changes_something: (QUIET, {}),
    without.orphan_always_orphans: (STILL_DESIRED, {}),
    without.dropped_data_is_held: (DATA_KEPT, {}),
    # Without this rule the old resource is still held, and the new one waits for a user's decision.
    without.a_rename_is_a_move: (END_STATE, {}),
}
# For each of these rules, the accident that it guards against.
GUARDS = {
    without.adoption_is_asked_for: accidents.TakenName,
    without.a_paused_owner_still_owns: accidents.PausedOwner,
    without.what_a_read_returns_is_checked: accidents.AbsentId,
    without.a_protected_resource_is_not_created_again_unasked: accidents.Vanishing,
    without.the_grace_period_runs_to_its_end: accidents.MissedRead,
    without.a_lost_password_is_put_back: accidents.DeletedPassword,
    without.the_options_of_a_deletion_come_from_the_manifest: accidents.WithdrawnOption,
    without.protection_covers_what_lies_beneath: accidents.BeneathProtection,
    without.an_xrd_with_data_is_not_deleted: partial(accidents.Definitions, deeds=["delete the XRD"]),
    without.a_deleted_crd_takes_no_data_along: partial(accidents.Definitions, deeds=["delete the CRD"]),
    without.an_xrd_edit_prunes_no_value: partial(accidents.Definitions, deeds=["narrow"]),
}
# The grace period is a quarter of the settling time. The missed read must fall within it, even on a busy machine.
LONG_SETTLING = ["--settling-time=60s"]


@pytest.mark.parametrize("rule", sampled(RULES), ids=lambda rule: rule.__name__)
async def test_it_catches_the_lack_of(bench, rule):
    invariant, chances = RULES[rule]
    await bench.restart(rule.__name__)
    try:
        outcome = await Round(bench, SEEDS, chances, patience=30).run()
    finally:
        await bench.restart()
    print(outcome.told())
    assert outcome.breaches.get(invariant)


@pytest.mark.parametrize(
    "rule", sampled(rule for rule in RULES if RULES[rule][1]), ids=lambda rule: rule.__name__
)
async def test_the_same_faults_break_nothing_while(bench, rule):
    outcome = await Round(bench, SEEDS, RULES[rule][1]).run()
    assert not outcome.breaches, outcome.told()


@pytest.mark.parametrize("guard", sampled(GUARDS), ids=lambda guard: guard.__name__)
async def test_it_catches_the_accident_only_without_the_rule_that(bench, guard):
    async def losses(name, *left_out):
        is_timed = GUARDS[guard] is accidents.MissedRead
        await bench.restart(*left_out, flags=LONG_SETTLING if is_timed else [])
        outcome = await Round(bench, [], {}, accidents=[partial(GUARDS[guard], name)], patience=30).run()
        print(outcome.told())
        return outcome.breaches

    number = list(GUARDS).index(guard)
    try:
        assert (await losses(f"without{number}", guard.__name__)).get(DATA_KEPT)
        assert not await losses(f"with{number}")
    finally:
        await bench.restart()
