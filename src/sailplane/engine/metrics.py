"""The metrics of one controller, which last as long as it runs."""

from sailplane import metrics
from sailplane.engine.contract import Result
from sailplane.engine.workqueue import WorkQueue


class ControllerMetrics:
    def __init__(self, name: str, queue: WorkQueue, concurrency: int) -> None:
        self._name = name
        self._queue = queue
        self._concurrency = concurrency
        self._has_gauges = False

    def count(self, result: Result, seconds: float) -> None:
        name = self._name
        outcome = "error" if result.failed else "requeue_after" if result.requeue_after else "success"
        metrics.RECONCILES.labels(name, outcome).inc()
        metrics.RECONCILE_ERRORS.labels(name).inc(result.failed)
        metrics.RECONCILE_TIME.labels(name).observe(seconds)
        # Gauges are registered on the first reconcile, since most of a provider's kinds never have an object.
        if not self._has_gauges:
            self._has_gauges = True
            metrics.MAX_WORKERS.labels(name).set(self._concurrency)
            metrics.ACTIVE_WORKERS.labels(name).set_function(lambda: self._queue.in_flight)
            metrics.QUEUE_DEPTH.labels(name, name).set_function(lambda: len(self._queue))

    def remove(self) -> None:
        """Unregister the metrics. The gauges refer to the queue, and so would keep a stopped controller in memory."""
        for family in (
            metrics.RECONCILES,
            metrics.RECONCILE_ERRORS,
            metrics.RECONCILE_TIME,
            metrics.MAX_WORKERS,
            metrics.ACTIVE_WORKERS,
            metrics.QUEUE_DEPTH,
        ):
            family.remove_by_labels({"controller": self._name})
