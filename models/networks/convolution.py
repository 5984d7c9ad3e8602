"""A convolution whose kernel's gradient is one matrix product, for CPUs that multiply bfloat16.

There, TensorFlow's own kernel gradient runs at a third of the speed of its matrix product.
"""

from typing import Any

import numpy as np

from lbp3d.models.networks.backend import keras

ops = keras.ops


def same_padding(size: int, side: int, stride: int) -> tuple[int, int]:
    """Keras pads "same" convolutions just enough to give their output, with the odd pixel at the end."""
    needed = max((size - 1) // stride * stride + side - size, 0)
    return needed // 2, needed - needed // 2


class WindowConv2D(keras.layers.Conv2D):
    """`Conv2D` with "same" padding and a ReLU, for square images. Values and gradients are the same."""

    def call(self, inputs: Any) -> Any:
        (_, size, _, _), side, stride = inputs.shape, self.kernel_size[0], self.strides[0]
        if size % stride:
            return super().call(inputs)
        kernel, bias = (ops.cast(weight, self.compute_dtype) for weight in (self.kernel, self.bias))
        if side == stride:
            # Windows that tile the image are a mere reordering of it, and then need no convolution at all.
            tiles = ops.reshape(inputs, (-1, side, size // side, side * inputs.shape[3]))
            tiles = ops.transpose(tiles, (0, 2, 1, 3))
            inputs = ops.reshape(tiles, (-1, size // side, size // side, side * side * inputs.shape[3]))
            return ops.relu(ops.conv(inputs, ops.reshape(kernel, (1, 1, -1, self.filters))) + bias)

        @ops.custom_gradient
        def convolve(images: Any, kernel: Any, bias: Any) -> Any:
            outputs = ops.relu(self.convolution_op(images, kernel) + bias)

            def gradients(upstream: Any) -> tuple[Any, Any, Any]:
                slopes = upstream * ops.sign(outputs)
                rows = ops.reshape(slopes, (-1, self.filters))
                of_images = ops.conv_transpose(slopes, kernel, stride, "same")
                of_kernel = ops.transpose(ops.matmul(ops.transpose(rows), self._windows(images)))
                of_bias = ops.matmul(ops.ones_like(rows[None, :, 0]), rows)[0]
                return of_images, ops.reshape(of_kernel, kernel.shape), of_bias

            return outputs, gradients

        return convolve(inputs, kernel, bias)

    def _windows(self, images: Any) -> Any:
        """A row for each output pixel, of the inputs that it saw, in the kernel's order."""
        (_, size, _, channels), side, stride = images.shape, self.kernel_size[0], self.strides[0]
        margins = same_padding(size, side, stride)
        width = size + sum(margins)
        pixels = ops.reshape(ops.pad(images, [(0, 0), margins, margins, (0, 0)]), (-1, width**2, channels))
        lines = np.arange(0, size, stride)[:, None] + np.arange(side)
        places = (lines[:, None, :, None] * width + lines[None, :, None, :]).ravel()
        return ops.reshape(ops.take(pixels, places, axis=1), (-1, side * side * channels))
