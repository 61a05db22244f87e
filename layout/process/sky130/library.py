"""SKY130's leaf cells."""

from modpla.layout.cells.library import draw_library
from modpla.layout.process.sky130.adder_cells import adder, minority, xnor
from modpla.layout.process.sky130.frame import FRAME
from modpla.layout.process.sky130.gate_cells import static_gate, tie_high
from modpla.layout.process.sky130.storage_cells import latch, register
from modpla.layout.process.sky130.strip_cell import strip

LIBRARY = draw_library(
    FRAME,
    static_gate,
    strip,
    xnor=xnor(),
    minority=minority(),
    adder=adder(),
    tie_high=tie_high(),
    latch=latch(),
    register=register(),
)
