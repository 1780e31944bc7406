# A patch: what the five services have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { epinav/role: service }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "7550" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { epinav/role: service } }
          matchLabelKeys: [app.kubernetes.io/name]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: service
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError # so that `kubectl describe` says why it would not start
          envFrom: [{ configMapRef: { name: settings } }]
          env:
            - name: EPINAV_REDIS_URL
              valueFrom: { secretKeyRef: { name: redis, key: url } }
          ports:
            - { name: grpc, containerPort: 7450 }
            - { name: metrics, containerPort: 7550 }
          # The kubelet's gRPC probe speaks no TLS, so the probes ask the metrics port.
          startupProbe:
            exec: { command: [python, -S, /usr/local/bin/healthcheck.py, "7550"] }
            periodSeconds: 3
            timeoutSeconds: 4
            failureThreshold: 60
          readinessProbe:
            exec: { command: [python, -S, /usr/local/bin/healthcheck.py, "7550"] }
            periodSeconds: 10
            timeoutSeconds: 4
          livenessProbe:
            httpGet: { path: "/metrics?name[]=epinav_ready", port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: credentials, mountPath: /credentials, readOnly: true }]
      volumes:
        - name: credentials
          secret: { secretName: credentials, defaultMode: 288 } # 0440
