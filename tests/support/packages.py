"""Built-in packages that many tests share."""

from tests.support import objects as k


def contrib(name, version="v1"):
    """All tests of the shared plane name one version, since another would upgrade the package under them."""
    return f"xpkg.crossplane.io/crossplane-contrib/{name}:{version}"


def package(kind, name, version="v1"):
    return k.make("pkg.crossplane.io/v1", kind, name, spec={"package": contrib(name, version)})


async def install(kube, *names):
    for name in names:
        kind = "Provider" if name.startswith("provider") else "Function"
        await k.condition(kube, await k.apply(kube, package(kind, name)), "Healthy")
