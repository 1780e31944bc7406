# `docker compose up` starts everything and flies one race. Settings are in .env.example.
name: epinav

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  args:
    PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.11.13-slim-bookworm}

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local }

# Inputs keep their path under /input, so that reports show their own names. a/b/c/d leaves room for ../
x-model: &model
  type: bind
  source: ${EPINAV_MODEL_DIR:-./src/epinav/models/bundled/epistemic}
  target: &model-path /input/a/b/c/d/${EPINAV_MODEL_DIR:-epistemic}
  read_only: true
  bind: { create_host_path: false }

x-foothold-model: &foothold-model
  <<: *model
  source: ${EPINAV_FOOTHOLD_MODEL_DIR:-./src/epinav/models/bundled/broad}
  target: &foothold-model-path /input/a/b/c/d/${EPINAV_FOOTHOLD_MODEL_DIR:-broad}

x-reactive-model: &reactive-model
  <<: *model
  source: ${EPINAV_REACTIVE_MODEL_DIR:-./src/epinav/models/bundled/reactive}
  target: &reactive-model-path /input/a/b/c/d/${EPINAV_REACTIVE_MODEL_DIR:-reactive}

x-service: &service
  <<: *confined
  restart: unless-stopped
  volumes: [*model, *foothold-model, *reactive-model]
  environment:
    # Plain text on the private network only: every port is published on loopback.
    EPINAV_HOST: 0.0.0.0
    EPINAV_INSECURE: "true"
    EPINAV_MODEL: *model-path
    EPINAV_FOOTHOLD_MODEL: *foothold-model-path
    EPINAV_REACTIVE_MODEL: *reactive-model-path
    EPINAV_REDIS_URL: redis://redis:6379
    EPINAV_ALLOW_FAILED_MODEL: ${EPINAV_ALLOW_FAILED_MODEL:-}

x-healthy: &healthy { condition: service_healthy }

x-runs: &runs { type: bind, source: "${EPINAV_RUNS:-./runs}", target: /runs, bind: { create_host_path: false } }

x-run: &run
  <<: *confined
  build: { <<: *build, target: race }
  cap_add: [CHOWN, DAC_OVERRIDE, KILL, SETGID, SETUID] # for deploy/run_as_owner.py; the run itself has none
  environment:
    RUNS_ON_HOST: ${EPINAV_RUNS:-./runs}
    EPINAV_ALLOW_FAILED_MODEL: ${EPINAV_ALLOW_FAILED_MODEL:-}

services:
  perception:
    <<: *service
    build: { <<: *build, target: perception }
    ports: ["127.0.0.1:7451:7451"]

  filter:
    <<: *service
    build: { <<: *build, target: filter }
    ports: ["127.0.0.1:7452:7452"]
    networks: [default, store]

  planner:
    <<: *service
    build: { <<: *build, target: planner }
    ports: ["127.0.0.1:7453:7453"]

  costmap:
    <<: *service
    build: { <<: *build, target: costmap }
    ports: ["127.0.0.1:7454:7454"]
    networks: [default, store]

  sim-bridge:
    <<: *service
    build: { <<: *build, target: sim-bridge }
    ports: ["127.0.0.1:7455:7455"]
    volumes: []

  redis:
    <<: *confined
    image: ${REDIS_IMAGE:-redis:7.4.2-alpine}
    user: "65534:65534"
    restart: unless-stopped
    working_dir: /tmp
    command: # A write is on disk before it is acknowledged. A volume that has only a snapshot starts from that.
      - sh
      - -c
      - >-
        [ -e appendonlydir ] || [ ! -e dump.rdb ] || cp dump.rdb appendonly.aof;
        exec redis-server --protected-mode no --save '' --appendonly yes --appendfsync always
        --maxmemory 256mb --maxmemory-policy volatile-lru
    volumes: ["redis:/tmp"] # any user may write to /tmp in any image, and a new volume inherits that
    networks: [store]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }

  prometheus:
    <<: *confined
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v2.55.1}
    user: "65534:65534"
    restart: unless-stopped
    command: --config.file=/etc/epinav/prometheus.yml --storage.tsdb.path=/tmp/prometheus --storage.tsdb.retention.size=1GB
    volumes: ["./deploy/prometheus:/etc/epinav:ro", "prometheus:/tmp"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck: { test: [CMD, promtool, query, instant, "http://127.0.0.1:9090", "1"], interval: 5s }

  grafana:
    <<: *confined
    image: ${GRAFANA_IMAGE:-grafana/grafana:11.6.0}
    restart: unless-stopped
    environment:
      # Anyone on this machine may look. There is no account, and so no password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/flight.json
    volumes:
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    healthcheck: { test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"], interval: 5s, start_period: 60s }

  race:
    <<: *run
    entrypoint: >- # so that options given to `docker compose run race` add to these
      python /usr/local/bin/run_as_owner.py race
      --remote --service perception=perception:7451 --service filter=filter:7452 --service planner=planner:7453
      --service costmap=costmap:7454 --service sim_bridge=sim-bridge:7455
      --model "/input/a/b/c/d/${EPINAV_MODEL_DIR:-epistemic}" --track "/input/a/b/c/d/${EPINAV_TRACK:-meadow.csv}"
      --seed ${EPINAV_SEED:-0} ${EPINAV_LAPS:+--laps} ${EPINAV_LAPS:-} ${EPINAV_RACE_OPTIONS:-}
    volumes:
      - *model
      - type: bind
        source: ${EPINAV_TRACK:-./src/epinav/formats/tracks/meadow.csv}
        target: /input/a/b/c/d/${EPINAV_TRACK:-meadow.csv}
        read_only: true
        bind: { create_host_path: false }
      - *runs
    depends_on:
      perception: *healthy
      filter: *healthy
      planner: *healthy
      costmap: *healthy
      sim-bridge: *healthy
      redis: *healthy
      prometheus: *healthy

  fly:
    <<: *run
    profiles: [reactive]
    entrypoint: >-
      python /usr/local/bin/run_as_owner.py fly
      --remote --service perception=perception:7451 --service planner=planner:7453 --service sim_bridge=sim-bridge:7455
      --model "/input/a/b/c/d/${EPINAV_REACTIVE_MODEL_DIR:-reactive}" --seed ${EPINAV_SEED:-0} ${EPINAV_FLY_OPTIONS:-}
    volumes: [*reactive-model, *runs]
    depends_on: { perception: *healthy, planner: *healthy, sim-bridge: *healthy, prometheus: *healthy }

  walk:
    <<: *run
    profiles: [legged]
    entrypoint: >-
      python /usr/local/bin/run_as_owner.py walk
      --remote --service planner=planner:7453 --service costmap=costmap:7454 --service sim_bridge=sim-bridge:7455
      --model "/input/a/b/c/d/${EPINAV_FOOTHOLD_MODEL_DIR:-broad}"
      --terrain "${EPINAV_TERRAIN_FILE:+/input/a/b/c/d/}${EPINAV_TERRAIN_FILE:-course}"
      --seed ${EPINAV_SEED:-0} ${EPINAV_WALK_OPTIONS:-}
    volumes:
      - *foothold-model
      - <<: *model
        source: ${EPINAV_TERRAIN_FILE:-/dev/null}
        target: /input/a/b/c/d/${EPINAV_TERRAIN_FILE:-no-map}
      - *runs
    depends_on: { planner: *healthy, costmap: *healthy, sim-bridge: *healthy, redis: *healthy, prometheus: *healthy }

networks:
  store: { internal: true }

volumes:
  redis:
  prometheus:
