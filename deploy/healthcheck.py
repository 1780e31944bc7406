"""A container's health check: healthcheck.py METRICS_PORT. Far cheaper than starting gRPC every few seconds."""

import http.client
import sys

connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=3)
connection.request("GET", "/metrics?name[]=epinav_ready")
sys.exit(b"\nepinav_ready 1" not in connection.getresponse().read())
