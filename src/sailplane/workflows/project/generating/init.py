"""`project init`: an empty project."""

from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.formats.yaml import dump
from sailplane.workflows.project.file import API_VERSION, CROSSPLANE_FILE
from sailplane.workflows.project.generating.files import require_label, write_text, writing

_FOLDERS = ("apis", "functions", "examples", "tests", "operations")
_HARMLESS = (".git", ".DS_Store")


def init_project(name: str, folder: Path, registry: str, repository: str) -> None:
    require_label(name, "a project's name")
    if not (registry := registry.strip().rstrip("/")):
        raise SailplaneError("--registry is empty. Name where the project is pushed, such as ghcr.io/my-org")
    image = parse_image(f"{registry}/{repository.strip() or name}")
    if image.tag or image.digest:
        raise SailplaneError(f"{image} has a version. Leave it out: `project push` takes it as --tag")
    with writing(folder):
        if folder.exists() and any(each.name not in _HARMLESS for each in folder.iterdir()):
            raise SailplaneError(f"{folder} is not empty. Name another folder with --directory")
    header = {"apiVersion": API_VERSION, "kind": "Project", "metadata": {"name": name}}
    write_text(folder / CROSSPLANE_FILE, dump(header | {"spec": {"repository": image.name}}))
    write_text(folder / ".gitignore", "/_output/\n/schemas/\n.venv/\n__pycache__/\n")
    for each in _FOLDERS:
        write_text(folder / each / ".gitkeep", "")
