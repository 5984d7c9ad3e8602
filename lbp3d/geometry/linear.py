"""Small dense algebra that stays on one core. BLAS would start threads of its own inside each of ours."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel


def dot_rows(first: np.ndarray, second: np.ndarray, lower: bool) -> np.ndarray:
    """`first @ second.T` for float32 matrices.

    With `lower`, only the lower triangle is sure to be filled, which halves a symmetric product.
    """
    products = np.zeros((len(first), len(second)), np.float32)
    _dot_rows(first, second, lower, products)
    return products


@fast_kernel
def _dot_rows(first: np.ndarray, second: np.ndarray, lower: bool, products: np.ndarray) -> None:
    """In blocks of 4×2, whose sums and operands fit AVX2's 16 registers. A last row may be done twice."""
    height, width = products.shape
    for i in range(0, height, 4):
        j, k, m = min(i + 1, height - 1), min(i + 2, height - 1), min(i + 3, height - 1)
        for p in range(0, min(m + 1, width) if lower else width, 2):
            q = min(p + 1, width - 1)
            ip = iq = jp = jq = kp = kq = mp = mq = np.float32(0)
            for n in range(first.shape[1]):
                a, b, c, d = first[i, n], first[j, n], first[k, n], first[m, n]
                x, y = second[p, n], second[q, n]
                ip, jp, kp, mp = ip + a * x, jp + b * x, kp + c * x, mp + d * x
                iq, jq, kq, mq = iq + a * y, jq + b * y, kq + c * y, mq + d * y
            products[i, p], products[j, p], products[k, p], products[m, p] = ip, jp, kp, mp
            products[i, q], products[j, q], products[k, q], products[m, q] = iq, jq, kq, mq


@inlined_kernel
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


def solve_bordered(matrix: np.ndarray) -> np.ndarray:
    """Solve Ax = b, given positive definite A with b as one more row. The matrix is overwritten."""
    from scipy.linalg.blas import strsv

    cholesky(matrix, len(matrix) - 1)
    return strsv(matrix[:-1, :-1].T, matrix[-1, :-1])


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
