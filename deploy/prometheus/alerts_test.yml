# promtool test rules deploy/prometheus/alerts_test.yml
# Everything is well for a minute, then everything goes wrong.
rule_files: [alerts.yml]
evaluation_interval: 5s
tests:
  - interval: 5s
    input_series:
      - { series: 'up{job="epinav", service="planner"}', values: 1x12 0x24 }
      - { series: 'up{job="epinav", service="costmap"}', values: 1x4 0x2 1x30 }
      - { series: 'epinav_store_up{service="filter"}', values: 1x12 0x24 }
      - { series: 'epinav_robots{service="filter"}', values: 1x36 }
      - { series: 'epinav_requests_total{service="planner", code="RESOURCE_EXHAUSTED"}', values: 0x12 1+1x24 }
      - { series: 'epinav_requests_total{service="filter", code="INTERNAL"}', values: 0x12 1x24 }
      - { series: 'epinav_requests_total{service="filter", code="OK"}', values: 0+250x36 }
      - { series: epinav_collisions_total, values: 0x12 1x24 }
      - { series: 'epinav_nis_sum{sensor="camera"}', values: 0+100x12 1600+400x24 }
      - { series: 'epinav_nis_count{sensor="camera"}', values: 0+100x36 }
      - { series: 'epinav_measurements_total{sensor="camera", verdict="fused"}', values: 0+100x36 }
      - { series: 'epinav_measurements_total{sensor="camera", verdict="bad_frame"}', values: 0+1x12 62+50x24 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: [] }
    alert_rule_test:
      - alertname: ServiceDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: epinav, service: planner }
            exp_annotations: { summary: planner does not answer }
      - alertname: RedisUnavailable
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, service: filter }
            exp_annotations: { summary: Robots are flying without checkpoints }
      - alertname: ServiceOverloaded
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, service: planner }
            exp_annotations: { summary: planner is refusing work }
      - alertname: ServiceFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, service: filter }
            exp_annotations: { summary: filter has logged an internal error }
      - alertname: Collision
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: A simulated drone has collided }
      - alertname: FilterOverconfident
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning, sensor: camera }
            exp_annotations: { summary: Innovations of the camera are larger than the filter expects }
      - alertname: FramesRejected
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: Over a fifth of frames are spoiled or frozen }
