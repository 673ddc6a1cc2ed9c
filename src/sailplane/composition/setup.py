"""Starts the composition controllers. Those of XRDs start one for each kind of XR and of claim."""

from sailplane.api.admission import Webhook
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION, XRD
from sailplane.api.reads import Reader
from sailplane.composition import revisions
from sailplane.composition.definitions.controller import DefinitionReconciler
from sailplane.composition.definitions.guard import guard_webhook
from sailplane.composition.definitions.sides import CLAIMS, COMPOSITES
from sailplane.composition.settings import CompositionSettings
from sailplane.composition.validation import validation_webhook
from sailplane.engine.contract import Controller, Controllers


def start(controllers: Controllers, settings: CompositionSettings) -> None:
    for side in (COMPOSITES, CLAIMS):
        reconciler = DefinitionReconciler(controllers, settings, side)
        controllers.start(Controller(f"definitions/{side.noun}", XRD, reconciler))
    controllers.start(Controller("compositions", COMPOSITION, revisions.reconcile_composition))
    controllers.start(Controller("revisions", COMPOSITION_REVISION, revisions.reconcile_revision))


def webhooks(reader: Reader, settings: CompositionSettings) -> list[Webhook]:
    return [validation_webhook(reader), guard_webhook(reader, settings.guard_definitions)]
