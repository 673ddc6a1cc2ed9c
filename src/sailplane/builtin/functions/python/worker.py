"""Runs a script, within a worker."""

import ast
import asyncio
import datetime
import inspect
import io
import random
import sys
import time
import traceback
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any, Self

from crossplane.function import request, resource, response  # noqa: F401  Scripts import these.
from google.protobuf.message import Message

from sailplane.api.objects import Obj
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import at_line, unplaced
from sailplane.formats.gotemplate.variation import time_shift
from sailplane.pipeline.contract import MOST_PRINTED
from sailplane.pipeline.messages import request_message, response_json

_FILE = "<script>"
_SETTER = "__readiness_of__"
_SEED = 283
"""With the next two seeds, the first choice among any number of items from 2 to 100 differs."""


def work(job: Obj) -> Obj:
    script = job["input"]["script"]
    printed = sys.stdout = sys.stderr = io.StringIO()
    if variation := job.pop("variation", 0):
        vary(variation)
    req = request_message(job)
    rsp = response.to(req)
    try:
        _run(script, req, rsp)
        answer: Obj = {"response": response_json(rsp)}
    except SailplaneError as error:
        answer = {"failure": str(error)}
    except BaseException as error:
        answer = {"failure": _explained(error, script)}
    return answer | {"printed": printed.getvalue()[:MOST_PRINTED]}


def vary(variation: int) -> None:
    """Give the script the choices and the time of a plan's run. The worker ends with this job."""
    random.seed(_SEED + variation)
    shift, real_time = time_shift(variation), time.time

    class Shifted(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> Self:
            return super().now(tz) + shift

        @classmethod
        def utcnow(cls) -> Self:
            return cls.now(datetime.UTC).replace(tzinfo=None)

    def shifted(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(time.time() if seconds is None else seconds)

    if shift:
        vars(datetime)["datetime"] = Shifted
        vars(time).update(
            time=lambda: real_time() + shift.total_seconds(),
            gmtime=shifted(time.gmtime),
            localtime=shifted(time.localtime),
        )


def _run(script: str, req: Any, rsp: Any) -> None:
    module = sys.modules["script"] = ModuleType("script")
    module.__dict__.update(HELPERS)
    exec(compiled(script, _FILE), module.__dict__)
    entries = [getattr(module, name) for name in ("compose", "operate") if hasattr(module, name)]
    if len(entries) != 1:
        raise SailplaneError("the script must define either compose(req, rsp) or operate(req, rsp)")
    if inspect.iscoroutine(result := entries[0](req, rsp)):
        asyncio.run(result)


class _ReadinessSetter:
    def __init__(self, target: Any) -> None:
        self.__dict__["target"] = target

    def __setattr__(self, name: str, value: Any) -> None:
        target = self.__dict__["target"]
        setattr(
            target, name, int(value) if isinstance(target, Message) and isinstance(value, bool) else value
        )


HELPERS = {_SETTER: _ReadinessSetter}
"""The names that `compiled` code must be able to see."""


def compiled(source: str | bytes, file: str) -> CodeType:
    return compile(_with_lenient_readiness(ast.parse(source, file)), file, "exec")


def _with_lenient_readiness(tree: ast.Module) -> ast.Module:
    """Rewrite `x.ready = True` to assign an int. Upstream's example assigns a bool, which protobuf 7 refuses."""
    for node in ast.walk(tree):
        for target in node.targets if isinstance(node, ast.Assign) else ():
            if isinstance(target, ast.Attribute) and target.attr == "ready":
                target.value = ast.Call(ast.Name(_SETTER, ast.Load()), [target.value], [])
    return ast.fix_missing_locations(tree)


def _explained(error: BaseException, script: str) -> str:
    lines = [
        line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == _FILE
    ]
    detail = str(error)
    if isinstance(error, SyntaxError) and error.filename == _FILE:
        lines, detail = [error.lineno or 1], error.msg
    elif isinstance(error, PermissionError):
        detail += ". A script can use neither files nor the network"
    problem = f"{type(error).__name__}: {detail}".removesuffix(": ")
    return at_line(script, lines[-1], problem, "Python") if lines else unplaced([script], problem, "Python")
