"""Issues and renews the control plane's own certificates. Any replica may do so."""

from contextlib import suppress

from sailplane.api import certificates
from sailplane.api.admission import SERVICE_NAME
from sailplane.api.errors import AlreadyExists, Conflict, NotFound
from sailplane.api.objects import SECRET, Obj, name_of
from sailplane.kube.client import Client

_MANAGER = "sailplane-certificates"


async def keep_certificates(client: Client, namespace: str, server_secret: str) -> Obj:
    """Issue or renew the certificates, and return the webhooks' Secret. A replica that loses a write race rereads."""

    async def read(name: str) -> Obj | None:
        with suppress(NotFound):
            return await client.get(SECRET, name, namespace)
        return None

    async def store(found: Obj | None, wanted: Obj) -> Obj:
        if found is None:
            return await client.create(wanted, _MANAGER)
        if found.get("data") == wanted["data"]:
            return found
        metadata = wanted["metadata"] | {"resourceVersion": found["metadata"]["resourceVersion"]}
        changes = wanted | {"metadata": metadata}
        return await client.patch(SECRET, name_of(found), namespace, changes, _MANAGER)

    while True:
        with suppress(AlreadyExists, Conflict):
            authority = await read(certificates.ROOT_CA)
            if renewed := certificates.renewed_authority(authority, namespace):
                authority = await store(authority, renewed)
            assert authority
            caller, server = await read(certificates.CORE_CLIENT), await read(server_secret)
            await store(caller, certificates.issued(caller, authority, certificates.CORE_CLIENT))
            hosts = certificates.service_hosts(SERVICE_NAME, namespace)
            return await store(server, certificates.issued(server, authority, server_secret, hosts))
