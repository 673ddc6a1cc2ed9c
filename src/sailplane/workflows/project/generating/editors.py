"""Refreshes the models for editors along the way. Nothing that Sailplane runs or builds needs them."""

from collections.abc import Collection

from sailplane.errors import SailplaneError
from sailplane.workflows.project.models.writing import write_models
from sailplane.workflows.project.opening import OpenProject


async def refresh_models(opened: OpenProject, languages: Collection[str] | None = None) -> None:
    try:
        await write_models(opened.project, opened.models, languages)
    except SailplaneError as error:
        opened.say(f"warning: the models for your editor were not written: {error}")
