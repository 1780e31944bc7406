"""A stand-in for a GPU: the CPU's own tensors, marked as being elsewhere, and refused wherever CUDA would refuse them.

It shows that code puts every tensor where it belongs. It says nothing of CUDA's kernels, rounding or speed.
"""

import warnings
from types import SimpleNamespace

import onnx
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("cuda")
_INDEXING = ("__getitem__", "__setitem__")


def is_away(value):
    return isinstance(value, Tensor) and getattr(value, "is_away", False)


def _marked(result, away):
    for tensor in tree_leaves(result):
        if isinstance(tensor, Tensor):
            tensor.is_away = away
    return result


def _is_cuda(value):
    return isinstance(value, torch.device | str) and str(value).startswith("cuda")


class SecondDevice(TorchFunctionMode):
    """Within it, `DEVICE` works. `calls` counts the operations that ran there."""

    calls = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        if name == "_parse_to":
            return function(*args, **kwargs)
        if function == Tensor.device.__get__ and is_away(args[0]):
            return DEVICE
        if function == Tensor.data.__set__:  # how a module moves its parameters
            return function(_marked(args[0], is_away(args[1])), args[1])
        if name in ("numpy", "__array__") and is_away(args[0]):
            raise TypeError("can't convert a cuda tensor to numpy")
        if name == "cpu" or (name == "to" and any(str(each) == "cpu" for each in args[1:2])):
            return _marked(function(args[0].clone(), *args[1:], **kwargs), False)
        if _is_cuda(kwargs.get("device")):
            return _marked(function(*args, **kwargs | {"device": "cpu"}).clone(), True)
        if name == "to" and any(map(_is_cuda, args[1:2])):
            return _marked(function(args[0].clone(), "cpu", *args[2:], **kwargs), True)
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, Tensor)]
        if not any(map(is_away, tensors)):
            return function(*args, **kwargs)
        if name in ("copy_", "__deepcopy__", "_has_compatible_shallow_copy_type"):
            return function(*args, **kwargs)
        # CUDA takes scalars from the CPU, and indices into its own tensors.
        placed = [args[0], *args[2:]] if name in _INDEXING else tensors
        if any(isinstance(each, Tensor) and not is_away(each) and each.dim() for each in placed):
            raise RuntimeError(f"{name} was given tensors on two devices")
        self.calls += 1
        return _marked(function(*args, **kwargs), True)


def _export(network, examples, **_):
    """An empty graph. Tracing takes seconds, and is the same on any machine once all is on the CPU."""
    assert not any(map(is_away, [*network.parameters(), *network.buffers(), *examples]))
    return SimpleNamespace(model_proto=onnx.ModelProto())


def pretend(monkeypatch):
    """A `SecondDevice` to enter, in which training is in float32 and exports nothing."""
    warnings.filterwarnings("ignore", "CUDA is not available|User provided device_type of 'cuda'")
    monkeypatch.setattr(torch.onnx, "export", _export)
    monkeypatch.setattr("epinav.perception.optimise.fast_dtype", lambda _: torch.float32)
    return SecondDevice()
