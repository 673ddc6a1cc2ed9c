"""Pools. A pool is a dedicated Deployment of Sailplane for the built-in providers that share a runtime config.

A pool's pod is a copy of the main controllers' pod with that config merged on top, so it has their image and flags.
"""

from dataclasses import dataclass

from sailplane.api.kinds import DEPLOYMENT, PROVIDER_REVISION, SERVICE_ACCOUNT
from sailplane.api.objects import GVK, Key, Obj, Ref, annotations_of, dig, labels_of, name_of, namespace_of
from sailplane.api.packages import SERVES_LABEL, builtin_image, is_active
from sailplane.api.reads import Reader
from sailplane.api.writes import Apply, Delete
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.packages.objects import owner_reference
from sailplane.packages.runtime.builtin_arguments import Arguments, read_arguments
from sailplane.packages.runtime.configs import account_name, container_in, object_from, others_in, pod_spec
from sailplane.packages.runtime.manifests import merge_by_name
from sailplane.packages.settings import PackageSettings

_MANAGER = "sailplane-dedicated"
_INHERITED = (
    "securityContext",
    "imagePullSecrets",
    "nodeSelector",
    "tolerations",
    "priorityClassName",
    "dnsPolicy",
    "terminationGracePeriodSeconds",
)
_NOT_OVERRIDDEN = ("name", "image", "command", "args", "ports", "env", "volumeMounts")


def pool_of(source: Ref | None, settings: PackageSettings) -> str:
    """The name of the pool for a runtime config, or "" for the controllers' own pods."""
    if source is None or not settings.own_deployment:
        return ""
    return f"{source.name[:56].replace('.', '-')}-{'cc' if source.gvk.kind == 'ControllerConfig' else 'drc'}"


async def deployment_for(pool: str, namespace: str, reader: Reader) -> Obj | None:
    return next(iter(await reader.select(DEPLOYMENT, {SERVES_LABEL: pool}, namespace)), None)


@dataclass(frozen=True, slots=True)
class PoolReconciler:
    gvk: GVK
    settings: PackageSettings

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        source, namespace = Ref(self.gvk, "", key.name), self.settings.namespace
        pool = pool_of(source, self.settings)
        revisions = [
            each for each in await ctx.select(PROVIDER_REVISION) if is_active(each) and builtin_image(each)
        ]
        users = [each for each in [await read_arguments(r, ctx) for r in revisions] if each.source == source]
        wanted = await self._sync(pool, users[0], ctx) if users else {}
        for gvk, kept in ((DEPLOYMENT, name_of(wanted)), (SERVICE_ACCOUNT, account_name(wanted))):
            for found in await ctx.select(gvk, {SERVES_LABEL: pool}, namespace):
                if name_of(found) != kept:
                    await ctx.perform(Delete(found))
        return DONE

    async def _sync(self, pool: str, arguments: Arguments, ctx: ReconcileContext) -> Obj:
        namespace = self.settings.namespace
        own = await ctx.get(DEPLOYMENT, self.settings.own_deployment, namespace)
        if own is None:
            raise SailplaneError(f"the Deployment {namespace}/{self.settings.own_deployment} does not exist")
        wanted, account = deployment(own, pool, arguments), _account(own, pool, arguments.config)
        found = await ctx.get(SERVICE_ACCOUNT, name_of(account), namespace)
        if name_of(account) == account_name(wanted):
            # The pool's label gets a ServiceAccount deleted later, so a user's own or named account gets no label.
            is_users = found is not None and SERVES_LABEL not in labels_of(found)
            if name_of(account) == f"sailplane-{pool}" and not is_users:
                account = merged(account, _pool_metadata(own, pool))
            await ctx.perform(Apply(account, _MANAGER))
        await ctx.get(
            DEPLOYMENT, name_of(wanted), namespace
        )  # Reading the Deployment makes the engine watch it.
        return await ctx.perform(Apply(wanted, _MANAGER))


def deployment(own: Obj, pool: str, arguments: Arguments) -> Obj:
    template, given = own["spec"]["template"], pod_spec(arguments.config)
    ours, theirs = template["spec"]["containers"][0], container_in(given)
    container = ours | {key: value for key, value in theirs.items() if key not in _NOT_OVERRIDDEN}
    container |= {key: merge_by_name(theirs.get(key), ours.get(key) or []) for key in ("env", "volumeMounts")}
    container["args"] = [*ours["args"], f"--serve-pool={pool}", *arguments.flags]
    pod = {key: template["spec"][key] for key in _INHERITED if key in template["spec"]}
    pod |= {"serviceAccountName": name_of(_account(own, pool, arguments.config))} | given
    pod |= {
        "containers": [container, *others_in(given)],
        "volumes": merge_by_name(given.get("volumes"), template["spec"].get("volumes") or []),
    }
    spec, selector = dig(arguments.config, "deploymentTemplate", "spec") or {}, {SERVES_LABEL: pool}
    metadata = merged({"annotations": annotations_of(template)}, dig(spec, "template", "metadata") or {})
    spec = {"replicas": 1} | spec | {"selector": {"matchLabels": selector}}
    spec["template"] = {"metadata": merged(metadata, {"labels": selector}), "spec": pod}
    header = object_from(arguments.config, DEPLOYMENT, f"sailplane-{pool}", namespace_of(own))
    return merged(header, _pool_metadata(own, pool)) | {"spec": spec}


def _account(own: Obj, pool: str, config: Obj) -> Obj:
    return object_from(config, SERVICE_ACCOUNT, f"sailplane-{pool}", namespace_of(own))


def _pool_metadata(own: Obj, pool: str) -> Obj:
    """The pool's label, and an owner reference so that the pool is deleted with the controllers' Deployment."""
    return {"metadata": {"labels": {SERVES_LABEL: pool}, "ownerReferences": [owner_reference(own)]}}
