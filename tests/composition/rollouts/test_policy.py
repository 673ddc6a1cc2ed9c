import pytest

from sailplane.composition.rollouts.policy import PREFIX, Policy, parse_wave, policy_of, problems_in
from sailplane.composition.validation import validation_webhook
from tests.composition.widgets import composition, stored
from tests.support.reader import Snapshot


def annotated(**annotations):
    return stored(composition(), annotations={PREFIX + key: text for key, text in annotations.items()})


@pytest.mark.parametrize(
    ("text", "waves"),
    [
        ("5", "5 100%"),
        ("100%", "100%"),
        (" 1, 5 ,25%,\n100% ", "1 5 25% 100%"),
        ("env=dev & example.org/zone = a, env=dev, 50%", "env=dev&example.org/zone=a env=dev 50% 100%"),
    ],
)
def test_the_last_wave_takes_the_rest_and_each_reads_back(text, waves):
    found = policy_of(annotated(waves=text)).waves
    assert " ".join(map(str, found)) == waves
    assert tuple(parse_wave(str(each)) for each in found) == found


def test_the_other_annotations():
    found = policy_of(annotated(waves="1", pause="0", timeout="1h", approval="true"))
    assert found == Policy(found.waves, 0, 3600, True)


@pytest.mark.parametrize(
    ("key", "text", "said"),
    [
        ("waves", "", "'' is not a wave"),
        ("waves", "5,,10", "'' is not a wave"),
        ("waves", "5 10", "'5 10' is not a wave"),
        ("waves", "-1", "is not a wave"),
        ("waves", "2.5%", "is not a wave"),
        ("waves", "٥", "is not a wave"),  # noqa: RUF001
        ("waves", "env!=dev", "is not a wave"),
        ("waves", "env=dev&env=test", "is not a wave"),
        ("waves", "9" * 5000, "is not a wave"),
        ("waves", "0", "a count from 1"),
        ("waves", "101%", "from 1% to 100%"),
        ("waves", "5, 5", "the wave 5 would be empty"),
        ("waves", "50%, env=dev, 25%", "the wave 25% would be empty, since 50% comes before it"),
        ("waves", "100%, 5", "the wave 5 would be empty"),
        ("waves", "a=b, a=b&c=d", "the wave a=b&c=d would be empty"),
        ("waves", ",".join(map(str, range(1, 102))), "more than 100 waves"),
        ("pause", "5", "not a duration"),
        ("pause", "-1s", "must not be negative"),
        ("pause", "1m", "no waves to pause between"),
        ("timeout", "0s", "at least 1s"),
        ("approval", "yes", 'expected "true" or "false"'),
        ("wave", "5", f"Did you mean {PREFIX}waves?"),
        ("released", "5", f"is unknown. Use {PREFIX}waves"),
    ],
)
async def test_a_bad_annotation_is_named_and_refused(key, text, said):
    obj = annotated(**{key: text})
    assert said in problems_in(obj)[PREFIX + key]
    answer = await validation_webhook(Snapshot()).handle({"object": obj})
    assert (answer.code, PREFIX + key in answer.refusal, len(answer.refusal) < 400) == (422, True, True)


async def test_good_annotations_pass_without_a_warning():
    answer = await validation_webhook(Snapshot()).handle({"object": annotated(waves="5")})
    assert not (answer.refusal or answer.warnings)
