"""A secret store made of the Secrets in this cluster or in another."""

import base64
from contextlib import suppress
from dataclasses import dataclass

from sailplane.api.errors import NotFound
from sailplane.api.objects import SECRET, annotations_of, labels_of
from sailplane.api.reads import secret_data
from sailplane.kube.client import Client
from sailplane.secret_stores.contract import Entry


@dataclass(frozen=True, slots=True)
class KubernetesStore:
    client: Client

    async def read(self, scope: str, name: str) -> Entry | None:
        try:
            secret = await self.client.get(SECRET, name, scope)
        except NotFound:
            return None
        version = secret["metadata"]["resourceVersion"]
        return Entry(secret_data(secret), labels_of(secret), annotations_of(secret), secret["type"], version)

    async def write(self, scope: str, name: str, entry: Entry) -> None:
        metadata = {
            "name": name,
            "namespace": scope,
            "labels": entry.labels,
            "annotations": entry.annotations,
        }
        secret = {
            "apiVersion": "v1",
            "kind": SECRET.kind,
            "metadata": metadata | ({"resourceVersion": entry.version} if entry.version else {}),
            "type": entry.type,
            "data": {key: base64.b64encode(value).decode() for key, value in entry.data.items()},
        }
        await (self.client.replace if entry.version else self.client.create)(secret, "crossplane")

    async def delete(self, scope: str, name: str) -> None:
        with suppress(NotFound):
            await self.client.delete(SECRET, name, scope)
