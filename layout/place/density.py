"""Spreads cells by treating them as charges that repel each other, as ePlace does."""

import numpy as np
from scipy import fft

MOST_BINS = 128  # along a side


class Density:
    def __init__(self, size: np.ndarray, cells: int) -> None:
        self.size = size
        side = np.clip(0.9 * cells**0.5, 4, MOST_BINS)
        self.bins = np.maximum(side * size / size.prod() ** 0.5, 2).astype(int)
        across, up = (
            np.pi * np.arange(n) / length for n, length in zip(self.bins, size, strict=True)
        )
        frequencies = np.add.outer(across**2, up**2)
        frequencies[0, 0] = np.inf
        self._poisson = 1 / frequencies

    def gradient(self, spots: np.ndarray, charges: np.ndarray) -> np.ndarray:
        """Of the energy, by each spot, for each unit of charge. The charges add up to 1."""
        place = np.clip(spots / self.size * self.bins - 0.5, 0, self.bins - 1.0001)
        low = place.astype(int)
        (right, up), stride = (place - low).T, self.bins[1]
        corners = low[:, 0] * stride + low[:, 1] + np.array([[0], [1], [stride], [stride + 1]])
        shares = np.array([(1 - right) * (1 - up), (1 - right) * up, right * (1 - up), right * up])
        count = self.bins.prod()
        density = count * np.bincount(corners.ravel(), (shares * charges).ravel(), count)
        potential = fft.idctn(fft.dctn(density.reshape(self.bins)) * self._poisson)
        field = np.gradient(np.pad(potential, 1, "edge"), *self.size / self.bins)
        return np.column_stack([(f[1:-1, 1:-1].ravel()[corners] * shares).sum(0) for f in field])
