from greeting_function import greet

from sailplane.testing import run_function


def test_each_name_is_greeted() -> None:
    outcome = run_function(greet, {"spec": {"names": ["world"]}}, input={"word": "Hi"})
    assert outcome.resources["world"]["data"] == {"text": "Hi, world"}
    assert outcome.status == {"greeted": 1}
