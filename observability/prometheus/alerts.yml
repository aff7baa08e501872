# Alert rules for lumapool's own metric names. List this file under rule_files in prometheus.yml.
groups:
  - name: lumapool
    rules:
      - alert: LumapoolExhausted
        expr: |
          lumapool_waiters > 0
          and (max_over_time(lumapool_connections{state="active"}[1m])
               >= ignoring (state) lumapool_max_connections)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} has lent every connection, and callers wait.
          action: See on the status page what holds them, before you raise maximum_pool_size.

      - alert: LumapoolBorrowsFailing
        expr: increase(lumapool_timeouts_total[5m]) + increase(lumapool_refusals_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Callers of pool {{ $labels.pool }} get no connection.
          action: Read their TimeoutError, which names the holders or the failing connect.

      - alert: LumapoolConnectsFailing
        expr: increase(lumapool_connect_failures_total[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Pool {{ $labels.pool }} keeps failing to connect.
          action: Read the driver's reason on the status page or in the log.

      - alert: LumapoolLeak
        expr: increase(lumapool_leaks_total[10m]) > 0 or lumapool_longest_hold_seconds > 600
        labels: {severity: warning}
        annotations:
          summary: A connection of pool {{ $labels.pool }} was not returned in time.
          action: See on the status page where it was borrowed.

      # With default settings, a pool closes less than half as many for age and idleness.
      - alert: LumapoolChurn
        expr: |
          sum without (reason) (increase(lumapool_connections_closed_total[10m]))
            > 3 * lumapool_max_connections
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Pool {{ $labels.pool }} keeps replacing its connections.
          action: Look at the reason label of lumapool_connections_closed_total.
