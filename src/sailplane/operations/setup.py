"""Starts the controllers of operations."""

from sailplane.api.kinds import CRON_OPERATION, OPERATION, WATCH_OPERATION
from sailplane.engine.contract import Controller, Controllers
from sailplane.operations.cron import reconcile_cron
from sailplane.operations.operation import reconcile_operation
from sailplane.operations.watching import WatchOperations


def start(controllers: Controllers) -> None:
    controllers.start(Controller("operations", OPERATION, reconcile_operation))
    controllers.start(Controller("operations/cron", CRON_OPERATION, reconcile_cron))
    controllers.start(Controller("operations/watch", WATCH_OPERATION, WatchOperations(controllers).reconcile))
