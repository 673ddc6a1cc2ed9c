"""Prometheus metrics: controller-runtime's and Crossplane's under their own names, and ours under `sailplane_`."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_CALLS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 600)
_LIFE = (1, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600)

RECONCILES = Counter("controller_runtime_reconcile", "Reconciles, by result.", ["controller", "result"])
RECONCILE_ERRORS = Counter("controller_runtime_reconcile_errors", "Failed reconciles.", ["controller"])
RECONCILE_TIME = Histogram(
    "controller_runtime_reconcile_time_seconds", "Reconcile duration.", ["controller"], buckets=_CALLS
)
ACTIVE_WORKERS = Gauge("controller_runtime_active_workers", "Reconciles in flight.", ["controller"])
MAX_WORKERS = Gauge("controller_runtime_max_concurrent_reconciles", "The worker limit.", ["controller"])
QUEUE_DEPTH = Gauge("workqueue_depth", "Objects that wait for a reconcile.", ["name", "controller"])
WEBHOOK_REQUESTS = Counter("controller_runtime_webhook_requests", "Calls of webhooks.", ["webhook", "code"])
API_REQUESTS = Counter("rest_client_requests", "Requests to the API server.", ["code", "method", "host"])
LEADER = Gauge("leader_election_master_status", "1 in the replica that manages packages.", ["name"])

MANAGED = {
    state: Gauge(
        f"crossplane_managed_resource_{state}", f"This replica's managed resources: {state}.", ["gvk"]
    )
    for state in ("exists", "ready", "synced")
}
TO_FIRST_RECONCILE, TO_READY, TO_DELETE, DRIFT_TIME = (
    Histogram(f"crossplane_managed_resource_{name}_seconds", meaning, ["gvk"], buckets=_LIFE)
    for name, meaning in (
        ("first_time_to_reconcile", "From an object's creation to its first reconcile."),
        ("first_time_to_readiness", "From an object's creation until it is first Ready."),
        ("deletion", "From an object's deletion until it is gone."),
        ("drift", "From the last observation without drift until the drift was repaired."),
    )
)
FUNCTION_REQUESTS = Counter("function_run_function_request", "Calls of functions.", ["function_name"])
FUNCTION_RESPONSES = Counter(
    "function_run_function_response", "Responses of functions.", ["function_name", "result_severity"]
)
FUNCTION_TIME = Histogram(
    "function_run_function_seconds", "Call duration.", ["function_name"], buckets=_CALLS
)

CLOUD_TIME = Histogram(
    "upjet_resource_ext_api_duration", "Seconds of operations in the cloud.", ["operation"], buckets=_CALLS
)
CLOUD_CALLS = Counter("sailplane_cloud_calls", "Operations in the cloud.", ["gvk", "operation", "result"])
DRIFT = Counter("sailplane_drift", "Updates and creates that no change of the spec caused.", ["gvk"])
SHARD_FRACTION = Gauge("sailplane_share", "This replica's shard, as a fraction of all objects.", ["pool"])
LEASES_LOST = Counter("sailplane_leases_lost", "Times that this replica could not renew its Lease in time.")
LOOP_LAG = Gauge("sailplane_event_loop_lag_seconds", "How late the event loop last was.")
TASKS = Gauge("sailplane_tasks", "Tasks of the event loop.")
