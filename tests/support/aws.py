"""AWS providers and an account on a test plane."""

import http.client
import json
from collections import defaultdict

from filelock import FileLock

from sailplane.builtin.providers.aws.catalog import catalog
from tests.support.objects import make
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


def account(
    name="default", secret="aws-secret", access_key="testing", kind="", namespace="", annotations=None, **spec
):
    """A Secret and the ProviderConfig that uses it. The emulator accepts any keys, and records them."""
    text = f"[default]\naws_access_key_id = {access_key}\naws_secret_access_key = testing\n"
    source = {"namespace": namespace or NAMESPACE, "name": secret, "key": "creds"}
    return [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": secret, "namespace": source["namespace"]},
            "stringData": {"creds": text},
        },
        make(
            "aws.m.upbound.io/v1beta1" if kind else "aws.upbound.io/v1beta1",
            kind or "ProviderConfig",
            name,
            namespace,
            annotations=annotations,
            spec={"credentials": {"source": "Secret", "secretRef": source}, **spec},
        ),
    ]


def resource(kind, name, namespace="", *, annotations=None, spec=None, **parameters):
    """`kind` is like `VPC.ec2`. In a namespace it is the namespaced kind."""
    kind, _, service = kind.partition(".")
    found = catalog.find(f"{service}.aws{'.m' if namespace else ''}.upbound.io", kind)
    region = {"region": "us-east-1"} if found.row.fields["region"].terraform else {}
    spec = {"forProvider": region | parameters, **(spec or {})}
    return make(f"{found.group}/{found.storage}", kind, name, namespace, annotations=annotations, spec=spec)


def with_aws(plane, *services):
    """Give the plane Healthy providers for `services` and the ProviderConfig `default`, and return it.

    It blocks, may be repeated, and is safe from several workers at once. The first call can include the
    plugin's download.
    """
    providers = [provider(service) for service in services]
    names = [f"providers.pkg.crossplane.io/{each['metadata']['name']}" for each in providers]
    done = [plane.dir / f"has-{service}" for service in services]
    if all(mark.exists() for mark in done):
        return plane
    _apply(plane, providers)
    plane.kubectl("wait", "--for=condition=Healthy", "--timeout=500s", *names)
    _apply(plane, [*account(), account(kind="ClusterProviderConfig")[1]])
    for mark in done:
        mark.touch()
    return plane


def _apply(plane, objects):
    manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    # Two first applies of one object can race for its creation.
    with FileLock(plane.dir / "with-aws.lock"):
        plane.kubectl(
            "apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-", stdin=manifests
        )


async def polls(plane, count, mention, action=""):
    """Wait until the cloud has been asked about `mention` in `count` more polls. Returns the calls since."""
    start = last_call(plane)
    seen = []

    def enough():
        seen[:] = plane.aws_calls(start)
        # Only repeats of one call count, since on a busy machine the calls of a single poll can be seconds apart.
        periods = defaultdict(set)
        for call in seen:
            if mention in (parameters := str(call["parameters"])) and action in call["action"]:
                periods[call["action"], parameters].add(int(call["time"] / (0.8 * plane.poll_interval)))
        return any(len(each) > count for each in periods.values())

    await eventually(enough, timeout=240, interval=0.5)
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


class AwsItself:
    """What AWS does unasked, on a plane's emulator. None of it is recorded as a call.

    `kind` is like `Instance.rds`, and `id` is the name or ID in AWS; docs/aws-emulator.md lists the kinds.
    """

    def __init__(self, plane, region="us-east-1"):
        self._address, self._region = plane.emulator_url.removeprefix("http://"), region

    def set_state(self, kind, id, state):
        """Any text will do, and it stays until it is set again."""
        self._post("set-state", kind=kind, id=id, state=state)

    def run_maintenance(self, kind, id):
        """Apply what waits in a database's PendingModifiedValues."""
        self._post("run-maintenance", kind=kind, id=id)

    def upgrade(self, kind, id, version):
        self._post("upgrade", kind=kind, id=id, version=version)

    def autoscale_storage(self, id):
        """Grow an RDS instance by a tenth or 5 GiB, whichever is more. It needs `maxAllocatedStorage`."""
        self._post("autoscale-storage", kind="Instance.rds", id=id)

    def use_api_server(self, endpoint, certificate_authority):
        """The EKS clusters that are created from now on report this endpoint and this PEM text."""
        self._post("use-api-server", endpoint=endpoint, certificate_authority=certificate_authority)

    def _post(self, event, **fields):
        body = json.dumps({"region": self._region, **fields})
        connection = http.client.HTTPConnection(self._address, timeout=60)
        try:
            connection.request("POST", f"/_sailplane/aws/{event}", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            assert response.status == 204, response.read().decode()
        finally:
            connection.close()
