import pytest

from sailplane.pipeline.contract import Item, Response, Severity, State
from sailplane.pipeline.large_integers import with_exact_integers

BIG = 2**60 + 1
ROUNDED = float(BIG)


@pytest.mark.parametrize(
    ("given", "returned", "expected"),
    [
        ([BIG], ROUNDED, BIG),
        ([BIG], int(ROUNDED), BIG),
        ([-BIG], [-ROUNDED, 3], [-BIG, 3]),
        ([BIG, BIG + 1], "unrelated", "unrelated"),
        ([BIG, str(BIG)], f"id-{BIG}", f"id-{BIG}"),
        ([2**60], f"id-{2**60}", f"id-{2**60}"),
        ([BIG, BIG + 1], ROUNDED, None),
        ([BIG], f"id-{int(ROUNDED)}", None),
        ([BIG], f"id-{ROUNDED}", None),
    ],
)
def test_a_large_integer_comes_back_exactly_or_the_step_fails(given, returned, expected):
    response = Response(State(resources={"a": Item({"id": returned})}))
    response = with_exact_integers(response, {"observed": {"ids": given}})
    if expected is None:
        (result,) = response.results
        assert result.severity is Severity.FATAL and "observed.ids[0]" in result.message
    else:
        assert response.desired.resources["a"].resource == {"id": expected} and not response.results
