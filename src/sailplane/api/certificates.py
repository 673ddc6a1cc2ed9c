"""The Secrets that hold the control plane's certificates, under the names that Crossplane uses."""

import base64
from collections.abc import Sequence

from sailplane import certs
from sailplane.api.objects import SECRET, Obj, annotations_of, dig

ROOT_CA = "crossplane-root-ca"
CORE_CLIENT = "crossplane-tls-client"
_HOSTS = "sailplane.dev/hosts"


def value_in(secret: Obj | None, key: str) -> bytes:
    return base64.b64decode(dig(secret, "data", key) or "")


def pair_in(secret: Obj | None) -> certs.KeyPair:
    return certs.KeyPair(value_in(secret, "tls.crt"), value_in(secret, "tls.key"))


def service_hosts(service: str, namespace: str) -> list[str]:
    return [service, f"{service}.{namespace}", f"{service}.{namespace}.svc"]


def renewed_authority(found: Obj | None, namespace: str, name: str = ROOT_CA) -> Obj | None:
    """A Secret with a new CA, or None if the CA in `found` is still fresh.

    The new `ca.crt` includes the previous CA, because peers may still present certificates that it signed.
    """
    if certs.is_fresh(pair_in(found)):
        return None
    pair = certs.new_rsa_authority("Crossplane")
    return _secret(found, name, namespace, pair, pair.cert_pem + value_in(found, "tls.crt"))


def trusted_by(authority: Obj) -> bytes:
    return value_in(authority, "ca.crt") or value_in(authority, "tls.crt")


def issued(found: Obj | None, authority: Obj, name: str, hosts: Sequence[str] = ()) -> Obj:
    """The desired Secret of a certificate. The one in `found` is reused while it is fresh and for the same hosts."""
    pair, listed = pair_in(found), ",".join(hosts)
    if not (certs.is_fresh(pair, pair_in(authority)) and annotations_of(found or {}).get(_HOSTS) == listed):
        pair = certs.issue(pair_in(authority), name[:64], hosts=hosts)
    secret = _secret(None, name, authority["metadata"]["namespace"], pair, trusted_by(authority))
    secret["metadata"]["annotations"] = {_HOSTS: listed}
    return secret


def _secret(replaced: Obj | None, name: str, namespace: str, pair: certs.KeyPair, trusted: bytes) -> Obj:
    metadata = {"name": name, "namespace": namespace}
    if replaced:
        metadata["resourceVersion"] = replaced["metadata"]["resourceVersion"]
    files = {"tls.crt": pair.cert_pem, "tls.key": pair.key_pem, "ca.crt": trusted}
    data = {key: base64.b64encode(value).decode() for key, value in files.items()}
    return {"apiVersion": SECRET.api_version, "kind": SECRET.kind, "metadata": metadata, "data": data}
