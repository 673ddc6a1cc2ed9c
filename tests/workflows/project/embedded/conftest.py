from dataclasses import dataclass, field
from pathlib import Path

import pytest

from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.oci.settings import RegistrySettings
from sailplane.pipeline.contract import Item, Request, State
from sailplane.workflows.project.file import load_project
from sailplane.workflows.project.functions import bundled, embedded_functions
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.models import Models

PROJECT = """apiVersion: dev.crossplane.io/v1alpha1
kind: Project
metadata: {name: garden}
spec: {repository: registry.example.org/acme/garden}
"""
XRD = """apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: sheds.garden.example.org}
spec:
  group: garden.example.org
  names: {kind: Shed, plural: sheds}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              tool: {type: string}
              doors: {type: integer, default: 1}
"""
XR = {
    "apiVersion": "garden.example.org/v1",
    "kind": "Shed",
    "metadata": {"name": "north"},
    "spec": {"tool": "rake"},
}


@dataclass
class Garden:
    """A project with the one function `functions/shed`."""

    root: Path
    settings: RegistrySettings
    functions: Functions
    said: list = field(default_factory=list)

    @property
    def project(self):
        return load_project(self.root / "crossplane-project.yaml")

    @property
    def models(self):
        return Models(ProjectKinds(self.project, self.settings, self.said.append))

    @property
    def function(self):
        return embedded_functions(self.project)[0]

    def write(self, files, folder="functions/shed"):
        for name, content in files.items():
            (path := self.root / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.root / folder

    async def digest(self):
        return await bundled(self.project, self.function, self.models, self.settings, self.said.append)

    async def run(self, given=None):
        return await self.functions.from_source(await self.digest())(Request(State(Item(XR)), State(), given))

    async def failure(self):
        (result,) = (await self.run()).results
        return result.message


@pytest.fixture
async def garden(tmp_path, monkeypatch):
    monkeypatch.setenv("SAILPLANE_CACHE_DIR", str(tmp_path / "cache"))
    settings = RegistrySettings()
    garden = Garden(tmp_path / "my garden", settings, Functions(FunctionSettings(registries=settings)))
    garden.write({"crossplane-project.yaml": PROJECT, "apis/xrd.yaml": XRD}, ".")
    yield garden
    await garden.functions.host.servers.close()
    await garden.functions.close()
