"""Finds a project's embedded functions, and stores each as a bundle that can be run."""

import glob
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from sailplane.builtin.functions.embedded import bundles
from sailplane.errors import SailplaneError
from sailplane.formats.images import dns_label, parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.file import Project, require_function_name
from sailplane.workflows.project.languages.templates import SUFFIXES
from sailplane.workflows.project.models import Models
from sailplane.workflows.project.sources import is_leftover, origin_of

_MARKERS = {"kcl.mod": "kcl", "pyproject.toml": "python", "main.py": "python", "go.mod": "go"}
_CURES = {
    ".k": "For KCL, add a kcl.mod.",
    ".py": "For Python, call the file main.py, or add a pyproject.toml and function/fn.py.",
    ".go": "For Go, run `go mod init NAME` and `go mod tidy` in its folder.",
    **dict.fromkeys((".yaml", ".yml", ".tpl"), "For Go templates, add .gotmpl to the names of its files."),
}


@dataclass(frozen=True, slots=True)
class EmbeddedFunction:
    name: str
    folder: Path
    repository: str
    tarball: str = ""
    """The start of the paths of its images, if it comes built. It then has no folder and no language."""
    is_unbuilt: bool = False
    """Whether the project file wants a tarball that is not there, so that the folder's source runs in its place."""

    @property
    def object_name(self) -> str:
        """The name of its Function, which pipelines call."""
        try:
            require_function_name(self.name)
        except SailplaneError as error:
            raise SailplaneError(f"{self.folder}: {error} Rename the folder, or move it elsewhere.") from None
        return dns_label(parse_image(self.repository).repository)

    @property
    def language(self) -> str:
        if known := next((name for file, name in _MARKERS.items() if (self.folder / file).exists()), None):
            return known
        if any(not path.name.startswith(".") for end in SUFFIXES for path in self.folder.rglob(f"*{end}")):
            return "templates"
        files = sorted(path for path in self.folder.glob("[!.]*") if path.is_file())
        for file in files:
            if cure := _CURES.get(file.suffix):
                raise SailplaneError(f"{file}:1: the function {self.name} is in no known language. {cure}")
        raise SailplaneError(
            f"{f'{files[0]}:1' if files else self.folder}: the function {self.name} is in no known language. "
            "Give its folder a kcl.mod, a pyproject.toml or main.py, a go.mod, or files that end in .gotmpl."
        )

    @property
    def is_confined(self) -> bool:
        """Whether building and running it can reach nothing of this machine. Asking builds nothing."""
        return not self.tarball and bundles.is_confined(self.language)


def embedded_functions(project: Project) -> list[EmbeddedFunction]:
    """The functions as they run on this machine."""
    return [_source_if_unbuilt(project, each) for each in declared_functions(project)]


def _source_if_unbuilt(project: Project, function: EmbeddedFunction) -> EmbeddedFunction:
    """Projects that build their images with another tool keep the source in the usual folder."""
    prefix = project.root / function.tarball
    if function.tarball and not any(prefix.parent.glob(f"{glob.escape(prefix.name)}-*.tar*")):
        source = replace(function, tarball="", is_unbuilt=True)
        with suppress(SailplaneError):
            return source if source.language else function
    return function


def declared_functions(project: Project) -> list[EmbeddedFunction]:
    """The functions as the project file has them, and as they are packaged."""
    parent = project.folder("functions")

    def named(name: str, tarball: str = "") -> EmbeddedFunction:
        return EmbeddedFunction(name, parent / name, f"{project.repository}_{name}", tarball)

    if declared := project.spec.functions:
        return [named(each.directory.name) for each in declared if each.directory] + [
            named(each.tarball.name, each.tarball.path_prefix) for each in declared if each.tarball
        ]
    folders = sorted(parent.iterdir()) if parent.is_dir() else []
    return [
        named(each.name)
        for each in folders
        if each.is_dir() and not each.name.startswith(".") and not is_leftover(each)
    ]


async def bundled(
    project: Project,
    function: EmbeddedFunction,
    models: Models,
    settings: RegistrySettings,
    say: Callable[[str], None],
) -> str:
    """Store the function's source as it is now, and return the bundle's digest.

    A language whose bundles take more than copying has a `bundled` of its own, and the others have `files`.
    """
    folder = function.folder
    project.inside(folder)
    if function.is_unbuilt:
        say(f"The tarball of {function.name} is not built, so it runs from its source in {folder}")
    language = import_module(f"sailplane.workflows.project.languages.{function.language}")
    if hasattr(language, "bundled"):
        return str(await language.bundled(project, folder, models, settings, say))
    files = await language.files(project, folder, models)
    return bundles.store(files, function.language, origin_of(project, folder), settings)
