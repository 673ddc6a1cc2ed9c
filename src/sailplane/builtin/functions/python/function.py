"""Hands the script and the request to a worker."""

import re
from dataclasses import replace

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import MAX_SOURCE_BYTES, Host
from sailplane.builtin.functions.inputs import input_of, with_warnings
from sailplane.pipeline.contract import Request, Response, fatal
from sailplane.pipeline.large_integers import with_exact_integers
from sailplane.pipeline.protojson import read_response, request_json

_VARYING = re.compile(r"\b(random|secrets|uuid|urandom|time|datetime|GetCurrentTime)\b")


async def run(request: Request, host: Host) -> Response:
    root = input_of(request, "script", ignores_unknown=True)
    if len(root.text("script")) > MAX_SOURCE_BYTES:
        raise root.error("script", f"is longer than {MAX_SOURCE_BYTES >> 20} MiB")
    job = request_json(request)
    answer = await host.sandbox.run(f"{__package__}.worker", job | {"variation": request.variation})
    return with_warnings(response_of(answer, job, may_vary(root.text("script"))), root.warnings)


def may_vary(script: str) -> bool:
    return bool(_VARYING.search(script))


def response_of(answer: Obj, request: Obj, varies: bool | None) -> Response:
    # The script could have written the answer itself, so nothing in it is trusted.
    printed = str(answer.get("printed", ""))
    if "response" not in answer:
        return fatal(str(answer.get("failure")), printed)
    response = read_response(answer["response"], "the script's response")
    return with_exact_integers(replace(response, printed=printed, varies=varies), request)
