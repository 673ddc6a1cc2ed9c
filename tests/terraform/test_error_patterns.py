import pytest

from sailplane.builtin.providers.any_plugin.cloud import AnyCloud

AWS = "operation error EC2: CreateVpc, https response error StatusCode: "
GITLAB = "POST http://127.0.0.1:1/api/v4/projects: "


@pytest.mark.parametrize(
    "error",
    [
        f"{AWS}400, api error InvalidParameterValue",
        f"{AWS}403, api error UnauthorizedOperation",
        f"{AWS}429, api error TooManyRequests",
        f"{AWS}0, request send failed, dial tcp 127.0.0.1:1: connect: connection refused",
        "operation error SQS: CreateQueue, 1 validation error(s) found. - missing required field",
        f"{GITLAB}400 {{message: {{path: [has already been taken]}}}}",
        "Error creating Network: googleapi: Error 409: The resource already exists, alreadyExists",
        "creating Resource Group: unexpected status 400 (400 Bad Request) with error: InvalidName",
        "Error making API request. Code: 403. Errors: * permission denied",
    ],
)
def test_a_known_refusal_proves_that_nothing_was_created(error):
    assert not AnyCloud.errors.may_have_acted(error)


@pytest.mark.parametrize(
    "error",
    [
        f"{GITLAB}502 failed to parse unknown error format",
        "Error creating Network: googleapi: Error 503: The service is currently unavailable., backendError",
        f"{AWS}503, api error Unavailable",
        f"{AWS}0, request send failed, Post: EOF",
        f"{AWS}200, deserialization failed",
        f"{AWS}408, api error RequestTimeout",
        f"{AWS}500; then {AWS}400, api error AlreadyExists",
        f"waiting for the VPC to be created: {AWS}403",
        "the server said 400 things, in words that nobody has seen before",
        "",
    ],
)
def test_any_other_error_leaves_the_outcome_unknown(error):
    assert AnyCloud.errors.may_have_acted(error)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (f"{GITLAB}502", True),
        (f"{AWS}400, api error Throttling", True),
        (f"{AWS}400, api error AccessDeniedException", True),
        (f"{GITLAB}401 {{message: 401}}", True),
        ("dial tcp 127.0.0.1:1: connect: connection refused", True),
        (f"{AWS}400, api error InvalidVpcID.Malformed", False),
        ("unexpected format of ID (x), expected a/b", False),
    ],
)
def test_an_outage_is_told_from_an_answer_about_the_id(error, expected):
    assert AnyCloud.errors.is_inconclusive(error) == expected
