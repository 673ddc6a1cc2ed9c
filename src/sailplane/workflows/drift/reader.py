"""The plan's view of the cluster, made fit for reading every object of a large one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sailplane.api.errors import Forbidden
from sailplane.api.objects import GVK, Obj, labels_of, namespace_of
from sailplane.api.reads import Index
from sailplane.api.redaction import secrets_in_objects
from sailplane.formats.redaction import Redactor
from sailplane.workflows.plan.cluster_view import ClusterView


def _scoped_labels(obj: Obj) -> list[str]:
    labels = ["", *(f"{key}={value}" for key, value in labels_of(obj).items())]
    return [f"{scope} {label}" for scope in {"", namespace_of(obj)} for label in labels]


_BY_LABEL = Index("scoped-labels", _scoped_labels)


@dataclass(slots=True)
class ObjectReader(ClusterView):
    """The reads for one object.

    It has a redactor of its own, because one that knew all Secrets would cost more for each text as the cluster grows.
    For the same reason, a selector is answered from an index.
    """

    redactor: Redactor = field(default_factory=Redactor)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        found = await ClusterView.get(self, gvk, name, namespace)
        self.redactor.learn(secrets_in_objects([found] if found else []))
        return found

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        scope = namespace if namespace and (await self.resource(gvk)).namespaced else ""
        wanted = (labels or {}).items()
        try:
            index = await self.cluster.indexed(gvk, _BY_LABEL)
        except Forbidden:  # The index needs all namespaces, and the user may have only this one.
            found = await ClusterView.select(self, gvk, labels, namespace)
        else:
            keys = [f"{scope} {key}={value}" for key, value in wanted] or [f"{scope} "]
            fewest = min((index.get(key, []) for key in keys), key=len)
            found = [each for each in fewest if wanted <= labels_of(each).items()]
        self.redactor.learn(secrets_in_objects(found))
        return found
