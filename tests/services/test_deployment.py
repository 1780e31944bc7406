"""The files that Docker, Prometheus and Grafana read. `scripts/check-stack` runs the containers themselves."""

import itertools
import json
import subprocess
import sys
import tomllib
from typing import Annotated, Literal

import pytest
import redis
import yaml
from pydantic import BaseModel, Field

from scripts.check_dashboards import DASHBOARDS
from support.programs import ROOT, Redis, program


class GridPos(BaseModel):
    h: Annotated[int, Field(gt=0)]
    w: Annotated[int, Field(gt=0, le=24)]
    x: Annotated[int, Field(ge=0, lt=24)]
    y: Annotated[int, Field(ge=0)]

    def cells(self):
        return itertools.product(range(self.x, self.x + self.w), range(self.y, self.y + self.h))


class Threshold(BaseModel, extra="forbid"):
    color: str
    value: float | None


class Thresholds(BaseModel, extra="forbid"):
    mode: Literal["absolute", "percentage"]
    steps: list[Threshold]


class FieldConfig(BaseModel, extra="forbid"):
    unit: str
    thresholds: Thresholds
    decimals: int | None = None
    min: float | None = None


class FieldConfigSource(BaseModel, extra="forbid"):
    defaults: FieldConfig
    overrides: list


class Panel(BaseModel, extra="forbid"):
    id: int
    type: Literal["stat", "timeseries"]
    title: str
    description: str
    datasource: dict[Literal["type", "uid"], str]
    gridPos: GridPos
    fieldConfig: FieldConfigSource
    targets: list[dict[Literal["refId", "expr", "legendFormat"], str]]
    options: dict | None = None


class Dashboard(BaseModel, extra="forbid"):
    """The part of Grafana's schema (kinds/dashboard/dashboard_kind.cue) that ours use."""

    uid: Annotated[str, Field(min_length=8, max_length=40)]
    title: str
    tags: list[str]
    schemaVersion: Annotated[int, Field(ge=36)]
    editable: bool
    graphTooltip: Literal[0, 1, 2]
    refresh: str
    time: dict[Literal["from", "to"], str]
    links: list[dict]
    panels: list[Panel]


@pytest.mark.parametrize("path", DASHBOARDS, ids=lambda path: path.stem)
def test_a_dashboard_fits_grafanas_schema(path):
    panels = Dashboard.model_validate(json.loads(path.read_text()), strict=True).panels
    (source,) = yaml.safe_load((ROOT / "deploy/grafana/provisioning/datasources/prometheus.yml").read_text())[
        "datasources"
    ]
    cells = [cell for panel in panels for cell in panel.gridPos.cells()]
    assert len(cells) == len(set(cells)), "panels overlap"
    assert len({panel.id for panel in panels}) == len(panels)
    assert all(panel.datasource == {"type": source["type"], "uid": source["uid"]} for panel in panels)


@pytest.mark.parametrize("arguments", ["check config prometheus.yml", "test rules alerts_test.yml"])
def test_promtool_passes(arguments):
    command = [program("promtool"), *arguments.split()]
    result = subprocess.run(command, cwd=ROOT / "deploy/prometheus", capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_compose_publishes_only_on_loopback_and_never_redis():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    published = {name: service.get("ports", []) for name, service in services.items()}
    assert {port.split(":")[0] for ports in published.values() for port in ports} == {"127.0.0.1"}
    assert published["redis"] == []


def test_composes_redis_opens_a_snapshot_and_keeps_each_write(tmp_path):
    *shell, script = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["redis"]["command"]
    with Redis(tmp_path) as store, redis.from_url(store.url) as client:
        client.set("in the snapshot", 1)
        client.save()
        store.command = [*shell, f"{script} --bind 127.0.0.1 --port {store.port}"]
        for key in ("first", "second"):
            store.kill()
            store.start()
            client.set(key, 1)
        assert set(client.keys()) == {b"in the snapshot", b"first", b"second"}


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    roots = {"epinav": ROOT / "src/epinav", "epinav_services": ROOT / "services"}
    found = [
        (name, *file.relative_to(root).parts[:-1]) for name, root in roots.items() for file in root.rglob("__init__.py")
    ]
    assert sorted(listed) == sorted(".".join(parts) for parts in found)


def test_the_client_loads_nothing_heavy():
    script = "import sys, epinav.client; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "grpc" in loaded
    assert not loaded & {"casadi", "numba", "onnxruntime", "pydantic", "scipy", "torch"}
