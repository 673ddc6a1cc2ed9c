"""Safety rules, switched off.

The product has no such switches. Each function here replaces the code that keeps its rule.
"""

import importlib
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from sailplane.api.objects import dig
from sailplane.api.policies import Policies
from sailplane.api.safety.cascades import deletion_objection
from sailplane.composition.composites.plan import decide
from sailplane.composition.composites.removal.holds import HoldDecision
from sailplane.managed.lifecycle.create_state import Creation, State
from sailplane.managed.secrets.passwords import new_password
from sailplane.pipeline.run import Outcome, run_pipeline
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.values import PluginError

PATCHED = []


def _replace(target, replacement):
    PATCHED.append(patch(f"sailplane.{target}", replacement).start())


def _replace_everywhere(target, replacement):
    """Replace a function in every module that has imported it by name."""
    module, _, name = f"sailplane.{target}".rpartition(".")
    original = getattr(importlib.import_module(module), name)
    for each in list(sys.modules.values()):
        if each.__name__.startswith("sailplane.") and getattr(each, name, None) is original:
            PATCHED.append(patch.object(each, name, replacement).start())


async def _nothing(*_):
    pass


def an_error_is_not_absence():
    async def read(self, *arguments, honest=Plugin.read):
        with suppress(PluginError):
            return await honest(self, *arguments)

    _replace("terraform.plugin.client.Plugin.read", read)


def a_resent_create_leaves_no_copy():
    _replace("managed.lifecycle.strays.copies_of", lambda *_, **__: ())


def an_object_outlives_its_resource():
    for module in ("create", "present"):
        _replace(f"managed.lifecycle.{module}.with_finalizer", lambda obj: obj)


def a_failed_pipeline_deletes_nothing():
    async def run(*arguments):
        outcome = await run_pipeline(*arguments)
        return Outcome() if outcome.failure else outcome

    _replace("composition.composites.controller.decide", partial(decide, runner=run))


def a_deletion_is_confirmed_with_the_api_server():
    _replace("managed.lifecycle.writer.ObjectWriter.confirm", _nothing)
    _replace("composition.composites.controller.confirm_spec", _nothing)


def messages_are_scrubbed():
    _replace("formats.redaction.Redactor.__call__", lambda _, text: text)


def a_write_changes_something():
    _replace("engine.writer._unchanged_object", lambda *_: None)


def _returning(value):
    async def replacement(*_, **__):
        return value

    return replacement


def adoption_is_asked_for():
    _replace("managed.lifecycle.ownership.is_provably_own", lambda *_: True)


def a_paused_owner_still_owns():
    _replace("managed.lifecycle.ownership_reads.other_owner_of", _returning(None))


def what_a_read_returns_is_checked():
    _replace("terraform.finding.lookup.Lookup.is_asked_for", _returning(True))


def a_protected_resource_is_not_created_again_unasked():
    _replace("managed.lifecycle.absent._objection_to_recreating", lambda *_: None)


def the_grace_period_runs_to_its_end():
    def may_yet_appear(self, *arguments, honest=Creation.may_yet_appear):
        return self.state is not State.SEEN and honest(self, *arguments)

    _replace("managed.lifecycle.create_state.Creation.may_yet_appear", may_yet_appear)


def a_lost_password_is_put_back():
    _replace("managed.secrets.passwords.MissingPassword.saved_in", lambda *_: new_password())


def the_options_of_a_deletion_come_from_the_manifest():
    async def as_found(plugin, type_name, found, *_, **__):
        return found

    _replace_everywhere("terraform.state.deletion_options.state_to_delete", as_found)


def orphan_always_orphans():
    def of(obj, honest=Policies.of):
        is_listed = "Delete" in (dig(obj, "spec", "managementPolicies") or ())
        return replace(honest(obj), delete=True) if is_listed else honest(obj)

    _replace("api.policies.Policies.of", of)


def dropped_data_is_held():
    _replace_everywhere("composition.composites.removal.holds.decide_holds", _returning(HoldDecision()))


def a_rename_is_a_move():
    _replace("composition.composites.removal.renames.RenameMatcher.moves", _returning([]))


def protection_covers_what_lies_beneath():
    _replace_everywhere("api.safety.protection.protector_of", lambda _: None)


def _without_guard_of(kind):
    def objection(definition, stakes, honest=deletion_objection):
        return None if definition["kind"] == kind else honest(definition, stakes)

    _replace_everywhere("api.safety.cascades.deletion_objection", objection)


def an_xrd_with_data_is_not_deleted():
    _without_guard_of("CompositeResourceDefinition")


def a_deleted_crd_takes_no_data_along():
    """Switch off both guards, since either keeps the data: the webhook's refusal, and the controllers' own check."""
    _without_guard_of("CustomResourceDefinition")
    _replace_everywhere("api.safety.destruction.is_deleted_with_crd", lambda *_: False)


def an_xrd_edit_prunes_no_value():
    _replace_everywhere("api.xrd.schema_edits.pruning_objection", _returning(None))
