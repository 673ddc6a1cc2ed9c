"""Finds a project's embedded functions, and stores each as a bundle that can be run."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from sailplane.builtin.functions.embedded import bundles
from sailplane.errors import SailplaneError
from sailplane.formats.images import dns_label, parse_image
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.models import Models


@dataclass(frozen=True, slots=True)
class EmbeddedFunction:
    name: str
    folder: Path
    repository: str
    tarball: str = ""
    """The start of the paths of its images, if it comes built. It then has no folder and no language."""

    @property
    def object_name(self) -> str:
        """The name of its Function, which pipelines call."""
        return dns_label(parse_image(self.repository).repository)

    @property
    def language(self) -> str:
        folder = self.folder
        if (folder / "kcl.mod").exists():
            return "kcl"
        if (folder / "pyproject.toml").exists() or (folder / "main.py").exists():
            return "python"
        if (folder / "go.mod").exists():
            return "go"
        if any(path.suffix in (".gotmpl", ".tmpl") for path in folder.rglob("*")):
            return "templates"
        raise SailplaneError(
            f"{folder} is a function in no known language. "
            "Give it a kcl.mod, a pyproject.toml or main.py, a go.mod, or files that end in .gotmpl"
        )


def embedded_functions(project: Project) -> list[EmbeddedFunction]:
    parent = project.folder("functions")

    def named(name: str, tarball: str = "") -> EmbeddedFunction:
        return EmbeddedFunction(name, parent / name, f"{project.repository}_{name}", tarball)

    if declared := project.spec.functions:
        return [named(each.directory.name) for each in declared if each.directory] + [
            named(each.tarball.name, each.tarball.path_prefix) for each in declared if each.tarball
        ]
    folders = sorted(parent.iterdir()) if parent.is_dir() else []
    return [named(each.name) for each in folders if each.is_dir() and not each.name.startswith(".")]


async def bundled(
    project: Project, function: EmbeddedFunction, models: Models, settings: RegistrySettings
) -> str:
    """Store the function's source as it is now, and return the bundle's digest."""
    language = function.language
    files_of = resolve_name(f"sailplane.workflows.project.languages.{language}:files")
    origin = function.folder.relative_to(project.root).as_posix()
    return bundles.store(await files_of(project, function.folder, models), language, origin, settings)
