"""The harness can fail: with a safety rule switched off, ordinary runs break the invariant that the rule upholds."""

import pytest

from tests.faults import without
from tests.faults.invariants import NO_SECRET, ONE_EACH, QUIET, STILL_DESIRED
from tests.faults.rounds import Round
from tests.support.shared import sampled

pytestmark = [pytest.mark.fault, pytest.mark.asyncio(loop_scope="session"), pytest.mark.timeout(1200)]

SEEDS = range(1000, 1006)
# Each meets only the fault that its rule is there for, and often enough for a few runs to show it.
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
}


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
