"""GF180MCU's leaf cells."""

from modpla.layout.cells.library import draw_library
from modpla.layout.process.gf180.adder_cells import adder, minority, xnor
from modpla.layout.process.gf180.frame import FRAME
from modpla.layout.process.gf180.gate_cells import static_gate, tie_high
from modpla.layout.process.gf180.storage_cells import latch, register
from modpla.layout.process.gf180.strip_cell import strip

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
