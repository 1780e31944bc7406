"""The manifests, as kustomize builds them."""

import subprocess

import kubernetes_validate
import pytest
import yaml

from epinav.rpc.transport import PORTS
from support.programs import ROOT, program

VERSIONS = ("1.33", "1.37")


def built(overlay):
    command = [program("kustomize"), "build", ROOT / "deploy/kubernetes" / overlay]
    return list(yaml.safe_load_all(subprocess.run(command, capture_output=True, check=True).stdout))


def pods(resources):
    return {
        each["metadata"]["name"]: each["spec"]["template"] for each in resources if "template" in each.get("spec", ())
    }


@pytest.mark.parametrize(("overlay", "version"), list(zip(("base", "gpu"), VERSIONS, strict=True)))
def test_they_fit_kubernetes_schema(overlay, version):
    for resource in built(overlay):
        kubernetes_validate.validate(resource, version, strict=True)
    resource["spec"]["misspelt"] = 1
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(resource, version, strict=True)


def test_each_service_reaches_a_pod_that_is_probed_limited_and_confined():
    resources = built("gpu")
    services = {each["metadata"]["name"]: each["spec"] for each in resources if each["kind"] == "Service"}
    ports = {name.replace("-", "_"): service["ports"][0]["port"] for name, service in services.items()}
    assert ports == {**PORTS, "redis": 6379}
    for name, pod in pods(resources).items():
        (container,) = pod["spec"]["containers"]
        assert services[name]["selector"].items() <= pod["metadata"]["labels"].items()
        assert services[name]["ports"][0]["targetPort"] in [port["name"] for port in container["ports"]]
        assert {"readinessProbe", "livenessProbe"} <= container.keys()
        assert "memory" in container["resources"]["limits"]
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert ("nvidia.com/gpu" in container["resources"]["limits"]) == (name == "perception")
