"""Built-in packages that many tests share."""

from tests.support import objects as k


def package(kind, name, version="v1"):
    image = f"xpkg.crossplane.io/crossplane-contrib/{name}:{version}"
    return k.make("pkg.crossplane.io/v1", kind, name, spec={"package": image})


async def install(kube, *names):
    for name in names:
        kind = "Provider" if name.startswith("provider") else "Function"
        await k.condition(kube, await k.apply(kube, package(kind, name)), "Healthy")
