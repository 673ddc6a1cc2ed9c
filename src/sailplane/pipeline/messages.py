"""Converts between the function protocol's JSON and protobuf forms. v1beta1 has the same wire format as v1."""

from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as protocol
from google.protobuf import json_format

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError

RequestMessage: Any = protocol.RunFunctionRequest
ResponseMessage: Any = protocol.RunFunctionResponse
_DEEPEST = 400


def request_message(request: Obj) -> Any:
    try:
        return json_format.ParseDict(request, RequestMessage(), max_recursion_depth=_DEEPEST)
    except (json_format.ParseError, RecursionError):
        raise SailplaneError("the request is nested too deeply for the function protocol") from None


def canonical_response(response: Obj) -> Obj:
    """Protobuf's JSON also takes snake_case names, nulls and numbers for enums. What it refuses stays as it is."""
    try:
        return response_json(json_format.ParseDict(response, ResponseMessage()))
    except (json_format.ParseError, TypeError):
        return response


def response_json(message: Any) -> Obj:
    try:
        return dict(json_format.MessageToDict(message))
    except (json_format.Error, ValueError):
        raise SailplaneError("the response holds a number that JSON cannot: NaN or an infinity") from None
