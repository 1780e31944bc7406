# docker compose -f docker-compose.yml -f deploy/compose.airsim.yml run --rm race
# Races and flights use an AirSim on the host. It must listen on an address that containers can reach.
x-in-airsim: &in-airsim
  environment:
    EPINAV_SIM: airsim://host.docker.internal:${EPINAV_AIRSIM_PORT:-41451}?${EPINAV_AIRSIM_OPTIONS:-}

services:
  sim-bridge:
    extra_hosts: ["host.docker.internal:host-gateway"]
    environment:
      EPINAV_ALLOW_SIM: airsim://host.docker.internal:${EPINAV_AIRSIM_PORT:-41451}
  race: *in-airsim
  fly: *in-airsim
