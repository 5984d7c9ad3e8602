"""Runs exported networks on ONNX Runtime, so that recognition never imports TensorFlow."""

import os

import numpy as np

from lbp3d.errors import InputError

# ONNX Runtime would otherwise save a device ID and report its use to its maker. It reads this at import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
# A tensor names an outside file under this key. Protobuf stores it verbatim after its length, 8, whose last
# byte is 0 if the length is padded. Longer text that holds the word does not match.
_EXTERNAL_DATA_KEYS = (b"\x08location", b"\x00location")


class Network:
    """One exported network: float32 images (N, S, S, C) to features (N, D).

    A call uses one core and releases the GIL, so callers spread batches over threads.
    """

    def __init__(self, exported: bytes, source: str = "model") -> None:
        import onnxruntime

        if any(key in exported for key in _EXTERNAL_DATA_KEYS):
            raise InputError(f"{source}: refused, because a network refers to other files; restore the model")
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        self._broken = f"{source}: damaged model (a network cannot be run); restore it from a copy"
        try:
            self._session = onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
            (self._input,) = self._session.get_inputs()
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(self._broken) from error

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        inputs = np.ascontiguousarray(inputs, np.float32)
        self._check_shape(inputs.shape)
        try:
            return self._session.run(None, {self._input.name: inputs})[0]
        except Exception as error:
            raise InputError(self._broken) from error

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        wanted = [size if isinstance(size, int) else "any" for size in self._input.shape]
        fits = len(shape) == len(wanted) and all(b in (a, "any") for a, b in zip(shape, wanted, strict=True))
        if wanted and not fits:  # A network need not declare a shape.
            raise InputError(
                f"images: got shape {shape}, but the network takes ({', '.join(map(str, wanted))}); "
                "pass a stack of images drawn with the model's recipe"
            )
