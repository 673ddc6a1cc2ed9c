"""500 seeded runs on AWS under faults, 25 at a time. `make faults ONLY=seeds_050_to_074` replays a round."""

import pytest

from tests.faults.accidents import accidents_of
from tests.faults.rounds import Round
from tests.faults.stories import churn_of
from tests.faults.upsets import upsets_of
from tests.faults.weather import STORMY
from tests.support.sampling import sampled

pytestmark = [pytest.mark.fault, pytest.mark.asyncio(loop_scope="session"), pytest.mark.timeout(1200)]

RUNS, AT_ONCE = 500, 25


def seeds_of(number):
    return range(number * AT_ONCE, (number + 1) * AT_ONCE)


def named(number):
    return f"seeds_{seeds_of(number)[0]:03}_to_{seeds_of(number)[-1]:03}"


@pytest.mark.parametrize("number", sampled(range(RUNS // AT_ONCE)), ids=named)
async def test_no_invariant_breaks(bench, number):
    is_restored = any(each.what == "restore etcd" for each in upsets_of(number))
    accidents = accidents_of(number, seeds_of(number), is_restored)
    outcome = await Round(bench, seeds_of(number), STORMY, upsets_of(number), accidents).run()
    print(named(number), dict(sorted(outcome.tally.items())), outcome.told(), flush=True)
    assert not outcome.breaches, outcome.told()


async def test_objects_that_come_and_go_under_one_name_leave_nothing(bench):
    outcome = await Round(bench, range(1000, 1040), STORMY, upsets_of(4), story=churn_of).run()
    assert not outcome.breaches, outcome.told()


async def test_the_expected_end_state_is_that_of_runs_without_faults(bench):
    outcome = await Round(bench, seeds_of(0), {}).run()
    assert not outcome.breaches, outcome.told()
