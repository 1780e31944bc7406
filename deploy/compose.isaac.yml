# docker compose -f docker-compose.yml -f deploy/compose.isaac.yml run --rm walk --robot go2
# Walks drive the robot that an Isaac publisher streams: one on the host, or the `isaac` service below.
services:
  walk:
    environment:
      EPINAV_WALK_SIM: isaac://?${EPINAV_ISAAC_OPTIONS:-}

  isaac:
    profiles: [isaac]
    image: ${ISAAC_LAB_IMAGE:-nvcr.io/nvidia/isaac-lab:2.3.2}
    environment:
      ACCEPT_EULA: ${ACCEPT_EULA:-N} # NVIDIA's licence is yours to accept
      PYTHONPATH: /epinav/src
    entrypoint:
      - bash
      - -c
      - >-
        /workspace/isaaclab/isaaclab.sh -p -m pip install grpcio &&
        exec /workspace/isaaclab/isaaclab.sh -p /epinav/isaac_go2.py --policy /epinav/policy.pt --bridge sim-bridge:7455 "$$@"
      - isaac
    command: [--headless]
    volumes:
      - ./src:/epinav/src:ro
      - ./examples/isaac_go2.py:/epinav/isaac_go2.py:ro
      - type: bind
        source: ${EPINAV_ISAAC_POLICY:-./policy.pt}
        target: /epinav/policy.pt
        read_only: true
        bind: { create_host_path: false }
    depends_on: { sim-bridge: { condition: service_healthy } }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
