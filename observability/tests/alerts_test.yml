# Each alert fires for a troubled pool, and not for a calm one or for a blip.
rule_files: [../prometheus/alerts.yml]
tests:
  - name: exhaustion
    interval: 30s
    input_series:
      - {series: 'lumapool_waiters{pool="full"}', values: 3x10}
      - {series: 'lumapool_connections{pool="full",state="active"}', values: 10 10 10 9 10x6}
      - {series: 'lumapool_max_connections{pool="full"}', values: 10x10}
      - {series: 'lumapool_waiters{pool="blip"}', values: 0 0 3 3 0 3 3 0 0 0}
      - {series: 'lumapool_connections{pool="blip",state="active"}', values: 10x10}
      - {series: 'lumapool_max_connections{pool="blip"}', values: 10x10}
      - {series: 'lumapool_waiters{pool="unreachable"}', values: 3x10}
      - {series: 'lumapool_connections{pool="unreachable",state="active"}', values: 0x10}
      - {series: 'lumapool_max_connections{pool="unreachable"}', values: 10x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: LumapoolExhausted}
      - eval_time: 3m
        alertname: LumapoolExhausted
        exp_alerts:
          - exp_labels: {pool: full, severity: warning}
            exp_annotations:
              summary: Pool full has lent every connection, and callers wait.
              action: See on the status page what holds them, before you raise maximum_pool_size.

  - name: failing borrows
    interval: 1m
    input_series:
      - {series: 'lumapool_timeouts_total{pool="shop"}', values: 7 7 8x10}
      - {series: 'lumapool_refusals_total{pool="shop"}', values: 0x12}
    alert_rule_test:
      - {eval_time: 1m, alertname: LumapoolBorrowsFailing}
      - eval_time: 2m
        alertname: LumapoolBorrowsFailing
        exp_alerts:
          - exp_labels: {pool: shop, severity: critical}
            exp_annotations:
              summary: Callers of pool shop get no connection.
              action: Read their TimeoutError, which names the holders or the failing connect.
      - {eval_time: 10m, alertname: LumapoolBorrowsFailing}

  - name: failing connects
    interval: 30s
    input_series:
      - {series: 'lumapool_connect_failures_total{pool="down"}', values: 0+5x12}
      - {series: 'lumapool_connect_failures_total{pool="restarted"}', values: 0 0 9x10}
    alert_rule_test:
      - eval_time: 4m
        alertname: LumapoolConnectsFailing
        exp_alerts:
          - exp_labels: {pool: down, severity: critical}
            exp_annotations:
              summary: Pool down keeps failing to connect.
              action: Read the driver's reason on the status page or in the log.

  - name: leaks
    interval: 1m
    input_series:
      - {series: 'lumapool_leaks_total{pool="detected"}', values: 0x8 1x4}
      - {series: 'lumapool_longest_hold_seconds{pool="undetected"}', values: 0+60x12}
      - {series: 'lumapool_leaks_total{pool="calm"}', values: 2x12}
      - {series: 'lumapool_longest_hold_seconds{pool="calm"}', values: 5x12}
    alert_rule_test:
      - {eval_time: 5m, alertname: LumapoolLeak}
      - eval_time: 11m
        alertname: LumapoolLeak
        exp_alerts:
          - exp_labels: {pool: detected, severity: warning}
            exp_annotations:
              summary: A connection of pool detected was not returned in time.
              action: See on the status page where it was borrowed.
          - exp_labels: {pool: undetected, severity: warning}
            exp_annotations:
              summary: A connection of pool undetected was not returned in time.
              action: See on the status page where it was borrowed.

  - name: churn
    interval: 1m
    input_series:
      - {series: 'lumapool_connections_closed_total{pool="busy",reason="lost"}', values: 0+2x25}
      - {series: 'lumapool_connections_closed_total{pool="busy",reason="unclean"}', values: 0+2x25}
      - {series: 'lumapool_max_connections{pool="busy"}', values: 10x25}
      - {series: 'lumapool_connections_closed_total{pool="calm",reason="idle"}', values: 0+1x25}
      - {series: 'lumapool_max_connections{pool="calm"}', values: 10x25}
    alert_rule_test:
      - eval_time: 20m
        alertname: LumapoolChurn
        exp_alerts:
          - exp_labels: {pool: busy, severity: warning}
            exp_annotations:
              summary: Pool busy keeps replacing its connections.
              action: Look at the reason label of lumapool_connections_closed_total.

  - name: the manual's query names a statement's load by its text
    interval: 1m
    input_series:
      - {series: 'lumapool_sql_seconds_sum{pool="shop",sql_id="7"}', values: 0+30x10}
      - {series: 'lumapool_sql_info{pool="shop",sql_id="7",sql="SELECT ?"}', values: 1x10}
    promql_expr_test:
      - eval_time: 10m
        expr: >-
          rate(lumapool_sql_seconds_sum[5m]) * ignoring (sql) group_left (sql) lumapool_sql_info
        exp_samples:
          - {labels: '{pool="shop",sql_id="7",sql="SELECT ?"}', value: 0.5}
