"""Sessions of ONNX Runtime: on CUDA if it has that, and otherwise on the CPU."""

from typing import Any

import onnxruntime

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def onnx_session(graph: bytes, allow_cuda: bool = True) -> Any:
    options = onnxruntime.SessionOptions()
    # These networks are too small to gain from threads, and idle ones spin on cores that others need.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    providers: list[Any] = [_CPU]
    if allow_cuda and _CUDA in onnxruntime.get_available_providers():
        if hasattr(onnxruntime, "preload_dlls"):
            onnxruntime.preload_dlls()  # finds CUDA's libraries where pip put them
        providers.insert(0, (_CUDA, {"use_tf32": "0"}))  # TF32, its default, keeps only three digits
    return onnxruntime.InferenceSession(graph, options, providers=providers)


def device_of(session: Any) -> str:
    return "cuda" if _CUDA in session.get_providers() else "cpu"
