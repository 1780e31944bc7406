"""Run every dashboard panel's queries against a Prometheus: python3 check_dashboards.py URL"""

import json
import math
import sys
import urllib.parse
import urllib.request
from pathlib import Path

DASHBOARDS = sorted((Path(__file__).parents[1] / "deploy/grafana/dashboards").glob("*.json"))


def query(url: str, expression: str) -> list[float]:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{url}/api/v1/query?{urllib.parse.urlencode({'query': expression})}", timeout=10) as answer:
        return [float(series["value"][1]) for series in json.load(answer)["data"]["result"]]


def empty_panels(url: str) -> list[str]:
    """Titles of those that would show no number. A query that Prometheus rejects raises."""
    return [
        panel["title"]
        for path in DASHBOARDS
        for panel in json.loads(path.read_text())["panels"]
        if not [value for target in panel["targets"] for value in query(url, target["expr"]) if math.isfinite(value)]
    ]


if __name__ == "__main__":
    if empty := empty_panels(sys.argv[1]):
        sys.exit(f"No data for: {', '.join(empty)}")
    print("Every panel has data")
