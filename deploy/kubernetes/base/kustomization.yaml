# The secrets `credentials` and `redis` are yours to make: see docs/fleets.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: epinav
resources: [perception.yaml, filter.yaml, planner.yaml, costmap.yaml, sim-bridge.yaml, redis.yaml]
patches:
  - path: every-service.yaml
    target: { kind: Deployment, labelSelector: epinav/role=service }
configMapGenerator:
  - name: settings
    literals:
      - EPINAV_HOST=0.0.0.0
      - EPINAV_PORT=7450
      - EPINAV_CREDENTIALS=/credentials
      - EPINAV_PLAIN_METRICS=true
