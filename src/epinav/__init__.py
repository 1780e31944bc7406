"""Robot navigation that knows where its learned perception is wrong."""

import os

# ONNX Runtime reports its use to its makers unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
