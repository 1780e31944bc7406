groups:
  - name: services
    rules:
      - alert: ServiceDown
        expr: up{job="epinav"} == 0
        for: 30s
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.service }} does not answer" }
      - alert: RedisUnavailable
        expr: epinav_store_up{service="filter"} == 0 and epinav_robots > 0
        for: 10s
        labels: { severity: warning }
        annotations: { summary: Robots are flying without checkpoints }
      - alert: ServiceOverloaded
        expr: sum by (service) (increase(epinav_requests_total{code="RESOURCE_EXHAUSTED"}[1m])) > 0
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.service }} is refusing work" }
      - alert: ServiceFailing
        expr: sum by (service) (increase(epinav_requests_total{code="INTERNAL"}[5m])) > 0
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.service }} has logged an internal error" }

  - name: flight
    rules:
      - alert: Collision
        expr: sum(increase(epinav_collisions_total[5m])) > 0
        labels: { severity: critical }
        annotations: { summary: A simulated drone has collided }
      - alert: FilterOverconfident
        expr: sum by (sensor) (rate(epinav_nis_sum[30s])) / sum by (sensor) (rate(epinav_nis_count[30s])) > 2
        for: 15s
        labels: { severity: warning }
        annotations: { summary: "Innovations of the {{ $labels.sensor }} are larger than the filter expects" }
      - alert: FramesRejected
        expr: |
          sum(rate(epinav_measurements_total{sensor="camera", verdict=~"bad_frame|frozen"}[30s]))
            / sum(rate(epinav_measurements_total{sensor="camera"}[30s])) > 0.2
        for: 15s
        labels: { severity: warning }
        annotations: { summary: Over a fifth of frames are spoiled or frozen }
