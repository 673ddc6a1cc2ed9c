"""The install and provider-sizing scenarios, and Crossplane's scenarios that need pods. They run in order."""

import json
import os
import re
import sys

import pytest

from sailplane.api.kinds import DEPLOYMENT, POD
from sailplane.api.objects import dig, name_of
from tests.pods.conftest import HOME, PROJECT
from tests.support import objects as k
from tests.support.aws import account, last_call, provider, writes_about
from tests.support.peers import real_packages
from tests.support.registry import free_port, installing, listening, open_registry
from tests.support.shared import shared_path
from tests.support.waiting import eventually

pytestmark = [pytest.mark.pod, pytest.mark.timeout(900)]


async def test_helm_install(cluster, kube):
    cluster.helm()
    core = await kube.get(DEPLOYMENT, "crossplane", HOME)
    assert len(core["spec"]["template"]["spec"]["initContainers"]) == 1
    await kube.get(DEPLOYMENT, "crossplane-rbac-manager", HOME)
    assert (await k.read(kube, k.make("v1", "Service", "crossplane-webhooks", HOME)))["spec"]["ports"][0][
        "port"
    ] == 9443
    served = re.split(r"[\s,]+", cluster.kubectl("api-resources").stdout)
    assert {"xrd", "comp", "comprev", "envcfg", "controllerconfigs", "operations"} <= set(served)
    people = [
        f"{prefix}{role}"
        for prefix in ("crossplane-", "crossplane:aggregate-to-")
        for role in ("admin", "edit", "view", "browse")
    ]
    others = [
        "crossplane",
        "crossplane-rbac-manager",
        "crossplane:allowed-provider-permissions",
        "crossplane:system:aggregate-to-crossplane",
    ]
    listed = cluster.kubectl(
        "get", "clusterrole", "-l", "app=crossplane", "-o", "jsonpath={.items[*].metadata.name}"
    )
    assert sorted(listed.stdout.split()) == sorted(people + others)
    assert '"event": "Started"' in cluster.sailplane("logs").stdout


async def test_the_example_outlasts_an_upgrade(cluster, kube):
    scenario = shared_path("scenarios/install")
    cluster.sailplane("apply", "-f", scenario / "providers.yaml", "--wait", "--timeout=4m")
    table = cluster.kubectl("get", "providers").stdout
    assert (
        table.split()[:4] == ["NAME", "INSTALLED", "HEALTHY", "PACKAGE"]
        and "upbound-provider-family-aws" in table
    )
    cluster.sailplane("apply", "-f", PROJECT / "examples/network", "--wait", "--timeout=4m")
    start = last_call(cluster)
    cluster.helm("-f", scenario / "values.yaml")
    pod = (core := await kube.get(DEPLOYMENT, "crossplane", HOME))["spec"]["template"]["spec"]
    assert (
        core["spec"]["replicas"] == 2
        and pod["topologySpreadConstraints"]
        and "--poll-interval=1m" in pod["containers"][0]["args"]
    )
    await k.condition(kube, provider("s3"), "Healthy")
    cluster.kubectl("rollout", "status", "-n", HOME, "deploy/crossplane")
    after = last_call(cluster)
    await eventually(lambda: "DescribeVpcs" in str(cluster.aws_calls(after)), 120, 1)
    assert not writes_about(cluster.aws_calls(start), "")


async def test_packages_in_pods(cluster, kube, tmp_path):
    manifests = shared_path("upstream/core/e2e-main/test/e2e/manifests/pkg")
    with open_registry(os.environ["NODE_IP"]) as registry:
        await real_packages(registry, tmp_path)
        for name, tag in _VERSIONS.items():
            digest = await registry.digest(f"crossplane-contrib/{name}:{tag}")
            cluster.run(
                "ctr",
                "-n",
                "k8s.io",
                "images",
                "pull",
                "--plain-http",
                f"{registry.host}/crossplane-contrib/{name}@{digest}",
            )
        for name, check in (
            ("deployment-runtime-config", _has_the_template),
            ("externally-managed-service-account", _keeps_the_account),
        ):
            objects = [
                _stood_in(each, registry) for each in k.documents(*sorted((manifests / name).rglob("*.yaml")))
            ]
            cluster.apply(objects, "--wait", "--timeout=3m")
            (xr,) = k.documents(manifests / name / "xr.yaml")
            assert "I'M COOLER!" in cluster.kubectl("get", xr["kind"], "-A", "-o", "json").stdout
            await check(kube)
            cluster.sailplane("logs", next(name_of(each) for each in objects if each["kind"] == "Function"))
            cluster.sailplane("delete", "-f", "-", "--wait", stdin="\n---\n".join(map(json.dumps, objects)))
        # The node cannot pull from a registry without TLS.
        unpulled = await k.apply(
            kube,
            installing(
                "Function",
                "unpulled",
                f"{registry.host}/crossplane-contrib/function-patch-and-transform:v0.9.0",
            ),
        )
        await k.condition(kube, unpulled, "Healthy", "False", "pull")
        await k.delete(kube, unpulled)


_VERSIONS = {"provider-nop": "v0.4.0", "function-dummy": "v0.4.1"}


