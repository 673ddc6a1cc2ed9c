"""Safety rules, switched off.

The product has no such switches. Each function here replaces the code that keeps its rule.
"""

from contextlib import suppress
from unittest.mock import patch

from sailplane.pipeline.run import Outcome, run_pipeline
from sailplane.terraform.plugin import Plugin
from sailplane.terraform.values import Refused


def _replace(target, replacement):
    patch(f"sailplane.{target}", replacement).start()


async def _nothing(*_):
    pass


def an_error_is_not_absence():
    async def read(self, *arguments, honest=Plugin.read):
        with suppress(Refused):
            return await honest(self, *arguments)

    _replace("terraform.plugin.Plugin.read", read)


def a_resent_create_leaves_no_copy():
    _replace("managed.lifecycle.leftovers.copies_of", lambda *_, **__: ())


def an_object_outlives_its_resource():
    for module in ("creating", "present"):
        _replace(f"managed.lifecycle.{module}.with_finalizer", lambda obj: obj)


def a_failed_pipeline_deletes_nothing():
    async def run(*arguments):
        outcome = await run_pipeline(*arguments)
        return Outcome() if outcome.failure else outcome

    _replace("composition.composites.plan.run_pipeline", run)


def a_deletion_is_confirmed_with_the_api_server():
    _replace("managed.lifecycle.writer.ObjectWriter.confirm", _nothing)
    _replace("composition.composites.controller.confirm_spec", _nothing)


def messages_are_scrubbed():
    _replace("formats.redaction.Redactor.__call__", lambda _, text: text)


def a_write_changes_something():
    _replace("engine.writer._as_it_stands", lambda *_: None)
