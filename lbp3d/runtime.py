"""Runs exported networks on ONNX Runtime, so that recognition never imports TensorFlow."""

import numpy as np

from lbp3d.errors import InputError


class Network:
    """One exported network: float32 images (N, S, S, C) to features (N, D).

    A call uses one core and releases the GIL, so callers spread batches over threads.
    """

    def __init__(self, exported: bytes) -> None:
        import onnxruntime

        # An ONNX tensor names an outside file under this key, which protobuf can only store verbatim.
        if b"location" in exported:
            raise InputError("a network refers to other files; use a model that lbp3d wrote")
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(exported, options, ["CPUExecutionProvider"])
            (self._input,) = self._session.get_inputs()
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError("a network cannot be run; the model is damaged, so restore it") from error

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._input.name: np.ascontiguousarray(inputs, np.float32)})[0]
