"""Deals cells out to a floor's rows."""

import numpy as np

from modpla.layout.floorplan.floor import Floor


def deal(spots: np.ndarray, widths: np.ndarray, floor: Floor) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's row and the column of its centre: evenly spread, in the order of their spots."""
    upwards = np.argsort(spots[:, 1], kind="stable")
    rows, columns = np.empty(len(spots), int), np.empty(len(spots))
    rows[upwards] = (np.cumsum(widths[upwards]) - widths[upwards] / 2) / widths.sum() * floor.rows
    order = np.lexsort((spots[:, 0], rows))
    fills = np.bincount(rows, widths)
    before = np.cumsum(widths[order]) - widths[order] / 2 - (np.cumsum(fills) - fills)[rows[order]]
    columns[order] = before / fills[rows[order]] * floor.columns
    return rows, columns
