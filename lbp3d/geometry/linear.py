"""Small dense algebra for kernels. BLAS would start threads of its own and import SciPy."""

import numpy as np

from lbp3d._support.jit import fast_kernel


@fast_kernel
def dot_rows(first: np.ndarray, second: np.ndarray, lower: bool) -> np.ndarray:
    """`first @ second.T` for float32 matrices, in 4×4 blocks that stay in registers.

    With `lower`, only the lower triangle is sure to be filled, which halves a symmetric product.
    """
    height, width = len(first), len(second)
    out = np.zeros((height + 3, width + 3), np.float32)
    for i in range(0, height, 4):
        a0, a1 = first[i], first[min(i + 1, height - 1)]
        a2, a3 = first[min(i + 2, height - 1)], first[min(i + 3, height - 1)]
        for j in range(0, i + 1 if lower else width, 4):
            b0, b1 = second[j], second[min(j + 1, width - 1)]
            b2, b3 = second[min(j + 2, width - 1)], second[min(j + 3, width - 1)]
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = np.float32(0)
            s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = np.float32(0)
            for k in range(len(a0)):
                p, q, r, s = b0[k], b1[k], b2[k], b3[k]
                s00, s01, s02, s03 = s00 + a0[k] * p, s01 + a0[k] * q, s02 + a0[k] * r, s03 + a0[k] * s
                s10, s11, s12, s13 = s10 + a1[k] * p, s11 + a1[k] * q, s12 + a1[k] * r, s13 + a1[k] * s
                s20, s21, s22, s23 = s20 + a2[k] * p, s21 + a2[k] * q, s22 + a2[k] * r, s23 + a2[k] * s
                s30, s31, s32, s33 = s30 + a3[k] * p, s31 + a3[k] * q, s32 + a3[k] * r, s33 + a3[k] * s
            for offset, sums in enumerate(
                ((s00, s01, s02, s03), (s10, s11, s12, s13), (s20, s21, s22, s23), (s30, s31, s32, s33))
            ):
                row = out[i + offset]
                row[j], row[j + 1], row[j + 2], row[j + 3] = sums
    return out[:height, :width].copy()


@fast_kernel
def cholesky(matrix: np.ndarray, columns: int) -> None:
    """Factor the first `columns` columns of a symmetric matrix in place, in its lower triangle.

    Further rows ride along: a right-hand side b in such a row comes out as L⁻¹b.
    """
    for j in range(columns):
        pivot_row = matrix[j]
        scale = np.float32(1)
        for i in range(j, len(matrix)):
            row = matrix[i]
            total = np.float32(0)
            for k in range(j):
                total += row[k] * pivot_row[k]
            if i == j:
                scale = np.float32(1) / np.sqrt(max(row[j] - total, np.float32(1e-6)))
            row[j] = (row[j] - total) * scale


@fast_kernel
def solve_bordered(matrix: np.ndarray) -> np.ndarray:
    """Solve Ax = b, given positive definite A with b as one more row. The matrix is overwritten."""
    size = len(matrix) - 1
    cholesky(matrix, size)
    solution = matrix[size, :size].copy()
    for i in range(size - 1, -1, -1):
        solution[i] /= matrix[i, i]
        for k in range(i):
            solution[k] -= matrix[i, k] * solution[i]
    return solution


def blend(base: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`base` plus a weighted sum of `offsets`. Unlike BLAS, it rounds alike on any number of cores."""
    total = base.copy()
    _add_offsets(total.reshape(-1), offsets.reshape(len(offsets), base.size), weights.astype(np.float32))
    return total


@fast_kernel
def _add_offsets(total: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> None:
    for mode in range(len(weights)):
        weight, offset = weights[mode], offsets[mode]
        if weight != 0:
            for i in range(len(total)):
                total[i] += weight * offset[i]
