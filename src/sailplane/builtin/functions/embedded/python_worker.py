"""Imports an embedded Python function or test from its bundle and runs it, within a worker."""

import asyncio
import builtins
import importlib
import inspect
import io
import json
import os
import runpy
import sys
import traceback
from collections.abc import Awaitable
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import pydantic
from crossplane.function import logging, resource, response

from sailplane.api.objects import Obj
from sailplane.builtin.functions.python import worker
from sailplane.errors import SailplaneError
from sailplane.formats.excerpts import in_file, unplaced
from sailplane.formats.secret_literals import without_literals
from sailplane.pipeline.contract import MOST_PRINTED
from sailplane.pipeline.messages import ResponseMessage, request_message, response_json


@dataclass(frozen=True, slots=True)
class _Source:
    folder: Path
    origin: str
    layout: str
    """As `python.MODULE` and `python.PACKAGE` name them."""
    sdk: list[int]
    """The version of the SDK that the function pins, if it does."""

    @property
    def top(self) -> Path:
        """The copy of the folder that the user wrote."""
        return self.folder / "function" if self.layout == "module" else self.folder

    def name_of(self, file: str) -> str | None:
        """The path in the project of a file that the user wrote. None for the models, and for other packages."""
        path, models = Path(file), self.top / ("model" if self.layout == "module" else "models")
        if not path.is_relative_to(self.top) or path.is_relative_to(models):
            return None
        return f"{self.origin}/{path.relative_to(self.top)}"


def prepare() -> None:
    """Load once what each function would otherwise load in each run."""
    importlib.import_module("crossplane.function.proto.v1.run_function_pb2_grpc")
    pydantic.create_model("Warm", field=(int | None, pydantic.Field(None)))


def work(job: Obj) -> Obj:
    folder = Path(job["paths"][0])
    source = _Source(folder, job["origin"], **json.loads((folder / "sailplane.json").read_bytes()))
    printed = sys.stdout = sys.stderr = io.StringIO()
    _set_up(source, job)
    try:
        if "request" in job:
            answer: Obj = {"response": response_json(_respond(source, request_message(job["request"])))}
        else:
            answer = {"tests": _tests(source)}
    except SailplaneError as error:
        answer = {"failure": str(error)}
    except BaseException as error:
        answer = {"failure": _explained(error, source)}
    return answer | {"printed": printed.getvalue()[:MOST_PRINTED]}


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return worker.compiled(self.get_data(self.path), self.path)


def _set_up(source: _Source, job: Obj) -> None:
    """Change this process for the job. The worker ends with it."""

    def finder(path: str) -> FileFinder:
        if not (source.name_of(path) and Path(path).is_dir()):
            raise ImportError
        return FileFinder(path, (_Loader, [".py"]))

    sys.path[:0] = job["paths"]
    sys.path_hooks.insert(0, finder)
    vars(builtins).update(worker.HELPERS)
    logging.configure()
    if source.sdk and source.sdk < [0, 13]:
        _dump_models_as_before(adds_type=source.sdk >= [0, 7])
    if variation := job.get("variation"):
        worker.vary(variation)


def _dump_models_as_before(adds_type: bool) -> None:
    """Before v0.13, the SDK's `update` drops each field that equals its default. The image will do so too."""
    update = resource.update

    def as_before(r: Any, source: Any) -> None:
        if isinstance(source, pydantic.BaseModel):
            added = {key: getattr(source, key) for key in ("apiVersion", "kind") if adds_type}
            source = source.model_dump(exclude_defaults=True, warnings=False) | added
        update(r, source)

    resource.update = as_before


def _respond(source: _Source, req: Any) -> Any:
    if source.layout == "module":
        main = importlib.import_module("function.main")
        entries = [getattr(main, name) for name in ("compose", "operate") if hasattr(main, name)]
        if len(entries) != 1:
            raise SailplaneError(
                f"{source.origin}/main.py:1: it must define either compose(req, rsp) or operate(req, rsp)."
            )
        rsp = response.to(req)
        _finished(entries[0](req, rsp))
        return rsp
    file = f"{source.origin}/function/fn.py"
    runner = getattr(importlib.import_module("function.fn"), "FunctionRunner", None)
    if runner is None:
        raise SailplaneError(
            f"{file}:1: it must define the class FunctionRunner, with the method RunFunction."
        )
    rsp = _finished(runner().RunFunction(req, _Call()))
    if not isinstance(rsp, ResponseMessage):
        line = getattr(getattr(runner.RunFunction, "__code__", None), "co_firstlineno", 1)
        raise SailplaneError(
            f"{file}:{line}: RunFunction returns {type(rsp).__name__}. End it with `return rsp`."
        )
    return rsp


class _Call:
    """Stands for gRPC's context of a call, with which a function can fail."""

    def abort(self, code: Any, details: str = "", *_: Any) -> None:
        raise RuntimeError(f"the call is aborted with {getattr(code, 'name', code)}: {details}")


def _finished(result: Any) -> Any:
    async def wait(pending: Awaitable[Any]) -> Any:
        return await pending

    return asyncio.run(wait(result)) if inspect.isawaitable(result) else result


def _tests(source: _Source) -> str:
    """A package prints its tests. In a main.py, they are the variables that hold a model of a kind."""
    os.chdir(source.top)
    if source.layout == "package":
        with redirect_stdout(io.StringIO()) as output:
            try:
                runpy.run_module("test", run_name="__main__")
            except SystemExit as stop:
                if stop.code:
                    raise
        return output.getvalue()
    members = inspect.getmembers(importlib.import_module("function.main"))
    models = {id(each): each for _, each in members if isinstance(each, pydantic.BaseModel)}
    dumps = (
        each.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
        for each in models.values()
    )
    return json.dumps({"items": [each for each in dumps if "apiVersion" in each and "kind" in each]})


def _explained(error: BaseException, source: _Source) -> str:
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    detail = str(error)
    if isinstance(error, SyntaxError) and source.name_of(error.filename or ""):
        places, detail = [(error.filename or "", error.lineno or 1)], error.msg
    elif isinstance(error, pydantic.ValidationError):
        # The library's own text quotes the values, which may be secret.
        found = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        detail = f"in {error.title}, {'; '.join(found)}"
    problem = f"{type(error).__name__}: {detail}".removesuffix(": ") + _cure(error, source)
    # A value that one file writes out may fail in a helper of another.
    texts = {file: Path(file).read_text("utf-8", "replace") for file, _ in places if source.name_of(file)}
    for file, line in reversed(places):
        if name := source.name_of(file):
            return in_file(texts[file], line, without_literals(texts.values(), problem), name)
    return unplaced([], problem, source.origin)


def _cure(error: BaseException, source: _Source) -> str:
    if isinstance(error, PermissionError):
        return (
            ". A function has no network here, and can only read files, such as Path(__file__).parent / NAME"
        )
    if isinstance(error, FileNotFoundError):
        return ". Name a file beside the source as Path(__file__).parent / NAME"
    if not isinstance(error, ModuleNotFoundError):
        return ""
    name, own = (error.name or "").partition(".")[0], source.folder / "function"
    if name in ("function", "model", "models", "test"):
        return ". Check the module's name"
    if (own / f"{name}.py").exists() or (own / name).is_dir():
        return f". Import a module of the function itself with a dot, as in `from . import {name}`"
    listing = "requirements.txt" if source.layout == "module" else "pyproject.toml"
    return f". Add the package that has it to {source.origin}/{listing}"
