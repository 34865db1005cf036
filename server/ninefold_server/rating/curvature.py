"""The Hessian of the Elo fit: Newton steps, and the variance of each rating.

The unknowns are a rating for each version and, last, the first-move advantage.
"""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[np.float64]
Indexes: TypeAlias = NDArray[np.intp]

MOST_DENSE = 1500
"""Past this many versions no square matrix is made, and variances are sampled."""
_SAMPLES, _SAMPLES_AT_ONCE = 192, 32


class Curvature:
    """diag(priors) + the sum of weight * x x', with x = e_first - e_second + e_last."""

    def __init__(self, first: Indexes, second: Indexes, weights: Floats, priors: Floats) -> None:
        """No (first, second) occurs twice, and the two always differ."""
        self._first, self._second, self._weights, self._priors = first, second, weights, priors
        size = len(priors)
        as_first, as_second = np.bincount(first, weights, size), np.bincount(second, weights, size)
        self._diagonal = priors + as_first + as_second
        self._diagonal[-1] += weights.sum()
        self._last_column = as_first - as_second
        self._is_dense = size - 1 <= MOST_DENSE

    def solve(self, gradient: Floats) -> Floats:
        matrix = self._dense() if self._is_dense else self._sparse()
        return self._conjugate_gradients(matrix, gradient[:, None], 1e-4)[:, 0]

    def variances(self, pools: Indexes) -> Floats:
        """Of each rating less the mean of its pool."""
        sizes = np.bincount(pools)[pools]
        if not self._is_dense:
            return self._sampled_variances(pools, sizes)
        # Only the prior holds a pool's mean, so that mean's variance is known exactly.
        return np.diagonal(np.linalg.inv(self._dense()))[:-1] - 1 / (self._priors[:-1] * sizes)

    def _sampled_variances(self, pools: Indexes, sizes: Indexes) -> Floats:
        """Draws ratings from the posterior, and takes exactly the part that a rating's own games
        leave open. This is simple Rao-Blackwellised Monte Carlo."""
        matrix, size, random = self._sparse(), len(self._priors), np.random.default_rng(0)
        own = 1 / self._diagonal[:-1]
        deviations, squares = np.sqrt(self._weights), np.zeros(size - 1)
        for _ in range(_SAMPLES // _SAMPLES_AT_ONCE):
            noise = np.empty((size, _SAMPLES_AT_ONCE))
            for column in noise.T:
                signs = random.integers(2, size=len(deviations), dtype=np.int8) * 2 - 1
                column[:] = pulls(self._first, self._second, deviations * signs, size)
                prior = np.sqrt(self._priors) * random.standard_normal(size)
                prior[:-1] -= np.bincount(pools, prior[:-1])[pools] / sizes
                column += prior
            draws = self._conjugate_gradients(matrix, noise, 1e-3)
            squares += ((draws[:-1] - noise[:-1] * own[:, None]) ** 2).sum(axis=1)
        return own * (1 - 2 / sizes) + self._priors[:-1] * own**2 / sizes + squares / _SAMPLES

    def _dense(self) -> Floats:
        half = np.zeros((len(self._priors),) * 2)
        half[self._first, self._second] = -self._weights
        half[-1] = self._last_column
        matrix = half + half.T
        np.fill_diagonal(matrix, self._diagonal)
        return matrix

    def _sparse(self) -> "csr_array[np.float64]":
        from scipy.sparse import coo_array, csr_array

        size = len(self._priors)
        every = np.arange(size)
        rows = np.concatenate([self._first, np.full(size, size - 1), every], dtype=np.int32)
        columns = np.concatenate([self._second, every, every], dtype=np.int32)
        values = np.concatenate(
            [-self._weights, self._last_column, self._diagonal / 2], dtype=float
        )
        half = coo_array((values, (rows, columns)), shape=(size, size)).tocsr()
        return csr_array(half + half.T)

    def _conjugate_gradients(
        self, matrix: "Floats | csr_array[np.float64]", targets: Floats, tolerance: float
    ) -> Floats:
        """Solves for every column of `targets` together, which scipy's own cannot."""
        scale = 1 / self._diagonal[:, None]
        solution, residual = np.zeros_like(targets), targets.copy()
        direction = residual * scale
        error = np.einsum("ij,ij->j", residual, direction)
        enough = error * tolerance**2
        for _ in range(10 * len(targets)):
            if (error <= enough).all():
                break
            pushed = np.asarray(matrix @ direction)
            length = error / np.einsum("ij,ij->j", direction, pushed)
            solution += length * direction
            residual -= length * pushed
            scaled = residual * scale
            error, last_error = np.einsum("ij,ij->j", residual, scaled), error
            direction *= error / last_error
            direction += scaled
        return solution


def pulls(first: Indexes, second: Indexes, amounts: Floats, size: int) -> Floats:
    """The sum of amount * x."""
    total = np.asarray(
        np.bincount(first, amounts, size) - np.bincount(second, amounts, size), float
    )
    total[-1] = amounts.sum()
    return total
