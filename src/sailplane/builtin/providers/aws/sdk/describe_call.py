"""The worker's side of `behaviour/describer.py`: one Describe call through botocore."""

import re
from typing import Any

from botocore.exceptions import ClientError

_NO_ANSWER = re.compile(r"AccessDenied|Unauthorized|NotAuthorized|Forbidden|NotFound")


def description(
    aws: Any, service: str, operation: str, arguments: dict[str, Any], result: str, members: list[str]
) -> Any:
    """Returns only the `members` of the response, because the rest may hold secrets."""
    try:
        answer = getattr(aws.client(service), operation)(**arguments)
    except ClientError as error:
        if _NO_ANSWER.search(error.response["Error"].get("Code", "")):
            return {}
        raise
    described = answer.get(result) if result else answer
    if isinstance(described, list):
        described = described[0] if described else None
    return _plain({name: value for name, value in (described or {}).items() if name in members})


def _plain(value: Any) -> Any:
    """Turns botocore's datetimes into strings, since JSON has no type for them."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else str(value)
