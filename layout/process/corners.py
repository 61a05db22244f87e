"""The extremes of manufacture, voltage and temperature at which a chip must work."""

from typing import NamedTuple


class Corner(NamedTuple):
    process: str
    volts: float
    celsius: int

    @property
    def name(self) -> str:
        """As the PDK spells it: `ff_n40C_1v95`."""
        name = f"{self.process}_{self.celsius:03d}C_{self.volts:.2f}"
        return name.replace("-", "n").replace(".", "v")

    def __str__(self) -> str:
        return f"{self.process} {self.volts:.2f} V {self.celsius} °C"


class Corners(NamedTuple):
    typical: Corner
    slow: Corner
    fast: Corner
    leaky: Corner  # a fast NMOS and a slow PMOS, where a keeper has most to fight
    strong_keeper: Corner
    extremes: tuple[Corner, ...]

    @property
    def timed(self) -> tuple[Corner, ...]:
        """Those that the cells are characterised at, in the order of the table."""
        return self.typical, self.slow, self.fast
