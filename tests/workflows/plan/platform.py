"""An in-memory cluster that has Crossplane's own schemas, several versions of a kind, and a registry."""

from functools import cache

from sailplane.api.composites import storage_gvk
from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import IMAGE_CONFIG, LOCK, PROVIDER_REVISION, RUNTIME_CONFIG, SERVICE_ACCOUNT, XRD
from sailplane.api.models import xrd as xrd_model
from sailplane.api.objects import CRD, GVK, Resource, name_of, served_versions
from sailplane.oci import client
from sailplane.oci.client import Registries
from sailplane.workflows.schemas.catalog import crds_from, kind_of, resource_of, schema_for
from sailplane.workflows.schemas.checking import as_stored
from tests.composition.widgets import stored
from tests.packages.unit.manager import Registry
from tests.support.definitions import ESTABLISHED
from tests.workflows.plan.cluster import Cluster


@cache
def _xrd_crd():
    return stored(xrd_model.KIND.crd(), "xrds") | ESTABLISHED


class Platform(Cluster):
    def __init__(self, monkeypatch):
        super().__init__(monkeypatch)
        self.objects.append(_xrd_crd())
        self.registry, self.docker_logins = Registry(), []

        async def digest(registries, image, logins):
            return await self.registry.digest(image, await registries.logins_for(image, logins))

        async def docker_logins(image):
            return self.docker_logins

        monkeypatch.setattr(Registries, "digest", digest)
        monkeypatch.setattr(Registries, "package", staticmethod(self.registry.package))
        monkeypatch.setattr(Registries, "repository", staticmethod(self.registry.repository))
        monkeypatch.setattr(client, "docker_logins", docker_logins)

    def define(self, xrd, **metadata):
        """Add an XRD as the API server stores it, and its CRDs."""
        xrd = as_stored(xrd, schema_for(_xrd_crd(), GVK.of(xrd).version)) | {"apiVersion": XRD.api_version}
        xrd = stored(xrd, f"uid-{name_of(xrd)}", **metadata)
        self.add(xrd, *(each | ESTABLISHED for each in crds_from(xrd)))

    def find(self, kind, name):
        return next(each for each in self.objects if (each["kind"], name_of(each)) == (kind, name))

    def remove(self, kind, name):
        self.objects.remove(found := self.find(kind, name))
        return found

    def _crds(self):
        return {kind_of(each): each for each in self.objects if each["kind"] == CRD.kind}

    async def resources(self):
        crds = self._crds()
        return [
            *(each for each in await super().resources() if str(each.gvk) not in crds),
            *(
                Resource(gvk, f"{gvk.kind.lower()}s", False)
                for gvk in (PROVIDER_REVISION, IMAGE_CONFIG, LOCK, RUNTIME_CONFIG)
            ),
            Resource(SERVICE_ACCOUNT, "serviceaccounts", True),
            *(resource_of(each, storage_gvk(each)) for each in crds.values()),
        ]

    async def resource(self, gvk):
        if (crd := self._crds().get(str(gvk))) and gvk.version not in served_versions(crd):
            raise KindNotServed(f"The cluster does not serve {gvk.with_version}.")
        return await super().resource(gvk)


def change(plan, title):
    (found,) = (each for each in plan.changes if each.title == title)
    return found


def notes(plan, title):
    return " ".join(change(plan, title).notes)
