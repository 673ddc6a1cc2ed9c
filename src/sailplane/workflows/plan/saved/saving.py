"""`sailplane plan --out`."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.plan.results import Plan
from sailplane.workflows.plan.saved import comparison, file, withholding
from sailplane.workflows.plan.saved.approvals import Planning, Run
from sailplane.workflows.plan.saved.digests import Hasher, cluster_uid, identity_of
from sailplane.workflows.plan.settings import PlanSettings


async def save(
    client: Client,
    manifests: Sequence[Manifest],
    settings: PlanSettings,
    path: Path,
    say: Callable[[str], None],
) -> Plan:
    """Plan the manifests, and write the plan to `path`."""
    file.check_writable(path)
    if any(
        Path(source).resolve() == path.resolve() for source in {each.document.source for each in manifests}
    ):
        raise SailplaneError(f"cannot save the plan as {path}: that is one of the files to plan")
    uid = await cluster_uid(client)
    planning = Planning(client, manifests, settings)
    plan, last = await planning.with_approvals()
    saved = file.SavedPlan(
        file.Cluster(identity_of(uid), client.config.origin), _recorded(settings, last), plan
    )
    if plan.unknown:
        # The file is written all the same, so that no earlier plan under its name gets applied in its stead.
        file.write(path, saved)
        say(f"The plan is incomplete, so `apply --plan` will refuse {path}.")
        return plan
    saved.salt, saved.unstable = secrets.token_hex(16), await _unstable(planning, plan, last)
    hasher = Hasher(saved.salt, uid)
    saved.hidden_values = hasher.digests(comparison.without(last.inspection.hidden, set(saved.unstable)))
    if settings.delete:
        saved.inputs = list(map(withholding.for_deletion, manifests))
    else:
        paths = last.inspection.secret_paths([each.obj for each in manifests])
        saved.inputs, values = withholding.withheld(manifests, paths)
        saved.withheld_values = hasher.digests(values)
    file.write(path, saved)
    if saved.unstable:
        named = some_of((f"{at} of {subject}" for subject, at in saved.unstable), 10)
        say(f"These are new in every plan, so `apply --plan` does not compare them: {named}.")
    if sources := dict.fromkeys(each.source for each in saved.inputs if each.withheld):
        again = "reads them again, or " if all(Path(each).is_file() for each in sources) else ""
        say(f"The secrets in {some_of(sources)} are not saved. `apply --plan` {again}takes them from -f.")
    say(f"Saved the plan. Apply it with `sailplane apply --plan {path}`.")
    return plan


def _recorded(settings: PlanSettings, run: Run) -> file.Settings:
    return file.Settings(
        settings.namespace,
        settings.home,
        # A job that applies may have credentials that this one lacks, and would then never get the same result.
        refresh=settings.refresh and run.inspection.read_cloud != {False},
        delete=settings.delete,
        trusted_files=settings.trusts_files,
        had_source_dir=settings.functions.source_dir is not None,
    )


async def _unstable(planning: Planning, plan: Plan, last: Run) -> list[tuple[str, str]]:
    """The values that a pipeline or a chart makes up, which only a second plan reveals."""
    if planning.settings.delete or not any(each.parent or each.effects for each in last.plan.changes):
        return []
    await asyncio.sleep(1)  # So that a timestamp differs too.
    again = await planning.run(plan.saved.approvals if plan.saved else ())
    visible = (comparison.values_of(each.plan.changes) for each in (last, again))
    hidden = (each.inspection.hidden for each in (last, again))
    return list(dict.fromkeys([*comparison.unstable_in(*visible), *comparison.unstable_in(*hidden)]))
