"""Systems Manager: adds the call that edits a maintenance window, and filters for its targets."""

from collections.abc import Callable
from typing import Any

from moto.ssm import models
from moto.ssm.responses import SimpleSystemManagerResponse

from sailplane.local.emulator.patching import Answer, add_actions, wrap

_SETTINGS = {
    "AllowUnassociatedTargets": "allow_unassociated_targets",
    "Cutoff": "cutoff",
    "Description": "description",
    "Duration": "duration",
    "Enabled": "enabled",
    "EndDate": "end_date",
    "Name": "name",
    "Schedule": "schedule",
    "ScheduleOffset": "schedule_offset",
    "ScheduleTimezone": "schedule_timezone",
    "StartDate": "start_date",
}


def patch() -> None:
    add_actions(SimpleSystemManagerResponse, update_maintenance_window)
    wrap(models.FakeMaintenanceWindow, "to_json", _with_all_settings)
    models._maintenance_window_target_filter_match = _matches


def update_maintenance_window(call: Any) -> Answer:
    window = call.ssm_backend.get_maintenance_window(call._get_param("WindowId"))
    for name, attribute in _SETTINGS.items():
        if (value := call._get_param(name)) is not None or call._get_param("Replace"):
            setattr(window, attribute, value)
    return dict(window.to_json())


def _with_all_settings(to_json: Callable[[Any], Answer], window: Any) -> Answer:
    known = vars(window)
    return to_json(window) | {name: known[each] for name, each in _SETTINGS.items() if each in known}


def _matches(filters: Any, target: Any) -> bool:
    fields = target.to_json() | {"Type": target.resource_type}
    return all(fields.get(each["Key"]) in each["Values"] for each in filters or ())
