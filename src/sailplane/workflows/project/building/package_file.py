"""A project's .xpkg file: an archive of its Configuration, and of each function's image for each architecture."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.oci import building
from sailplane.oci.building import LocalImage
from sailplane.workflows.project.file import Project

_CONFIGURATION_TAG = "configuration"


@dataclass(frozen=True, slots=True)
class BuiltProject:
    repository: str
    configuration: LocalImage
    functions: Mapping[str, Sequence[LocalImage]]
    """By repository."""

    def write(self, path: Path) -> None:
        images = [(self.configuration, [f"{self.repository}:{_CONFIGURATION_TAG}"])]
        for repository, built in self.functions.items():
            images += [(each, [f"{repository}:{each.config['architecture']}"]) for each in built]
        draft = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                building.write_images(images, draft)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise SailplaneError(f"cannot write {path}: {error.strerror}") from None

    @classmethod
    def read(cls, path: Path, scratch: Path) -> "BuiltProject":
        configurations, functions = [], dict[str, list[LocalImage]]()
        for image, tags in building.read_images(path, scratch):
            for name in map(parse_image, tags[:1]):
                if name.tag == _CONFIGURATION_TAG:
                    configurations.append((name.name, image))
                else:
                    functions.setdefault(name.name, []).append(image)
        if len(configurations) != 1:
            raise SailplaneError(f"{path} is not a file that `project build` wrote. Push it with `xpkg push`")
        return cls(*configurations[0], functions)


def usual_file(project: Project, folder: Path | None) -> Path:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", project.name):
        problem = "a package's name must be lower-case letters, digits, '-' and '.'. Change metadata.name."
        raise project.manifest.error(problem, "metadata", "name")
    if folder is None:
        project.inside(folder := project.root / "_output")
    return folder / f"{project.name}.xpkg"


def repository_of(project: Project, given: str) -> str:
    """The project's repository, or the one given in its place. Crossplane installs none that lacks a registry."""
    image = parse_image(given or project.repository)
    if image.registry and not (image.tag or image.digest):
        return image.name
    problem = "must be a registry's host and a path, with no version, such as ghcr.io/my-org/my-project"
    if given:
        raise SailplaneError(f"--repository {problem}")
    raise project.manifest.error(f"spec.repository {problem}.", "spec", "repository")
