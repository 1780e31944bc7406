"""Turn trained networks into ONNX graphs."""

import logging
import warnings

import torch
from torch import Tensor, nn


def to_onnx(network: nn.Module, example: Tensor, input_name: str, output_names: list[str]) -> bytes:
    """A graph that takes any batch size."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists every optional package it lacks
    network = network.cpu().to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (example,),
            input_names=[input_name],
            output_names=output_names,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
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
