"""Projection indices of sphered rows, each with its exact gradient.

Calling an index gives its value at a direction and its gradient in the surrounding space; the
optimiser takes the part that is tangent to the unit sphere. The gradient of section 2.1.1 of
Silva (2006) holds the kernel estimates still. These let them move with the direction.
"""

import numpy as np

from jumpforest.engine.arrays import Floats
from jumpforest.engine.density.lattice import NORMAL_MASS, bin_mass, slopes_at, smooth

# Added to each marginal, so that one outlier cannot dominate a logarithm.
FLOOR = 1e-3
_STARTS_OF_A_KIND = 12


def ridge_ratio(data: Floats, model: Floats, n_rows: float, bandwidth: float) -> Floats:
    """The ridge function (2.2), shrunk towards 1 where the marginals rest on about one row."""
    # 0.4 is about 1/√(2π), so this is the height of one row's kernel.
    one_row = 0.4 / (n_rows * bandwidth)
    return (data + one_row) / (model + one_row)


def cross_entropy_gain(data_mass: Floats, data: Floats, model: Floats) -> float:
    """W = Σ c·log(P/Q), from the binned rows and the two smoothed marginals."""
    return float(np.vdot(data_mass, np.log((data + FLOOR) / (model + FLOOR))))


class DensityIndex:
    """Ŵ of section 2.1: the gain in log-likelihood per row from one more ridge function.

    `particles` are draws from the current model. Without them the model is the standard
    normal, whose marginal is known.
    """

    def __init__(self, rows: Floats, bandwidth: float, particles: Floats | None = None) -> None:
        # Column-major storage makes both products with a direction stream through memory.
        self.rows = np.asfortranarray(rows)
        self.particles = None if particles is None else np.asfortranarray(particles)
        self.bandwidth = bandwidth
        self._row_groups = np.zeros(len(rows), np.intp)
        self._particle_groups = np.zeros(0 if particles is None else len(particles), np.intp)
        self._normal = smooth(NORMAL_MASS[None].copy(), bandwidth)

    def masses(self, direction: Floats) -> Floats:
        """The binned data and the binned model along `direction`, shape (2, N_NODES)."""
        model = NORMAL_MASS if self.particles is None else bin_mass(self.particles @ direction)
        return np.vstack([bin_mass(self.rows @ direction), model])

    def __call__(self, direction: Floats) -> tuple[float, Floats]:
        positions = self.rows @ direction
        mass = bin_mass(positions, self._row_groups)
        data = smooth(mass, self.bandwidth) + FLOOR
        # The chain rule: W's derivative by the mass at each node, then each row's slope on it.
        gradient = np.zeros(len(direction))
        if self.particles is None:
            model = self._normal + FLOOR
        else:
            drawn = self.particles @ direction
            model = smooth(bin_mass(drawn, self._particle_groups), self.bandwidth) + FLOOR
            by_model = smooth(mass / model, self.bandwidth).copy()
            slopes = slopes_at(by_model, drawn, self._particle_groups)
            gradient -= slopes @ self.particles / len(drawn)
        log_ratio = np.log(data / model)
        by_data = log_ratio + smooth(mass / data, self.bandwidth)
        gradient += slopes_at(by_data, positions, self._row_groups) @ self.rows / len(positions)
        return float(np.vdot(mass, log_ratio)), gradient


def _fourth_moments(rows: Floats) -> Floats:
    squared_norms = np.einsum("ij,ij->i", rows, rows)
    return np.asarray((rows.T * squared_norms) @ rows / len(rows))


def density_starts(rows: Floats, particles: Floats, rng: np.random.Generator) -> Floats:
    """Where data and model differ in fourth moments, and some axes, rows and random directions."""
    n_dims = rows.shape[1]
    differences, axes = np.linalg.eigh(_fourth_moments(rows) - _fourth_moments(particles))
    return np.vstack(
        [
            axes.T[np.argsort(-np.abs(differences))[:_STARTS_OF_A_KIND]],
            np.eye(n_dims)[rng.permutation(n_dims)[:_STARTS_OF_A_KIND]],
            rows[rng.integers(len(rows), size=_STARTS_OF_A_KIND)],
            rng.standard_normal((_STARTS_OF_A_KIND, n_dims)),
        ]
    )
