"""The `External` that observes, creates, updates and deletes a resource through a Terraform plugin."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.api.policies import Policies
from sailplane.api.safety.destruction import APPROVE_REPLACEMENT
from sailplane.errors import SailplaneError
from sailplane.formats.credentials import credentials_in
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import CREATE_PENDING, CREATE_SUCCEEDED
from sailplane.managed.contract import (
    Account,
    Change,
    CreateFailed,
    Desired,
    DryRun,
    External,
    ExternalState,
    Observation,
    Search,
)
from sailplane.managed.fields.paths import without
from sailplane.managed.parameters import strings_in
from sailplane.terraform.catalog import fields
from sailplane.terraform.catalog.external_names import with_name
from sailplane.terraform.catalog.rows import Row
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.cures import cure_for
from sailplane.terraform.diagnostics import bounded, explain
from sailplane.terraform.diff.changes import changes_in
from sailplane.terraform.diff.comparison import compare
from sailplane.terraform.diff.late_init import late_init_values
from sailplane.terraform.diff.late_init_probes import accepted_values
from sailplane.terraform.diff.planner import Planner, PlanResult
from sailplane.terraform.diff.proposal import plan_config
from sailplane.terraform.finding import recreated
from sailplane.terraform.finding.duplicates import DuplicateCheck
from sailplane.terraform.finding.identity import former_identity_of, identity_of
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.finding.lost_creates import search
from sailplane.terraform.finding.occupants import find_occupant, is_id_ignored, refuse_to_replace_singleton
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.cty import with_placeholders
from sailplane.terraform.plugin.values import PluginError, ResourcePlan, State, Values
from sailplane.terraform.state import unconfirmed
from sailplane.terraform.state.connection import attribute_details, credential_details
from sailplane.terraform.state.deletion_options import state_to_delete
from sailplane.terraform.state.record import StateRecord
from sailplane.terraform.state.withheld import withhold

_CREATE_ANNOTATIONS = frozenset({CREATE_PENDING, CREATE_SUCCEEDED})


class TerraformExternal(External):
    _protects_in_state = False
    """Whether `deletion_protection` may exist only in the plugin's state, instead of being a setting in the cloud."""

    def __init__(self, plugin: Plugin, row: Row, cloud: Cloud, lookup: type[Lookup] = Lookup) -> None:
        self._plugin = plugin
        self._row = row
        self._fields = row.fields
        self._cloud = cloud
        self._type = row.terraform_type
        self._schema = plugin.schemas.resource(row.terraform_type)
        self._block = self._schema.block
        self._lookup = lookup(plugin, row, self._schema, cloud)
        self._found: State | None = None
        self._plan: ResourcePlan | None = None
        self._manifest_config: Values = {}
        self._unconfirmed: list[str] = []
        self._redactor = Redactor(cloud.secrets)
        self._destroyed: set[str] = set()

    async def observe(self, desired: Desired) -> Observation | None:
        self._found = self._plan = None
        self._unconfirmed = []
        # A resource that this reconcile destroyed counts as gone, since the plugin waits for a deletion to finish. A
        # read would still find a setting, such as a bucket's versioning, which a destroy merely resets.
        if desired.external_name in self._destroyed or not desired.external_name:
            return None
        with self._translating_errors(desired):
            config = await self._config(desired)
            self._found = await self._lookup.find(desired, config)
            if self._found and await self._is_false_match(desired, config, self._found):
                self._found = None
            if self._found is None:
                return None
            is_successor = await recreated.is_successor(self._lookup, desired, self._found.values)
            self._unconfirmed = await unconfirmed.unconfirmed_in(self._found, config, desired, self._lookup)
            if not desired.compare:
                return Observation(await self._report(desired, self._found), is_successor=is_successor)
            compared = await compare(self._planner(desired), self._found)
            self._plan, changes = await self._check_replacement(desired, compared.planned)
            self._manifest_config = compared.planned.config
            # Copy the defaults that planning added to the prior state. Its pending values are not in effect yet.
            prior = self._plan.prior.values if self._plan.prior else {}
            defaults = {name: value for name, value in prior.items() if self._found.values.get(name) is None}
            self._found = replace(self._found, values=self._found.values | defaults)
            return Observation(
                state=await self._report(desired, self._found),
                changes=changes,
                late_init=compared.late_init,
                unready=await self._cloud.unready(self._found.values),
                is_successor=is_successor,
                deferred=compared.deferred,
                downgrades=compared.downgrades,
                unconfirmed=self._unconfirmed_fields(desired),
                unsupported=self._unsupported(desired),
            )

    async def search(self, desired: Desired) -> Search:
        with self._translating_errors(desired):
            return await search(self._lookup, desired, await self._config(desired))

    async def account(self) -> Account:
        return await self._cloud.account()

    async def check(self, desired: Desired) -> None:
        self._refuse_unsupported(desired)
        with self._translating_errors(desired):
            config = await self._config(desired)
            await self._validate(config)
            await self._lookup.check_name(desired.external_name, config)
            await refuse_to_replace_singleton(self._lookup, desired.external_name, config)
            self._plan = await plan_config(self._plugin, self._type, None, config)

    async def occupant(self, desired: Desired) -> ExternalState | None:
        with self._translating_errors(desired):
            config = await self._config(desired)
            if (found := await find_occupant(self._lookup, desired, config)) is None:
                return None
            return await self._report(replace(desired, external_name=found[0]), found[1])

    async def dry_run(self, desired: Desired) -> DryRun:
        assert self._plan is not None, "a dry run follows check or observe"
        plan = self._plan
        if plan.prior:
            with self._translating_errors(desired):
                await self._validate_update(desired)
        planned = replace(plan.planned, values=with_placeholders(plan.planned.values, self._block.type))
        reported = await self._report(desired, planned, created=not plan.prior)
        expected = fields.with_markers(fields.to_manifest(plan.planned.values, self._fields, self._block))
        return DryRun(replace(reported, at_provider=expected), self._cloud.effects(plan.config))

    async def describe(self, desired: Desired, values: Values) -> tuple[ExternalState, Obj]:
        """For `sailplane import`: a resource's state, and the parameters that keep the resource as it is."""
        with self._translating_errors(desired):
            reported = await self._report(desired, State(values))
            known = replace(desired, external_name=reported.external_name)
            late = await accepted_values(self._planner(known), State(values))
            parameters, elsewhere = desired.parameters | late, self._row.behaviour.managed_elsewhere
            own = {name for name, each in self._fields.items() if each.terraform not in elsewhere}
            held_back = self._row.no_late_init & own
            # A field that is never late-initialized, such as a network's address range, still belongs in a new
            # manifest. Lists and blocks do not: they are rules and routes, which other objects may manage.
            for name, value in late_init_values(parameters, values, self._fields, self._block).items():
                if name in held_back and not isinstance(value, dict | list):
                    config = await self._config(known, parameters | {name: value})
                    if not await self._plugin.validate(self._type, config):
                        parameters[name] = value
        return reported, parameters

    async def zeros_to_keep(self, desired: Desired, values: Values) -> Obj:
        """For `sailplane import`: the unset fields that are false or 0, where a new resource would get a default.

        Only a plan shows the defaults, so the plugin must be configured.
        """
        planner = self._planner(desired)
        with self._translating_errors(desired), suppress(PluginError):
            # A plugin may panic on a plan for an invalid manifest, such as one that still lacks its secret.
            if not await planner.problems(await planner.configure(desired.parameters)):
                return (await planner.plan(State(values), desired.parameters, ())).zeros
        return {}

    async def fetch(self, desired: Desired) -> Values | None:
        """The state of the resource that the plugin imports by the external name."""
        with self._translating_errors(desired):
            config = await self._config(replace(desired, external_name=""))
            found = await self._lookup.by_import_id(desired.external_name, config)
        return found.values if found else None

    async def list_all(self, desired: Desired) -> list[Values]:
        with self._translating_errors(desired):
            config = fields.to_terraform(desired.parameters, self._fields, self._block)
            return await self._plugin.list_all(self._type, config)

    async def create(self, desired: Desired) -> ExternalState:
        if self._plan is None or self._plan.prior:
            try:
                await self.check(desired)
            except SailplaneError as error:
                raise CreateFailed(str(error)) from None
        plan, self._plan = self._plan, None
        self._destroyed.clear()
        assert plan is not None
        duplicates = DuplicateCheck(self._lookup, desired, plan.config)
        try:
            await duplicates.begin()
            state = await self._plugin.apply(self._type, plan)
        except PluginError as error:
            raise await self._create_failure(desired, error, duplicates) from None
        reported, problem = await self._created(desired, state, duplicates)
        if problem:
            raise CreateFailed(problem, reported)
        return reported

    async def update(self, desired: Desired) -> ExternalState:
        assert self._plan is not None and self._plan.prior is not None, "update follows observe"
        with self._translating_errors(desired):
            await self._validate_update(desired)
            state = await self._plugin.apply(self._type, self._plan)
            before, after = self._plan.prior.values, state.values
            self._unconfirmed = unconfirmed.still_unconfirmed(self._unconfirmed, before, after, self._lookup)
            return await self._report(desired, state)

    async def delete(self, desired: Desired) -> None:
        assert self._found is not None, "delete follows observe"
        with self._translating_errors(desired):
            config = fields.to_terraform(desired.parameters, self._fields, self._block)
            config = with_name(config, self._row.naming, desired.external_name, self._cloud.ids)
            values = await state_to_delete(
                self._plugin, self._type, self._found.values, config, with_protection=self._protects_in_state
            )
            await self._plugin.destroy(self._type, replace(self._found, values=values))
        self._destroyed.add(desired.external_name)

    async def _config(self, desired: Desired, parameters: Obj | None = None) -> Values:
        parameters = desired.parameters if parameters is None else parameters
        settable = {name: field for name, field in self._fields.items() if field.settable}
        for path in fields.unknown_to_plugin(parameters, settable, self._block) if desired.compare else ():
            raise SailplaneError(f"spec.forProvider.{path} needs another version of the plugin. Remove it")
        config = fields.to_terraform(parameters, settable, self._block)
        config = with_name(config, self._row.naming, desired.external_name, self._cloud.ids)
        config = await self._cloud.complete_config(desired, config)
        self._learn_secrets(config)
        return config

    def _planner(self, desired: Desired) -> Planner:
        configure = partial(self._config, desired)
        return Planner(self._plugin, self._row, self._cloud, self._block, desired, configure)

    def _unconfirmed_fields(self, desired: Desired) -> list[str]:
        """The secret fields withheld from the connection details as unconfirmed. Empty if none are published."""
        spec = desired.obj.get("spec") or {}
        publishes = spec.get("writeConnectionSecretToRef") or spec.get("publishConnectionDetailsTo")
        paths = self._unconfirmed if publishes else []
        return [fields.manifest_path(tuple(each.split(".")), self._fields) for each in paths]

    async def _validate(self, config: Values) -> None:
        if problems := await self._plugin.validate(self._type, config):
            raise PluginError(problems)
        await self._cloud.check(config)

    def _unsupported(self, desired: Desired) -> Sequence[str]:
        problems = self._cloud.unsupported(desired)
        if problems and self._cloud.updates_reset_unsupported:
            return [*problems, "Until then no update is sent, since it could reset that in the cloud"]
        return problems

    def _refuse_unsupported(self, desired: Desired, advice: str = "") -> None:
        if problems := self._cloud.unsupported(desired):
            raise SailplaneError(". ".join(problems) + advice)

    async def _validate_update(self, desired: Desired) -> None:
        """An update is valid if the plugin accepts the manifest either alone or with the values kept from the state."""
        assert self._plan is not None
        if self._cloud.updates_reset_unsupported:
            self._refuse_unsupported(desired, ", if this update may reset that in the cloud")
        problems = await self._plugin.validate(self._type, self._manifest_config)
        if problems and await self._plugin.validate(self._type, self._plan.config):
            raise PluginError(problems)
        await self._cloud.check(self._plan.config)

    async def _create_failure(
        self, desired: Desired, error: PluginError, duplicates: DuplicateCheck
    ) -> SailplaneError:
        cure = await self._cloud.cure_for_create(str(error), duplicates.config)
        message = self._explain(error, desired, cure)
        state = error.state or await duplicates.find_named_leftover()
        if state and (await self._report(desired, state, created=True)).external_name:
            state = await unconfirmed.after_failed_create(state, duplicates.config, self._lookup)
            reported, problem = await self._created(desired, state, duplicates)
            return CreateFailed(f"{message} {problem}".rstrip(), reported)
        is_in_doubt = self._cloud.errors.may_have_acted(str(error)) or await duplicates.may_have_created()
        return SailplaneError(message) if is_in_doubt else CreateFailed(message)

    async def _created(
        self, desired: Desired, state: State, duplicates: DuplicateCheck
    ) -> tuple[ExternalState, str]:
        reported = await self._report(desired, state, created=True)
        found, problem = await duplicates.copies(reported.external_name, state)
        copies = [
            await self._report(replace(desired, external_name=name), each) for name, each in found.items()
        ]
        return replace(reported, copies=copies), problem

    async def _report(self, desired: Desired, state: State, *, created: bool = False) -> ExternalState:
        values, cloud = state.values, self._cloud
        # After a create, a cloud-chosen external name on the object is stale: it names a resource that vanished.
        known = "" if created and not self._row.naming.argument else desired.external_name
        name = await self._lookup.external_name(values, known) or known or str(values.get("id") or "")
        if cloud.ids.ignores_case and name.lower() == known.lower():
            name = known  # An import spells an ID as its template does, and a create as the cloud does.
        import_id = await self._lookup.import_id(values, name)
        record = StateRecord.of(state, name, import_id, self._fields, self._schema, self._unconfirmed)
        self._learn_secrets(values)
        sure = unconfirmed.publishable(values, self._unconfirmed, self._lookup)
        details = attribute_details(sure, self._fields, self._block) | dict(cloud.connection_details(sure))
        at_provider = fields.to_manifest(values, self._fields, self._block)
        self._redactor.learn(credentials_in(at_provider))
        identity = cloud.identity(await self._identity(desired, name, import_id, values))
        former = cloud.identity(former_identity_of(self._row, self._block, values, name, cloud.ids))
        return ExternalState(
            name,
            withhold(at_provider)[0],
            record.saved_state,
            details | credential_details(at_provider),
            identity,
            former if former != identity else "",
            cloud.owner_tag(desired, values),
        )

    async def _identity(self, desired: Desired, name: str, import_id: str, values: Values) -> str:
        immutable = {each.terraform for each in self._fields.values() if each.immutable}
        return identity_of(self._row, self._block, values, import_id or name, immutable, self._cloud.ids)

    async def _is_false_match(self, desired: Desired, config: Values, found: State) -> bool:
        """Whether the plugin would have found this resource under any external name.

        Skipped once the object has created or seen a resource, as its ID may then be one that the plugin generated.
        """
        obj = desired.obj
        has_history = desired.saved_state.public or not _CREATE_ANNOTATIONS.isdisjoint(annotations_of(obj))
        if has_history or dig(obj, "status", "atProvider") or self._row.naming.argument:
            return False
        return Policies.of(obj).create and await is_id_ignored(self._lookup, desired, config, found)

    async def _check_replacement(
        self, desired: Desired, planned: PlanResult
    ) -> tuple[ResourcePlan, Sequence[Change]]:
        """Add `Cloud.replacing_attributes` to the plan. If a replacement may go ahead, validate its create first."""
        plan, changes = planned.plan, planned.changes
        if plan.prior and (moved := self._cloud.replacing_attributes(plan.config, plan.prior.values)):
            plan = replace(plan, requires_replace=[*plan.requires_replace, *((name,) for name in moved)])
            changes = changes_in(plan, self._fields, self._block)
        may_go_ahead = APPROVE_REPLACEMENT in annotations_of(desired.obj) or self._row.behaviour.replaceable
        is_needed = any(each.immutable for each in changes)
        if is_needed and may_go_ahead and Policies.of(desired.obj).update:
            self._refuse_unsupported(desired)
            config = await self._config(desired, without(desired.parameters, desired.filled))
            await self._validate(config)
            await plan_config(self._plugin, self._type, None, config)
        return plan, changes

    def _learn_secrets(self, values: Values) -> None:
        sensitive = fields.sensitive_values(values, self._fields, self._block)
        self._redactor.learn(strings_in([value for _, value in sensitive]))

    @contextmanager
    def _translating_errors(self, desired: Desired) -> Iterator[None]:
        try:
            yield
        except PluginError as error:
            self._redactor.learn(strings_in(desired.saved_state.secret))
            raise SailplaneError(self._explain(error, desired)) from None

    def _explain(self, error: PluginError, desired: Desired, cure: str = "") -> str:
        text = explain(error.diagnostics, self._fields, self._redactor, self._cloud.errors)
        if not cure and (hinted := self._cloud.with_hint(text)) != text:
            return bounded(hinted)
        cure = cure or cure_for(text, desired.parameters, self._cloud.ids.location_attributes)
        return bounded(f"{text.rstrip('. ')}. {cure}" if cure else text)
