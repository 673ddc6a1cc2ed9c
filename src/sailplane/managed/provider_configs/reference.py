"""Which ProviderConfig a managed resource names."""

from sailplane.api.composites import storage_gvk
from sailplane.api.lookups import crd_of
from sailplane.api.objects import GVK, Key, Obj, Ref, dig, namespace_of
from sailplane.api.reads import Reader


def config_of(obj: Obj) -> tuple[str, Key]:
    """The kind and key of the object's ProviderConfig. A namespaced one is always in the object's namespace."""
    ref, namespace = dig(obj, "spec", "providerConfigRef") or {}, namespace_of(obj)
    kind = ref.get("kind") or ("ClusterProviderConfig" if namespace else "ProviderConfig")
    return kind, Key(namespace if kind == "ProviderConfig" else "", ref.get("name") or "default")


def config_groups(group: str) -> list[str]:
    """A ProviderConfig of `a.org` serves the managed kinds of `a.org` and of `*.a.org`."""
    return [group, group.partition(".")[2]]


async def config_ref_of(obj: Obj, reader: Reader) -> Ref | None:
    """The object's ProviderConfig, or None if its provider has no such kind."""
    kind, key = config_of(obj)
    for group in config_groups(GVK.of(obj).group):
        if crd := await crd_of(GVK(group, "", kind), reader.untracked):
            return Ref(storage_gvk(crd), *key)
    return None
