"""Architectures, losses, the optimiser, and export to ONNX."""
