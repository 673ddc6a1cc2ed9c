"""Hands the script and the request to a worker."""

import re
from dataclasses import replace

from sailplane.builtin.functions.host import MAX_SOURCE_BYTES, Host
from sailplane.builtin.functions.inputs import input_of
from sailplane.pipeline.contract import Request, Response, fatal
from sailplane.pipeline.large_integers import with_exact_integers
from sailplane.pipeline.protojson import read_response, request_json

_VARYING = re.compile(r"\b(random|secrets|uuid|urandom|time|datetime|GetCurrentTime)\b")


async def run(request: Request, host: Host) -> Response:
    root = input_of(request, "script")
    if len(root.text("script")) > MAX_SOURCE_BYTES:
        raise root.error("script", f"is longer than {MAX_SOURCE_BYTES >> 20} MiB")
    job = request_json(request)
    answer = await host.sandbox.run(f"{__package__}.worker", job | {"variation": request.variation})
    # The script could have written the answer itself, so nothing in it is trusted.
    printed = str(answer.get("printed", ""))
    if "response" not in answer:
        return fatal(str(answer.get("failure")), printed)
    response = read_response(answer["response"], "the script's response")
    varies = bool(_VARYING.search(root.text("script")))
    return with_exact_integers(replace(response, printed=printed, varies=varies), job)
