"""The manifests of the Secrets that the managed reconciler writes."""

import hashlib

from sailplane.api.objects import Key, Obj, Ref


def secret_manifest(key: Key, data: Obj, type_: str = "", **metadata: object) -> Obj:
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": key._asdict() | metadata, "data": data}
    return secret | {"type": type_} if type_ else secret


def private_secret_name(purpose: str, ref: Ref) -> str:
    """The name of Sailplane's own Secret for an object. It does not depend on the UID, which a restore changes."""
    return f"sailplane-{purpose}-{hashlib.sha256(f'{ref.gvk}/{ref.key}'.encode()).hexdigest()[:32]}"


def private_secret(purpose: str, ref: Ref, namespace: str, data: Obj) -> Obj:
    key = Key(namespace, private_secret_name(purpose, ref))
    annotations = {f"sailplane.dev/{purpose}-of": f"{ref.gvk}/{ref.key}"}
    return secret_manifest(key, data, f"sailplane.dev/{purpose}", annotations=annotations)