def _stood_in(obj, registry):
    name = (dig(obj, "spec", "package") or "").rpartition("/")[2].partition(":")[0]
    if name in _VERSIONS:
        obj["spec"]["package"] = f"{registry.host}/crossplane-contrib/{name}:{_VERSIONS[name]}"
    for container in dig(obj, "spec", "deploymentTemplate", "spec", "template", "spec", "containers") or ():
        if container["name"] == "sidecar":
            container |= {
                "image": "localhost/busybox:1",
                "command": ["/busybox", "sleep", "9999"],
                "args": [],
            }
        if requests := dig(container, "resources", "requests"):
            requests["cpu"] = "10m"  # The node has two cores for everything.
    return obj


async def _has_the_template(kube):
    spec = (await kube.get(DEPLOYMENT, "iamfreetochoose", HOME))["spec"]
    runtime, sidecar = spec["template"]["spec"]["containers"]
    assert (spec["replicas"], sidecar["name"], runtime["volumeMounts"][0]["name"]) == (
        2,
        "sidecar",
        "shared-volume",
    )
    assert runtime["resources"]["limits"]["memory"] == "2Gi"
    assert spec["template"]["metadata"]["labels"]["some-pod-labels"] == "cool-label"


async def _keeps_the_account(kube):
    assert (
        "ownerReferences"
        not in (await k.read(kube, k.make("v1", "ServiceAccount", "external-sa", HOME)))["metadata"]
    )
    pod = (await kube.get(DEPLOYMENT, "provider-runtime", HOME))["spec"]["template"]["spec"]
    assert pod["serviceAccountName"] == "external-sa"


async def test_helm_uninstall_leaves_the_cloud_and_helmfile_takes_it_up(cluster, kube, tmp_path):
    start = last_call(cluster)
    cluster.run("helm", "uninstall", "crossplane", "-n", HOME, "--wait")
    await eventually(lambda: _has_no_pod(kube), 120, 1)
    away = last_call(cluster)
    cluster.run("helm", "package", PROJECT / "charts/sailplane", "-d", tmp_path)
    cluster.run("helm", "repo", "index", tmp_path)
    port, example = free_port(), (PROJECT / "charts/helmfile.yaml").read_text()
    repositories = f"repositories: [{{name: ours, url: 'http://127.0.0.1:{port}'}}]\n"
    (tmp_path / "helmfile.yaml").write_text(repositories + example.replace("./sailplane", "ours/sailplane"))
    own = [f"HELM_{each}_HOME={tmp_path / each}" for each in ("CACHE", "CONFIG")]
    with listening([sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, str(port)], port):
        cluster.run(
            "env",
            *own,
            "helmfile",
            "-f",
            tmp_path / "helmfile.yaml",
            "sync",
            "--wait",
            "--values",
            cluster.values,
        )
    await eventually(lambda: "DescribeVpcs" in str(cluster.aws_calls(away)), 180, 1)
    assert not writes_about(cluster.aws_calls(start), "")

    done = cluster.sailplane("uninstall", "--yes", "--timeout=6m")
    assert re.search(r"delete VPC .*, and vpc-\w+ in the cloud", done.stdout)
    assert re.findall(r"Removing \d+ (\w+)", done.stderr) == ["claims", "definitions", "provider", "packages"]
    assert (
        "DeleteVpc" in str(cluster.aws_calls(start))
        and not cluster.kubectl("get", "pkg", "-o", "name").stdout
    )


async def _has_no_pod(kube):
    return not (await kube.list(POD, HOME)).items


async def test_a_sized_provider_gets_its_own_deployment(cluster, kube):
    folder = shared_path("scenarios/provider-sizing")
    (sized, config), (bucket,) = k.documents(folder / "provider.yaml"), k.documents(folder / "bucket.yaml")
    cluster.apply([sized, config, *account(), bucket], "--wait", "--timeout=6m")
    (own,) = (await kube.list(DEPLOYMENT, HOME, "sailplane.dev/serves")).items
    resources = own["spec"]["template"]["spec"]["containers"][0]["resources"]
    assert resources == {
        "limits": {"cpu": "2", "memory": "2Gi"},
        "requests": {"cpu": "500m", "memory": "512Mi"},
    }
    assert "Created in the cloud" in cluster.kubectl("logs", "-n", HOME, f"deploy/{name_of(own)}").stdout

    async def limit(memory):
        await k.patch(
            kube, config, spec={"resources": {"limits": {"memory": memory}, "requests": {"memory": memory}}}
        )

    await limit("150Mi")
    said = await k.condition(
        kube, sized, "Healthy", "False", "ran out of memory at its limit of 150Mi", timeout=180
    )
    assert "resources.limits.memory" in k.message(said, "Healthy")
    await limit("512Mi")
    await k.condition(kube, sized, "Healthy", timeout=180)
    await k.patch(kube, bucket, spec={"forProvider": {"tags": {"size": "small"}}})
    await k.holds(
        kube, bucket, lambda live: dig(live, "status", "atProvider", "tags", "size") == "small", 120
    )
    await k.patch(kube, sized, spec={"controllerConfigRef": None})
    await k.gone(kube, own)
    await k.delete(kube, bucket)
    await k.gone(kube, bucket)
