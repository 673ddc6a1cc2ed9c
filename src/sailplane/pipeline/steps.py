"""Turns the pipeline of a Composition or an Operation into steps that can run."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeAlias

from sailplane.api.objects import GVK, SECRET, Obj, dig
from sailplane.api.reads import Reader, secret_data
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Function, Requirements, Selector
from sailplane.pipeline.run import Step

FunctionSource: TypeAlias = Callable[[str, Reader], Awaitable[Function]]
"""Finds the function that a step names, or raises SailplaneError."""


async def steps_of(pipeline: Iterable[Obj], reader: Reader, functions: FunctionSource) -> list[Step]:
    steps = []
    for step in pipeline:
        name = step["functionRef"]["name"]
        try:
            function = await functions(name, reader)
            credentials = {
                each["name"]: await _credentials(each, reader)
                for each in step.get("credentials") or ()
                if each.get("source") == "Secret"
            }
        except SailplaneError as error:
            raise SailplaneError(f'pipeline step "{step["step"]}" cannot run: {error}') from error
        steps.append(Step(step["step"], function, step.get("input"), credentials, _requirements(step), name))
    return steps


async def _credentials(entry: Obj, reader: Reader) -> dict[str, bytes]:
    namespace, name = (dig(entry, "secretRef", key) or "" for key in ("namespace", "name"))
    secret = await reader.get(SECRET, name, namespace)
    if secret is None:
        raise SailplaneError(
            f"its credentials {entry['name']} name the Secret {namespace}/{name}, which does not exist. Create it."
        )
    return secret_data(secret)


def _requirements(step: Obj) -> Requirements:
    resources = {
        each["requirementName"]: Selector(
            GVK.of(each), each.get("name"), each.get("matchLabels") or {}, each.get("namespace")
        )
        for each in dig(step, "requirements", "requiredResources") or ()
    }
    schemas = dig(step, "requirements", "requiredSchemas") or ()
    return Requirements(resources, {each["requirementName"]: GVK.of(each) for each in schemas})
