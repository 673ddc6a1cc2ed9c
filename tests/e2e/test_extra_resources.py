"""The extra-resources scenario, as YAML files and as the stream that KCL writes."""

import asyncio
import json

import pytest
from kcl_lib import api

from sailplane.formats.yaml import read_documents
from tests.support import objects as k
from tests.support.shared import shared_path
from tests.support.waiting import eventually

FOLDER = shared_path("scenarios/extra-resources")


def owned(token, *names):
    """The scenario's text, with an API group and names that are unique to this test."""
    text = "\n---\n".join((FOLDER / f"{name}.yaml").read_text() for name in names)
    for old in ("name: function-", "name: read-things"):
        text = text.replace(old, old.replace("name: ", f"name: {token}-"))
    return text.replace("example.org", f"{token}.example.org").replace("Found ", f"{token} found ")


def through_kcl(text):
    def literal(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(key)}: {literal(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(literal, value))}]"
        return json.dumps(value).replace("${", "\\${") if isinstance(value, str) else repr(value)

    objects = [document.value for document in read_documents(text.encode(), "scenario")]
    program = f"import manifests\nmanifests.yaml_stream({literal(objects)})"
    result = api.API().exec_program(api.ExecProgramArgs(k_filename_list=["main.k"], k_code_list=[program]))
    assert not result.err_message
    return result.yaml_result


@pytest.mark.parametrize("written", [str, through_kcl], ids=["yaml", "kcl"])
async def test_a_pipeline_counts_what_it_may_read(plane, kube, unique, written):
    token = unique[:8]

    def printed(line):
        log = plane.sailplane("logs", "function-kcl").stdout
        return log.partition(f"{token} found {line}\n")[2]

    await asyncio.to_thread(
        plane.apply, written(owned(token, "functions", "definition", "composition", "things", "xr"))
    )
    xr = k.make(f"{token}.example.org/v1", "Census", "first")
    said = k.message(await k.condition(kube, xr, "Synced", "False", "teamthings"), "Synced")
    assert all(word in said for word in ("crossplane", "get, list, watch", "clusterthings"))

    await asyncio.to_thread(plane.apply, written(owned(token, "permissions")))
    await k.ready(kube, xr)
    await eventually(lambda: printed("1 cluster resources and 2 namespaced resources."), interval=0.5)
    assert "namespaces:\n- default\n- team-b\n" in plane.sailplane("logs", "function-kcl").stdout

    await k.apply(kube, k.make(xr["apiVersion"], "TeamThing", "more", "team-b", labels={"wanted": "true"}))
    await eventually(lambda: printed("1 cluster resources and 3 namespaced resources."), interval=0.5)
