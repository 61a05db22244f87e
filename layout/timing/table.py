"""The stored results of characterisation. Times are in ns, capacitances in fF."""

import json
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

TABLE_FILE = Path(__file__).parents[1] / "process/sky130/characterised.json"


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


# The three corners that LibreLane times SKY130 at.
TYPICAL = Corner("tt", 1.80, 25)
SLOW = Corner("ss", 1.60, 100)
FAST = Corner("ff", 1.95, -40)
CORNERS = (TYPICAL, SLOW, FAST)

# The models' "sf" has a fast NMOS and a slow PMOS, so the keeper has most to fight there.
LEAKY = Corner("sf", 1.98, 125)
STRONG_KEEPER = Corner("fs", 1.62, 125)
EXTREMES = tuple(
    Corner(*values) for values in product(("tt", "ss", "ff", "sf", "fs"), (1.62, 1.98), (-40, 125))
)

FALL, RISE = 0, 1
SLEWS = (0.03, 0.15, 0.5, 1.5, 5.0)  # from 20% to 80%
RAMP_PER_SLEW = 1 / 0.6
LOADS = (1.0, 4.0, 15.0, 60.0)  # for each unit of a stage's drive
GATE_VOLTS = tuple(step / 20 for step in range(21))


@cache
def load_table() -> dict[str, Any]:
    """What `python -m modpla.tools.characterise` wrote.

    - `gate` and `junction`: capacitance for each µm² of gate and each µm of drain, by corner.
    - `shapes`: by name, the `drive`, and for each input and output edge the slowest `sides` (levels
      of all inputs), and `delay` and `slew` by corner, input slew and load.
    - `strips`: by shape name, the figures that `limits` rests on.
    """
    return json.loads(TABLE_FILE.read_text(encoding="utf-8"))
