"""The stored results of characterisation. Times are in ns, capacitances in fF."""

import json
from functools import cache
from typing import Any

from modpla.layout.process import Process

FALL, RISE = 0, 1
SLEWS = (0.03, 0.15, 0.5, 1.5, 5.0)  # from 20% to 80%
RAMP_PER_SLEW = 1 / 0.6
LOADS = (1.0, 4.0, 15.0, 60.0)  # for each unit of a stage's drive
GATE_VOLTS = tuple(step / 20 for step in range(21))


@cache
def load_table(process: Process) -> dict[str, Any]:
    """What `python -m modpla.tools.characterise` wrote.

    - `gate` and `junction`: capacitance for each µm² of gate and each µm of drain, by corner.
    - `shapes`: by name, the `drive`, and for each input and output edge the slowest `sides` (levels
      of all inputs), and `delay` and `slew` by corner, input slew and load.
    - `strips`: by shape name, the figures that `limits` rests on.
    """
    return json.loads(process.characterised.read_text(encoding="utf-8"))
