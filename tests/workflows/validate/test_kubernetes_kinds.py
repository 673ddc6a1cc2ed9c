import pytest

from sailplane.api.objects import GVK
from sailplane.programs.pins import KUBE_APISERVER
from sailplane.workflows.schemas import kubernetes
from sailplane.workflows.schemas.catalog import schema_for
from sailplane.workflows.schemas.checking import faults_in_schema
from sailplane.workflows.validate.known_kinds import open_known_kinds
from tests.support import objects as k


def deployment(**container):
    pod = {
        "metadata": {"labels": {"a": "b"}},
        "spec": {"containers": [{"name": "a", "image": "a"} | container]},
    }
    return k.make(
        "apps/v1", "Deployment", "a", spec={"selector": {"matchLabels": {"a": "b"}}, "template": pod}
    )


async def said(obj):
    async with open_known_kinds() as kinds:
        return [each.message for each in await kinds.problems(obj)]


def test_the_schemas_are_those_of_the_pinned_server():
    assert KUBE_APISERVER.version.startswith(f"{kubernetes.version()}."), "run scripts/kubernetes_schemas.py"


def test_every_kind_has_a_structural_schema():
    assert kubernetes.kinds()[GVK("", "v1", "Secret")].namespaced
    for gvk in kubernetes.kinds():
        assert not list(faults_in_schema(schema_for(kubernetes.crd(gvk.group, gvk.kind), gvk.version))), gvk


@pytest.mark.parametrize(
    "obj",
    [
        deployment(resources={"limits": {"cpu": 0.5, "memory": "1Gi"}, "requests": {"cpu": 1}}),
        deployment(livenessProbe={"httpGet": {"port": "http"}}, readinessProbe={"httpGet": {"port": 80}}),
        deployment(env=[{"name": "A", "value": "1"}, {"name": "A", "value": None}], imagePullPolicy=""),
        k.make("v1", "Secret", "a") | {"data": {"a": "YQ==\n", "b": ""}, "stringData": {"c": "!"}},
        k.make("rbac.authorization.k8s.io/v1", "RoleBinding", "a")
        | {"roleRef": {"kind": "Role", "name": "a"}},
        k.make("resource.k8s.io/v1beta2", "DeviceClass", "behind-a-feature-gate"),
        k.make("snapshot.storage.k8s.io/v1", "VolumeSnapshot", "of-a-crd"),
    ],
)
async def test_what_the_api_server_takes_is_valid(obj):
    assert await said(obj) == []


@pytest.mark.parametrize(
    ("obj", "ending"),
    [
        (deployment(imagePullPolicy="always"), "Did you mean Always?"),
        (deployment(port=[]), "containers[0].port is not a field of this kind. Did you mean ports?"),
        (
            deployment(env=[{"name": "A", "value": 1}]),
            "env[0].value is a number and must be a string. Put it in quotes",
        ),
        (deployment(resources={"limits": {"memory": "1GB"}}), "must be a quantity such as 500m or 20Gi"),
        (deployment(ports=[{"containerPort": "80"}]), "must be a whole number. Remove its quotes"),
        (
            k.make("v1", "Secret", "a") | {"data": {"a": "hunter2"}},
            "data.a must be encoded in base64. Encode it, or move it to stringData",
        ),
        (k.make("batch/v1beta1", "CronJob", "a"), "1.25 removed CronJob in batch/v1beta1. Use batch/v1."),
        (k.make("extensions/v1beta1", "Ingress", "a"), "Use networking.k8s.io/v1."),
        (k.make("policy/v1beta1", "PodSecurityPolicy", "a"), "removed PodSecurityPolicy in policy/v1beta1."),
        (k.make("v1", "Deployment", "a"), "Kubernetes has no Deployment in v1. Use apps/v1."),
        (k.make("app/v1", "Deployment", "a"), "Use apps/v1."),
        (k.make("v1", "Configmap", "a"), "Did you mean ConfigMap?"),
    ],
)
async def test_a_mistake_in_one_of_kubernetes_kinds_is_named(obj, ending):
    (message,) = await said(obj)
    assert message.endswith(ending)
