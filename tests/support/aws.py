"""AWS providers and an account on a test plane."""

import json

from filelock import FileLock

from tests.support.waiting import eventually

NAMESPACE = "crossplane-system"


def provider(service):
    name = f"provider-aws-{service}"
    return {
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Provider",
        "metadata": {"name": name},
        "spec": {"package": f"xpkg.upbound.io/upbound/{name}:v1"},
    }


def account(name="default", secret="aws-secret", access_key="testing"):
    """A Secret and the ProviderConfig that uses it. The emulator accepts any keys, and records them."""
    text = f"[default]\naws_access_key_id = {access_key}\naws_secret_access_key = testing\n"
    source = {"namespace": NAMESPACE, "name": secret, "key": "creds"}
    return [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": secret, "namespace": NAMESPACE},
            "stringData": {"creds": text},
        },
        {
            "apiVersion": "aws.upbound.io/v1beta1",
            "kind": "ProviderConfig",
            "metadata": {"name": name},
            "spec": {"credentials": {"source": "Secret", "secretRef": source}},
        },
    ]


def with_aws(plane, *services):
    """Give the plane Healthy providers for `services` and the ProviderConfig `default`, and return it.

    It blocks, may be repeated, and is safe from several workers at once. The first call can include the
    plugin's download.
    """
    providers = [provider(service) for service in services]
    names = [f"providers.pkg.crossplane.io/{each['metadata']['name']}" for each in providers]
    _apply(plane, providers)
    plane.kubectl("wait", "--for=condition=Healthy", "--timeout=500s", *names)
    config = "crd/providerconfigs.aws.upbound.io"
    plane.kubectl("wait", "--for=create", "--timeout=60s", config)
    plane.kubectl("wait", "--for=condition=Established", "--timeout=60s", config)
    _apply(plane, account())
    return plane


def _apply(plane, objects):
    manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    # Two first applies of one object can race for its creation.
    with FileLock(plane.dir / "with-aws.lock"):
        plane.kubectl("apply", "--server-side", "--force-conflicts", "-f", "-", stdin=manifests)


async def polls(plane, count, mention, action=""):
    """Wait until the cloud has been asked about `mention` in `count` more polls. Returns the calls since."""
    start = last_call(plane)
    seen = []

    def enough():
        seen[:] = plane.aws_calls(start)
        times = [c["time"] for c in seen if mention in str(c["parameters"]) and action in c["action"]]
        return len({int(time / (0.8 * plane.poll_interval)) for time in times}) > count

    await eventually(enough, timeout=120, interval=0.5)
    return seen


def last_call(plane):
    return max((call["number"] for call in plane.aws_calls(-1)), default=0)


def writes_about(calls, *mentions):
    return [
        call
        for call in calls
        if call["write"]
        and call["access_key"] != "test"
        and any(m in str(call["parameters"]) for m in mentions)
    ]
