"""Adds a step to the pipeline in a user's file, and leaves every other byte as it is."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from sailplane.api.kinds import COMPOSITION, CRON_OPERATION, OPERATION, WATCH_OPERATION
from sailplane.api.objects import Obj, clone, dig
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.yaml import dump, read_documents
from sailplane.formats.yaml.editing import NotEditable, with_value
from sailplane.workflows.manifests import Manifest, read_objects
from sailplane.workflows.project.generating.files import described

_PIPELINE_OWNERS = {
    **dict.fromkeys((str(COMPOSITION), str(OPERATION)), ("spec",)),
    **dict.fromkeys((str(CRON_OPERATION), str(WATCH_OPERATION)), ("spec", "operationTemplate", "spec")),
}


def step_for(name: str, function: str) -> Obj:
    return {"step": name, "functionRef": {"name": function}}


def with_first_step(file: Path, step: Obj, say: Callable[[str], None]) -> str | None:
    """The file's text with `step` at the start of its pipeline, or None if the pipeline has it already."""
    objects = read_objects(str(file), say)
    found = [each for each in objects if str(each.gvk) in _PIPELINE_OWNERS]
    if len(found) != 1:
        raise SailplaneError(f"{file} must hold one Composition or Operation, and holds {described(objects)}")
    (manifest,) = found
    at = _PIPELINE_OWNERS[str(manifest.gvk)]
    if _has_step(manifest, at, step):
        return None
    data = file.read_bytes()
    documents = read_documents(data, str(file))
    number = documents.index(manifest.document)
    wanted = clone([each.value for each in documents])
    owner = wanted[number]
    for key in (*manifest.at, *at):
        owner = owner[key]
    owner["pipeline"] = [step, *(owner.get("pipeline") or ())]
    try:
        edited = _edited(decode_text(data, str(file)), number, (*manifest.at, *at), step)
        is_right = [each.value for each in read_documents(edited.encode(), str(file))] == wanted
    except (SailplaneError, yaml.YAMLError, LookupError, ValueError):
        is_right = False
    if not is_right:
        problem = (
            f"its pipeline is written in a way that cannot be edited safely. Add {json.dumps(step)} by hand."
        )
        raise manifest.error(problem, *at, "pipeline")
    return edited


def _has_step(manifest: Manifest, at: tuple[str, ...], step: Obj) -> bool:
    owner = dig(manifest.obj, *at)
    if not isinstance(owner, dict) or not isinstance(owner.get("pipeline"), list | None):
        raise manifest.error(f"{'.'.join(at)}.pipeline must be a list of steps.", *at, "pipeline")
    if owner.get("mode") == "Resources" or (owner.get("resources") and not owner.get("pipeline")):
        raise manifest.error("it has resources in place of a pipeline. Convert it to the mode Pipeline.", *at)
    for index, each in enumerate(owner.get("pipeline") or ()):
        if dig(each, "step") == step["step"]:
            if dig(each, "functionRef", "name") == step["functionRef"]["name"]:
                return True
            problem = f"its step {step['step']} calls another function. Rename it, or the new function."
            raise manifest.error(problem, *at, "pipeline", index)
    return False


def _edited(text: str, number: int, at: tuple[str | int, ...], step: Obj) -> str:
    roots = [each for each in yaml.compose_all(text, yaml.CSafeLoader) if not each.tag.endswith(":null")]
    root = key = roots[number]
    steps: Any = root
    for part in (*at, "pipeline"):
        if steps is None:
            raise NotEditable("its fields are merged in from elsewhere")
        if isinstance(part, int):
            steps = steps.value[part]
        else:
            key, steps = next((pair for pair in steps.value if pair[0].value == part), (key, None))
    if not (isinstance(steps, yaml.SequenceNode) and steps.value):
        start, end = root.start_mark.index - root.start_mark.column, root.end_mark.index
        return text[:start] + with_value(text[start:end], (*at, "pipeline", 0), step) + text[end:]
    if steps.flow_style:
        place = text.index("[", steps.start_mark.index) + 1
        return f"{text[:place]}{json.dumps(step)}, {text[place:]}"
    # The step goes right below the key, so that a comment above the old first step stays with that step.
    place = text.index("\n", key.end_mark.index) + 1
    newline = "\r\n" if text.endswith("\r\n", 0, place) else "\n"
    dash = re.compile(r"^( *)-", re.MULTILINE).search(text, place)
    indent = dash[1] if dash else ""
    return (
        text[:place] + "".join(indent + line + newline for line in dump([step]).splitlines()) + text[place:]
    )
