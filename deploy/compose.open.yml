# `make open-planner HOST=...` uses this: the planner on every interface, behind TLS and a token.
services:
  planner:
    user: ${CREDENTIALS_OWNER:?use make open-planner}
    environment:
      EPINAV_INSECURE: "false"
      EPINAV_CREDENTIALS: /credentials
      EPINAV_PLAIN_METRICS: "true" # their port stays on the private network
    volumes: ["./credentials/server:/credentials:ro"]
    ports: !override ["7453:7453"]
