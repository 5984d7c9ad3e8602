"""The Muon optimiser (Jordan et al. 2024), for convolutions as well as the matrices that Keras's covers."""

from typing import Any

from lbp3d.models.networks.backend import keras

ops = keras.ops


class Muon(keras.optimizers.Optimizer):
    """Moves each kernel along its orthogonalised momentum, and other weights as Adam does.

    Every direction of a kernel then learns at one pace, which a network with no batch normalisation needs.
    Kernel steps are scaled to the size of Adam's, so that one learning rate serves both.
    """

    MOMENTUM, SQUARE_DECAY = 0.9, 0.99

    def __init__(self, learning_rate: float, matmul_dtype: str = "float32", **options: Any) -> None:
        super().__init__(learning_rate=learning_rate, **options)
        self.matmul_dtype = matmul_dtype

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._means = [self.add_variable_from_reference(variable, "mean") for variable in variables]
        self._squares = [
            None if variable.name == "kernel" else self.add_variable_from_reference(variable, "square")
            for variable in variables
        ]

    def update_step(self, gradient: Any, variable: keras.Variable, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        mean, square = self._means[index], self._squares[index]
        self.assign_add(mean, (gradient - mean) * (1 - self.MOMENTUM))
        if square is None:
            step = self._orthogonalised(gradient + (mean - gradient) * self.MOMENTUM)
        else:
            self.assign_add(square, (ops.square(gradient) - square) * (1 - self.SQUARE_DECAY))
            step = mean / (ops.sqrt(square) + 1e-8)
        self.assign_sub(variable, step * learning_rate)

    def _orthogonalised(self, kernel: Any) -> Any:
        matrix = ops.reshape(kernel, (-1, kernel.shape[-1]))
        tall = matrix.shape[0] > matrix.shape[1]
        identity = ops.eye(min(matrix.shape), dtype=self.matmul_dtype)
        matrix = ops.cast(matrix * ops.rsqrt(ops.sum(ops.square(matrix)) + 1e-24), self.matmul_dtype)
        for _ in range(5):  # Newton–Schulz steps that bring every singular value near 1.
            flipped = ops.transpose(matrix)
            gram = ops.matmul(flipped, matrix) if tall else ops.matmul(matrix, flipped)
            factor = 3.4445 * identity + 2.0315 * ops.matmul(gram, gram) - 4.775 * gram
            matrix = ops.matmul(matrix, factor) if tall else ops.matmul(factor, matrix)
        return ops.reshape(ops.cast(matrix, "float32") * (0.2 * max(matrix.shape) ** 0.5), kernel.shape)
