"""Operation, CronOperation and WatchOperation."""

from typing import Annotated, Literal

from sailplane.api.kinds import CRON_OPERATION, OPERATION, WATCH_OPERATION
from sailplane.api.models.common import ConditionsOnly, NameRef, TypeRef
from sailplane.api.models.composition import Step
from sailplane.api.models.runtime import Labelling
from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import AGE, column, condition_column
from sailplane.api.schemas.model_crds import IMMUTABLE, Int32, Keywords, Kind, Model, Time, keyed_by


class Spec(Model):
    """What to run."""

    mode: Annotated[Literal["Pipeline"], "How it is described.", Keywords(default="Pipeline")]
    pipeline: Annotated[
        list[Step], "The functions to run, in order.", keyed_by("step"), Keywords(minItems=1, maxItems=99)
    ]
    retry_limit: Annotated[int | None, "How many failures end it; 5 if absent."] = None


class AppliedRef(TypeRef):
    name: Annotated[str, "The name of the object."]
    namespace: Annotated[str | None, "Its namespace."] = None


class StepOutput(Model):
    step: Annotated[str, "The name of the step."]
    output: Annotated[Obj | None, "What its function returned."] = None


class Status(ConditionsOnly):
    failures: Annotated[int | None, "How many attempts have failed."] = None
    pipeline: Annotated[list[StepOutput], "The outputs of the steps."] = []
    applied_resource_refs: Annotated[list[AppliedRef], "The objects that it applied."] = []


class Operation(Model):
    """Runs a pipeline of functions once, and applies what it returns."""

    spec: Spec | None = None
    status: Status | None = None


class Template(Model):
    spec: Spec
    metadata: Annotated[Labelling | None, "For each Operation."] = None


class _Recurring(Model, kw_only=True):
    operation_template: Annotated[Template, "The Operation to create each time."]
    concurrency_policy: Annotated[
        Literal["Allow", "Forbid", "Replace"], "What to do if the one before still runs."
    ] = "Allow"
    successful_history_limit: Annotated[Int32, "How many that succeeded to keep."] = 3
    failed_history_limit: Annotated[Int32, "How many that failed to keep."] = 1


class CronSpec(_Recurring):
    """When to run what."""

    schedule: Annotated[str, "In cron's format, in UTC."]
    starting_deadline_seconds: Annotated[int | None, "How late a run may still begin."] = None


class Watch(Model):
    api_version: Annotated[str, "The group and version of the kind.", IMMUTABLE]
    kind: Annotated[str, "The kind to watch.", IMMUTABLE]
    match_labels: Annotated[dict[str, str], "Labels that its objects must have."] = {}
    namespace: Annotated[str | None, "The namespace to watch; all if absent."] = None


class WatchSpec(_Recurring):
    """What to run, upon which changes."""

    watch: Annotated[Watch, "The objects whose changes count."]


class RecurringStatus(ConditionsOnly):
    last_schedule_time: Annotated[Time | None, "When the latest Operation was created."] = None
    last_successful_time: Annotated[Time | None, "When one last succeeded."] = None
    running_operation_refs: Annotated[list[NameRef], "Those that have not ended."] = []


class WatchStatus(RecurringStatus):
    watching_resources: Annotated[int | None, "How many objects match."] = None


class CronOperation(Model):
    """Creates Operations on a schedule."""

    spec: CronSpec | None = None
    status: RecurringStatus | None = None


class WatchOperation(Model):
    """Creates an Operation whenever an object of some kind changes."""

    spec: WatchSpec | None = None
    status: WatchStatus | None = None


_SYNCED = condition_column("SYNCED", "Synced")
_TIMES = (
    column("LAST SCHEDULE", ".status.lastScheduleTime", "date"),
    column("LAST SUCCESS", ".status.lastSuccessfulTime", "date"),
    AGE,
)
_COLUMNS = (_SYNCED, condition_column("SUCCEEDED", "Succeeded"), AGE)
_CRON_COLUMNS = (
    column("SCHEDULE", ".spec.schedule"),
    _SYNCED,
    condition_column("SCHEDULING", "Scheduling"),
    *_TIMES,
)
_WATCH_COLUMNS = (
    column("KIND", ".spec.watch.kind"),
    column("COUNT", ".status.watchingResources", "integer"),
    _SYNCED,
    condition_column("WATCHING", "Watching"),
    *_TIMES,
)
KINDS = (
    Kind(OPERATION, "operations", {"v1alpha1": Operation}, _COLUMNS, ["ops"]),
    Kind(CRON_OPERATION, "cronoperations", {"v1alpha1": CronOperation}, _CRON_COLUMNS, ["cronops"]),
    Kind(WATCH_OPERATION, "watchoperations", {"v1alpha1": WatchOperation}, _WATCH_COLUMNS, ["watchops"]),
)
