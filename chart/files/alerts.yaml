groups:
  - name: stowage
    rules:
      - alert: StowageNoLeader
        expr: absent(stowage_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Stowage operator leads. Its taints stay, gated pods wait, and sandboxed pods may be refused.
      - alert: StowagePodsStranded
        expr: max by (policy) (stowage_stranded_pods) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Pods are Pending because of the PlacementPolicy {{ $labels.policy }}. Its status names them."
      - alert: StowageEvictionHeld
        expr: max(stowage_held_evictions) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Stowage has held evictions for half an hour. The policies' notes say what they wait for.
      - alert: StowageWatchFailing
        expr: sum(rate(stowage_watch_failures_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Stowage cannot watch the API server, so it may act on an old picture of the cluster.
      - alert: StowageWebhookErrors
        expr: sum(rate(stowage_admission_duration_seconds_count{result="error"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Stowage's webhooks fail, so pods are admitted without their placement.
