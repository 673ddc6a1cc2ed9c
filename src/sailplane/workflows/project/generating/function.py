"""`function generate`: the first files of an embedded function, and its step in a pipeline."""

import os
import re
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction, embedded_functions
from sailplane.workflows.project.generating import files
from sailplane.workflows.project.generating.editors import refresh_models
from sailplane.workflows.project.generating.pipelines import step_for, with_first_step
from sailplane.workflows.project.models.go.imports import CROSSPLANE_MODULE, UPBOUND_MODULE
from sailplane.workflows.project.models.writing import models_folder
from sailplane.workflows.project.opening import OpenProject
from sailplane.workflows.project.rewriting import rewrite

_SCAFFOLDS = Path(__file__).with_name("scaffolds")
_MODELS = {"go-templating": "json", "kcl": "kcl", "python": "python", "go": "go"}
"""For each language of functions, that of the models that they use."""


async def generate_function(opened: OpenProject, name: str, language: str, pipeline: Path | None) -> Path:
    """Nothing is written until all input has been checked."""
    project, say = opened.project, opened.say
    files.require_label(name, "a function's name")
    _require_models(project, language)
    folder = project.folder("functions") / name
    project.inside(folder)
    with files.writing(folder):
        if folder.exists() and any(folder.iterdir()):
            raise SailplaneError(f"{folder} is not empty. Give the function another name")
    function = EmbeddedFunction(name, folder, f"{project.repository}_{name}")
    for other in embedded_functions(project):
        if other.name != name and other.object_name == function.object_name:
            raise SailplaneError(
                f"{name} and {other.name} would both be installed as {function.object_name}, "
                "since a Function's name ends after 63 characters. Choose a name that starts differently"
            )
    pipeline = pipeline and files.input_file(project, pipeline)
    edited = with_first_step(pipeline, step_for(name, function.object_name), say) if pipeline else None

    _write_scaffold(project, function, language)
    if pipeline and edited:
        rewrite(project.inside(pipeline), edited)
        say(f"Added the step {name} to {pipeline}.")
    if project.spec.functions and all(each.name != name for each in embedded_functions(project)):
        entry = f"{{source: Directory, directory: {{name: {name}}}}}"
        problem = f"only the functions in spec.functions are used. Add {entry}."
        say(f"warning: {project.manifest.error(problem, 'spec', 'functions')}")
    await refresh_models(opened, [_MODELS[language]])
    return folder


def _require_models(project: Project, language: str) -> None:
    allowed = project.spec.schemas and project.spec.schemas.languages
    if allowed and _MODELS[language] not in allowed:
        problem = f"a function in {language} needs {_MODELS[language]} in spec.schemas.languages. Add it."
        raise project.manifest.error(problem, "spec", "schemas", "languages")


def _write_scaffold(project: Project, function: EmbeddedFunction, language: str) -> None:
    """Each file of a scaffold ends in `.in`, so that no tool takes it for Sailplane's own code."""
    folder, is_script = function.folder, language == "python" and project.is_upbound
    models = os.path.relpath(
        project.inside(models_folder(project, _MODELS[language])),
        project.inside(folder),
    )
    values = {
        "NAME": function.name,
        "MODELS": models,
        "MODELS_MODULE": UPBOUND_MODULE if project.is_upbound else CROSSPLANE_MODULE,
    }
    scaffold = _SCAFFOLDS / ("python-upbound" if is_script else language)
    for file in scaffold.rglob("*.in"):
        text = re.sub(r"@([A-Z_]+)@", lambda found: values[found[1]], file.read_text("utf-8"))
        files.write_text(folder / file.relative_to(scaffold).with_suffix(""), text)
    if language == "kcl" or is_script:
        with files.writing(folder):
            (folder / "model").symlink_to(models, target_is_directory=True)
