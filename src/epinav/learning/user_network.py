"""The user's pose network as one ONNX graph."""

from pathlib import Path
from typing import Any

from epinav.core.errors import InputError
from epinav.models.conventions import Conventions
from epinav.models.runtime import onnx_session

MOST_BYTES = 1 << 30


def open_network(perception: Any, conventions: Conventions, shape: tuple[int, int, int]) -> tuple[bytes, Any]:
    """Its graph and session. `perception` is a file's path, or a torch module; `shape` is the images'."""
    if not isinstance(perception, str | Path):
        graph = _exported(perception, conventions, shape)
        return graph, onnx_session(graph)
    import onnx

    path = Path(perception)
    if not path.is_file():
        raise InputError(f"{path} is a folder, not an ONNX file" if path.is_dir() else f"{path} does not exist")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than the limit of {MOST_BYTES >> 30} GB")
    try:
        graph = onnx.load(path, format="protobuf").SerializeToString()  # with any weights that lie beside it
        return graph, onnx_session(graph)
    except Exception as error:  # neither library has a base class for its errors
        raise InputError(
            f"{path} is no ONNX network that can be run ({str(error)[:200]}); "
            "export a torch module with torch.onnx.export, or pass it to epinav.learning.train_model"
        ) from error


def _exported(module: Any, conventions: Conventions, shape: tuple[int, int, int]) -> bytes:
    import copy

    import torch

    from epinav.perception.export import to_onnx

    if not isinstance(module, torch.nn.Module):
        raise InputError(f"perception must be an ONNX file or a torch module, got {type(module).__name__}")
    width, height = conventions.input_size or shape[1::-1]
    is_grey = conventions.channel_order == "grey" if conventions.channel_order else shape[2] == 1
    example, module = torch.zeros(2, 1 if is_grey else 3, height, width), copy.deepcopy(module).cpu().eval()
    try:
        module(example)
    except RuntimeError as error:
        raise InputError(
            f"the module does not take images of shape {tuple(example.shape)} ({str(error)[:200]}): "
            "set input_size and channel_order in its conventions"
        ) from error
    return to_onnx(module, example, "images", [])
