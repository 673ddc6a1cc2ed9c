"""Starts the composition controllers: one for XRDs, which starts one for each kind of XR."""

from sailplane.api.kinds import XRD
from sailplane.composition.definitions.controller import DefinitionReconciler
from sailplane.composition.settings import CompositionSettings
from sailplane.engine.contract import Controller, Controllers

__all__ = ["CompositionSettings", "start"]


def start(controllers: Controllers, settings: CompositionSettings) -> None:
    controllers.start(Controller("definitions", XRD, DefinitionReconciler(controllers, settings)))
