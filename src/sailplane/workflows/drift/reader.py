"""The plan's view of the cluster, made fit for reading every object of a large one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sailplane.api.objects import GVK, Obj
from sailplane.api.redaction import secrets_in_objects
from sailplane.formats.redaction import Redactor
from sailplane.workflows.plan.cluster_view import ClusterView


@dataclass(slots=True)
class ObjectReader(ClusterView):
    """The reads for one object.

    It has a redactor of its own, because one that knew all Secrets would cost more for each text as the cluster grows.
    """

    redactor: Redactor = field(default_factory=Redactor)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        found = await ClusterView.get(self, gvk, name, namespace)
        self.redactor.learn(secrets_in_objects([found] if found else []))
        return found

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        found = await ClusterView.select(self, gvk, labels, namespace)
        self.redactor.learn(secrets_in_objects(found))
        return found
