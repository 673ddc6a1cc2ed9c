groups:
  - name: sailplane
    rules:
      - alert: SailplaneHasNoLeader
        expr: absent(leader_election_master_status{name="core"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No replica leads. Packages and Operations are not reconciled.}
      - alert: SailplaneLosesItsLease
        expr: increase(sailplane_leases_lost_total[30m]) > 2
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot renew its Lease in time. Check the API server and the CPU limit."}
      - alert: SailplaneIsOverloaded
        expr: avg_over_time(sailplane_event_loop_lag_seconds[10m]) > 1
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} falls behind. Add a replica."}
      - alert: ManagedResourcesAreNotSynced
        expr: sum by (gvk) (crossplane_managed_resource_exists - crossplane_managed_resource_synced) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Resources of {{ $labels.gvk }} are not in sync. Their condition Synced says why."}
      - alert: CloudCallsFail
        expr: sum(rate(sailplane_cloud_calls_total{result="error"}[15m])) / sum(rate(sailplane_cloud_calls_total[15m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: More than a fifth of the calls to the cloud fail.}
      - alert: SomethingKeepsCausingDrift
        expr: sum by (gvk) (increase(sailplane_drift_total[1h])) > 20
        labels: {severity: info}
        annotations: {summary: "Something else keeps changing resources of {{ $labels.gvk }}."}
