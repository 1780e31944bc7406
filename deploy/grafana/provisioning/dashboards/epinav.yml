apiVersion: 1
providers:
  - name: epinav
    type: file
    options:
      path: /etc/grafana/dashboards
