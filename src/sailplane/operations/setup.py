"""Starts the controllers of operations."""

from functools import partial

from sailplane.api.kinds import CRON_OPERATION, OPERATION, WATCH_OPERATION
from sailplane.engine.contract import Controller, Controllers
from sailplane.operations.cron import reconcile_cron
from sailplane.operations.operation import reconcile_operation
from sailplane.operations.watching import WatchOperations
from sailplane.pipeline.steps import FunctionSource


def start(controllers: Controllers, functions: FunctionSource) -> None:
    controllers.start(Controller("operations", OPERATION, partial(reconcile_operation, functions=functions)))
    controllers.start(Controller("operations/cron", CRON_OPERATION, reconcile_cron))
    controllers.start(Controller("operations/watch", WATCH_OPERATION, WatchOperations(controllers).reconcile))
