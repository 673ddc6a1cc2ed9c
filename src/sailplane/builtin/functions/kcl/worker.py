"""Runs a KCL program, within a worker."""

import json
import os
from typing import Any

from kcl_lib import api

from sailplane.api.objects import Obj
from sailplane.builtin.functions.kcl.errors import explained
from sailplane.formats.gotemplate.variation import time_shift
from sailplane.pipeline.contract import MOST_PRINTED


def prepare() -> None:
    """Run a trivial program before forking, so that each worker need not repeat KCL's setup on first use."""
    work({"sources": {"prog.k": "import json\nitems = [json.encode({})]"}, "arguments": {}, "settings": {}})


def work(job: Obj) -> Obj:
    sources: dict[str, str] = job["sources"]
    if time_shift(job.get("variation", 0)):
        # KCL reads the clock in native code, where only the time zone can move it. This one is nearly a day ahead.
        os.environ["TZ"] = "AHEAD-23:58:59"
    if folder := job.get("folder"):
        os.chdir(folder)
    arguments = api.ExecProgramArgs(
        k_filename_list=list(sources),
        k_code_list=list(sources.values()),
        args=[api.Argument(name=name, value=value) for name, value in job["arguments"].items()],
        external_pkgs=[
            api.ExternalPkg(pkg_name=name, pkg_path=path) for name, path in job.get("modules", {}).items()
        ],
        disable_yaml_result=True,
        **job["settings"],
    )
    try:
        result = api.API().exec_program(arguments)
    except Exception as error:  # The library has no exception class of its own.
        return {"failure": explained(str(error), job), "printed": ""}
    printed = result.log_message[:MOST_PRINTED]
    if result.err_message:
        return {"failure": explained(result.err_message, job), "printed": printed}
    return {"documents": _documents(result.json_result), "printed": printed}


def _documents(stream: str) -> list[Any]:
    documents, decoder, rest = [], json.JSONDecoder(), stream.strip()
    while rest:
        document, end = decoder.raw_decode(rest)
        documents.append(document)
        rest = rest[end:].lstrip()
    return documents
