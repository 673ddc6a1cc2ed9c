"""Hands a Python function's bundle and the request to a worker."""

from functools import lru_cache

from sailplane.api.objects import Obj
from sailplane.builtin.functions.embedded.bundles import Bundle, source_text
from sailplane.builtin.functions.host import Host
from sailplane.builtin.functions.python.function import may_vary, response_of
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Request, Response
from sailplane.pipeline.protojson import request_json
from sailplane.sandbox.pool import Sandbox

SETTINGS = "sailplane.json"
"""The file of a bundle that says how to run it, with the keys `layout` and `sdk`."""
MODULE, PACKAGE = "module", "package"
"""The layouts: Upbound's, in which the function's folder is a package with a main.py, and Crossplane's."""
_WORKER = f"{__package__}.python_worker"


async def run(request: Request, host: Host, bundle: Bundle) -> Response:
    given = request_json(request)
    job = _job(bundle) | {"request": given, "variation": request.variation}
    return response_of(await host.sandbox.run(_WORKER, job), given, _may_vary(bundle))


async def run_test(bundle: Bundle, sandbox: Sandbox) -> str:
    """Run the program of a test's folder, and return the tests that it defines, as YAML."""
    try:
        answer = await sandbox.run(_WORKER, _job(bundle))
    except SailplaneError as error:
        raise SailplaneError(f"{bundle.origin}: {error}") from None
    if "tests" not in answer:
        raise SailplaneError(str(answer.get("failure")))
    return str(answer["tests"])


def _job(bundle: Bundle) -> Obj:
    return {"paths": [str(each) for each in (bundle.folder, *bundle.needs)], "origin": bundle.origin}


@lru_cache(maxsize=64)
def _may_vary(bundle: Bundle) -> bool | None:
    """Nothing is known of what third-party packages do."""
    if may_vary(source_text(bundle)):
        return True
    return None if bundle.needs else False
