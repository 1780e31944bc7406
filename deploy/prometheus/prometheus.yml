global:
  scrape_interval: 2s
  evaluation_interval: 5s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: epinav
    static_configs:
      - { targets: ["perception:7551"], labels: { service: perception } }
      - { targets: ["filter:7552"], labels: { service: filter } }
      - { targets: ["planner:7553"], labels: { service: planner } }
      - { targets: ["costmap:7554"], labels: { service: costmap } }
      - { targets: ["sim-bridge:7555"], labels: { service: sim_bridge } }
