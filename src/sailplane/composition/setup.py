"""Starts the composition controllers. The XRD controllers in turn start one for each kind of XR and claim."""

from functools import partial

from sailplane.api.admission import Webhook
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, XRD
from sailplane.api.reads import Reader, Readers
from sailplane.composition import revisions
from sailplane.composition.claims.controller import ClaimReconciler
from sailplane.composition.composites.controller import CompositeReconciler
from sailplane.composition.definitions.controller import DefinitionReconciler
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES
from sailplane.composition.definitions.deletion_guard import guard_webhook
from sailplane.composition.rollouts.controller import Planner, reconcile_rollout
from sailplane.composition.settings import CompositionSettings
from sailplane.composition.validation import validation_webhook
from sailplane.engine.contract import Controller, Controllers, Placement
from sailplane.pipeline.steps import FunctionSource
from sailplane.secret_stores.publishing import Stores


def start(
    controllers: Controllers,
    readers: Readers,
    settings: CompositionSettings,
    functions: FunctionSource,
    stores: Stores,
    planner: Planner,
) -> None:
    for kind, reconciler_for in (
        (COMPOSITES, partial(CompositeReconciler, settings=settings, functions=functions, stores=stores)),
        (CLAIMS, partial(ClaimReconciler, settings=settings, stores=stores)),
    ):
        defined = kind.with_stores() if stores.serves_composites else kind
        reconciler = DefinitionReconciler(controllers, readers, settings, defined, reconciler_for)
        controllers.start(Controller(f"definitions/{kind.noun}", XRD, reconciler, Placement.EVERY_REPLICA))
    checking = partial(revisions.reconcile_revision, functions=functions)
    controllers.start(Controller("compositions", COMPOSITION, revisions.reconcile_composition))
    controllers.start(Controller("revisions", COMPOSITION_REVISION, checking))
    if not settings.read_only:
        rolling = partial(reconcile_rollout, settings=settings, planner=planner)
        controllers.start(Controller("rollouts", COMPOSITION_REVISION, rolling))


def webhooks(reader: Reader, settings: CompositionSettings) -> list[Webhook]:
    return [validation_webhook(reader), guard_webhook(reader, settings.guard_definitions)]
