"""Turn trained networks into ONNX graphs."""

import copy
import logging
import warnings

import torch
from torch import Tensor, nn


def to_onnx(network: nn.Module, example: Tensor, input_name: str, output_names: list[str]) -> bytes:
    """A graph that takes any batch size."""
    return graph_of(network, {input_name: (example, ("batch",))}, output_names)


def graph_of(network: nn.Module, inputs: dict[str, tuple[Tensor, tuple[str, ...]]], output_names: list[str]) -> bytes:
    """Each input has an example, and names for its leading axes, which may then take any size.

    The examples are on the CPU. The network may be on any device, and is left as it is.
    """
    sizes = {name: torch.export.Dim(name) for _, names in inputs.values() for name in names}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists every optional package it lacks
    network = copy.deepcopy(network).cpu().eval()
    network.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        warnings.filterwarnings("ignore", "# The axis name")  # said of every axis that two inputs share
        program = torch.onnx.export(
            network,
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            output_names=output_names,
            dynamic_shapes=tuple(dict(enumerate(map(sizes.get, names))) for _, names in inputs.values()),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    # The exporter notes each node's source file and line, which would leak the trainer's paths.
    graph = proto.graph
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        item.ClearField("metadata_props")
    return bytes(proto.SerializeToString())
