"""What the API server calls. Conversion reads no cache: the caches need it in order to fill."""

from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

from sailplane.api.objects import GVK, Obj
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError

# The API server sends a whole page of a list at once.
_LARGEST_REVIEW = 256 * 2**20

Handler = Callable[[Obj], Awaitable[Obj]]
"""From the request of a review to its response."""


def webhook_application(builtins: Builtins) -> web.Application:
    async def convert(request: Obj) -> Obj:
        try:
            converted = [_convert(builtins, obj, request["desiredAPIVersion"]) for obj in request["objects"]]
        except SailplaneError as error:
            return {"result": {"status": "Failure", "message": str(error)}}
        return {"result": {"status": "Success"}, "convertedObjects": converted}

    application = web.Application(client_max_size=_LARGEST_REVIEW)
    application.add_routes([web.post("/convert", _reviewing(convert))])
    return application


def _convert(builtins: Builtins, obj: Obj, api_version: str) -> Obj:
    provider = builtins.provider_for_group(GVK.of(obj).group)
    if provider is None:
        raise SailplaneError(f"no built-in provider serves {GVK.of(obj)}")
    return provider.convert(obj, api_version)


def _reviewing(handler: Handler) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def answer(call: web.Request) -> web.Response:
        try:
            review = msgspec.json.decode(await call.read())
            response = {"uid": review["request"]["uid"], **await handler(review["request"])}
            body = {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}
        except (msgspec.DecodeError, LookupError, TypeError, AttributeError, RecursionError):
            raise web.HTTPBadRequest(text="expected a review, as the API server sends it") from None
        return web.Response(body=msgspec.json.encode(body), content_type="application/json")

    return answer
