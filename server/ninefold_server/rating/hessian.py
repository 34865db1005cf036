"""The Hessian of the Elo fit: Newton steps, and the errors that its inverse gives.

The unknowns are a rating for each version and, last, the first-move advantage.
"""

from abc import ABC, abstractmethod
from functools import cached_property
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


class Hessian:
    """diag(priors) + the sum of weight * x x', with x = e_first - e_second + e_last."""

    def __init__(self, first: Indexes, second: Indexes, weights: Floats, priors: Floats) -> None:
        """No (first, second) occurs twice, and the two always differ."""
        self._first, self._second, self._weights, self.priors = first, second, weights, priors
        size = len(priors)
        as_first, as_second = np.bincount(first, weights, size), np.bincount(second, weights, size)
        self.diagonal = priors + as_first + as_second
        self.diagonal[-1] += weights.sum()
        self._last_column = as_first - as_second
        self._is_dense = size - 1 <= MOST_DENSE

    def solve(self, gradient: Floats, tolerance: float) -> Floats:
        return self._conjugate_gradients(self._matrix, gradient[:, None], tolerance)[:, 0]

    def variance(self, shares: Floats) -> float:
        """The variance of a weighted sum of the unknowns."""
        # Its error goes as the square of the tolerance.
        return float(shares @ self._conjugate_gradients(self._matrix, shares[:, None], 1e-5)[:, 0])

    @cached_property
    def _matrix(self) -> "Floats | csr_array[np.float64]":
        return self.dense() if self._is_dense else self._sparse()

    def sample(self, pools: Indexes) -> tuple[Floats, Floats]:
        """The variance of each rating less the mean of its pool, and columns of such errors.

        Errors are drawn from the posterior. The variances take exactly the part that a rating's
        own games leave open, which is simple Rao-Blackwellised Monte Carlo.
        """
        sizes, errors = np.bincount(pools)[pools], []
        matrix, size, random = self._sparse(), len(self.priors), np.random.default_rng(0)
        own = 1 / self.diagonal[:-1]
        deviations, squares = np.sqrt(self._weights), np.zeros(size - 1)
        for _ in range(_SAMPLES // _SAMPLES_AT_ONCE):
            noise = np.empty((size, _SAMPLES_AT_ONCE))
            for column in noise.T:
                signs = random.integers(2, size=len(deviations), dtype=np.int8) * 2 - 1
                column[:] = pulls(self._first, self._second, deviations * signs, size)
                prior = np.sqrt(self.priors) * random.standard_normal(size)
                prior[:-1] -= np.bincount(pools, prior[:-1])[pools] / sizes
                column += prior
            draws = self._conjugate_gradients(matrix, noise, 1e-3)
            # A pool's mean is what converges last, and it is known to be 0.
            for draw in draws[:-1].T:
                draw -= np.bincount(pools, draw)[pools] / sizes
            squares += ((draws[:-1] - noise[:-1] * own[:, None]) ** 2).sum(axis=1)
            errors.append(draws[:-1])
        exact = own * (1 - 2 / sizes) + self.priors[:-1] * own**2 / sizes
        return exact + squares / _SAMPLES, np.hstack(errors)

    def among(self, versions: Indexes) -> Floats:
        """The rows and columns of these versions only."""
        places = np.full(len(self.priors), -1)
        places[versions] = np.arange(len(versions))
        first, second = places[self._first], places[self._second]
        kept = (first >= 0) & (second >= 0)
        half = np.diag(self.diagonal[versions] / 2)
        half[first[kept], second[kept]] = -self._weights[kept]
        return half + half.T

    def dense(self) -> Floats:
        size = len(self.priors)
        cells = [self._first * size + self._second, self._second * size + self._first]
        weights = np.tile(-self._weights, 2)
        sums = np.bincount(np.concatenate(cells), weights, size * size)
        matrix = np.asarray(sums, float).reshape(size, size)
        matrix[-1] = matrix[:, -1] = self._last_column
        np.fill_diagonal(matrix, self.diagonal)
        return matrix

    def _sparse(self) -> "csr_array[np.float64]":
        from scipy.sparse import coo_array, csr_array

        size = len(self.priors)
        every = np.arange(size)
        rows = np.concatenate([self._first, np.full(size, size - 1), every], dtype=np.int32)
        columns = np.concatenate([self._second, every, every], dtype=np.int32)
        values = np.concatenate([-self._weights, self._last_column, self.diagonal / 2], dtype=float)
        half = coo_array((values, (rows, columns)), shape=(size, size)).tocsr()
        return csr_array(half + half.T)

    def _conjugate_gradients(
        self, matrix: "Floats | csr_array[np.float64]", targets: Floats, tolerance: float
    ) -> Floats:
        """Solves for every column of `targets` together, which scipy's own cannot."""
        scale = 1 / self.diagonal[:, None]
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


class Covariance(ABC):
    """The errors of the fitted ratings, exact for small ladders and sampled for large ones."""

    variances: Floats
    """Of each rating less the mean of its pool."""

    def __init__(self, hessian: Hessian) -> None:
        self.precisions = hessian.diagonal[:-1]
        """The inverse of each rating's variance, were every other known."""

    @abstractmethod
    def gap_variances(self, ones: Indexes, others: Indexes) -> Floats:
        """Returns the variance of each of `ones` minus its partner in `others`, in the same
        pool.
        """

    @abstractmethod
    def among(self, versions: Indexes) -> Floats:
        """The matrix for these versions only."""


def covariance_of(hessian: Hessian, pools: Indexes) -> Covariance:
    return (_Whole if len(pools) <= MOST_DENSE else _Sampled)(hessian, pools)


class _Whole(Covariance):
    def __init__(self, hessian: Hessian, pools: Indexes) -> None:
        super().__init__(hessian)
        self._matrix: Floats = np.asarray(np.linalg.inv(hessian.dense())[:-1, :-1], float)
        # Only the prior holds a pool's mean, so that mean's variance is known exactly.
        of_mean = 1 / (hessian.priors[:-1] * np.bincount(pools)[pools])
        self.variances = np.diagonal(self._matrix) - of_mean

    def gap_variances(self, ones: Indexes, others: Indexes) -> Floats:
        matrix = self._matrix
        return matrix[ones, ones] + matrix[others, others] - 2 * matrix[ones, others]

    def among(self, versions: Indexes) -> Floats:
        return self._matrix[np.ix_(versions, versions)]


class _Sampled(Covariance):
    def __init__(self, hessian: Hessian, pools: Indexes) -> None:
        super().__init__(hessian)
        self._hessian = hessian
        self.variances, self._draws = hessian.sample(pools)

    def gap_variances(self, ones: Indexes, others: Indexes) -> Floats:
        return np.asarray(((self._draws[ones] - self._draws[others]) ** 2).mean(axis=1), float)

    def among(self, versions: Indexes) -> Floats:
        """Returns the matrix for these versions, taking the other ratings as known."""
        return np.asarray(np.linalg.inv(self._hessian.among(versions)), float)
