"""The kinds that a project defines or depends on."""

from collections.abc import Callable

from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.project.file import Project


class ProjectKinds:
    def __init__(self, project: Project, registries: RegistrySettings, say: Callable[[str], None]) -> None:
        self.project = project
        self.registries = registries
        self._say = say

    async def close(self) -> None:
        """Release the providers and the registry client, if they were needed."""
