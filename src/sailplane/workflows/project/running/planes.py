"""Chooses, starts and stops the control plane of a project."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sailplane.api.objects import Ref
from sailplane.builtin.table import family_of_group
from sailplane.errors import SailplaneError
from sailplane.formats.images import dns_label
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local import project_planes
from sailplane.local.launch import Options
from sailplane.local.state import Folder
from sailplane.workflows.embedded.down import down
from sailplane.workflows.embedded.up import up
from sailplane.workflows.objects.listing import ObjectLister
from sailplane.workflows.project.file import Project

Say = Callable[[str], None]


@dataclass(frozen=True, slots=True)
class ProjectPlane:
    folder: Folder
    is_own: bool
    """False if the user has named the folder, which may then hold much else."""
    name: str = ""
    """The name that the user has given it, if any."""

    @classmethod
    def choose(cls, project: Project | None, name: str | None, folder: Path | None) -> "ProjectPlane":
        if name and folder:
            raise SailplaneError("--control-plane-name and --dir each choose a control plane; give only one")
        if not name and (folder or os.environ.get("SAILPLANE_DIR")):
            return cls(Folder.choose(folder), is_own=False)
        if not name:
            if project is None:
                raise SailplaneError(
                    "this is not a project's folder. Go to one, or pass --control-plane-name"
                )
            return cls(Folder(_default_for(project)), is_own=True)
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,79}", name):
            raise SailplaneError(
                "--control-plane-name takes up to 80 lower-case letters, digits, '-' and '.'"
            )
        return cls(Folder(project_planes.plane_named(name)), is_own=True, name=name)

    def to_stop(self, project: Project | None) -> "ProjectPlane":
        """If the default one is not running, a user means the one that the project was last run on."""
        is_idle_default = self.is_own and not self.name and not self.folder.is_running()
        if is_idle_default and project and (last := project_planes.linked_to(project.root)):
            return ProjectPlane(Folder(last), is_own=True, name=last.name)
        return self


def _default_for(project: Project) -> Path:
    """A renamed or moved project keeps its control plane, and a namesake in another folder gets its own."""
    if made := project_planes.made_for(project.root):
        return made
    name = f"crossplane-{dns_label(project.name.lower())}"
    if (other := project_planes.root_of(project_planes.plane_named(name))) and other.exists():
        name += f"-{project_planes.key_of(project.root)[:6]}"
    return project_planes.plane_named(name)


async def start(plane: ProjectPlane, project: Project, options: Options, say: Say) -> None:
    """Start or resume the control plane, unless it runs. Without --emulate, it emulates what it did before."""
    folder, state = plane.folder, plane.folder.read_state()
    if folder.is_running():
        _require_same_clouds(folder, options)
    else:
        emulate = options.emulate or tuple(state.emulated if state else ())
        await up(folder, msgspec.structs.replace(options, emulate=emulate), detach=True, apply=None, say=say)
    if plane.is_own:
        with folder.explaining_errors():
            project_planes.link(project.root, folder.path)
            if not plane.name:
                project_planes.set_root(folder.path, project.root)


def _require_same_clouds(folder: Folder, options: Options) -> None:
    running = load_kubeconfig(folder.kubeconfig).cloud or {}
    missing = [f"--emulate {name}" for name in options.emulate if not running.get(f"{name}Emulator")]
    missing += [
        f"--{name}-profile {profile}"
        for name, profile in options.profiles.items()
        if running.get(f"{name}Profile") != profile
    ]
    if missing:
        raise SailplaneError(
            f"the control plane in {folder.path} runs without {missing[0]}. "
            "Stop it with `sailplane project stop`, or choose another with --control-plane-name"
        )


async def stop(plane: ProjectPlane, deletes: bool, say: Say) -> None:
    folder = plane.folder
    if deletes and not plane.is_own:
        raise SailplaneError(
            f"--delete is only for a control plane that `project run` has named, and {folder.path} is yours. "
            "Empty it with `sailplane uninstall`"
        )
    if not (deletes and folder.holds_plane()):
        await down(folder, say)
        return
    await _require_nothing_real(folder)
    await down(folder, lambda _: None)
    with folder.explaining_errors():
        shutil.rmtree(folder.path)
    say(f"Stopped the control plane, and deleted {folder.path}.")


async def _require_nothing_real(folder: Folder) -> None:
    if not (folder.is_running() and (state := folder.read_state())):
        raise SailplaneError(
            "the control plane is stopped, so it cannot be told whether it has real resources. "
            "Resume it with `sailplane project run`, and then delete it"
        )
    async with Client(load_kubeconfig(folder.kubeconfig)) as client:
        refs = map(Ref.of, await ObjectLister(client).of_category("managed"))
    if real := sorted(str(ref) for ref in refs if not _is_emulated(ref, state.emulated)):
        raise SailplaneError(
            f"nothing was stopped or deleted, as these would leave real resources behind: {some_of(real, 10)}. "
            "Delete them first, as with `sailplane uninstall`"
        )


def _is_emulated(ref: Ref, emulated: list[str]) -> bool:
    family = family_of_group(ref.gvk.group)
    return family is not None and family.cloud in emulated
