"""GF180MCU's mask layers, with their widths, spaces and areas for 3.3 V transistors."""

from modpla.layout.geometry import Layer
from modpla.layout.process.rules import Layers

NWELL = Layer("Nwell", 21, 0, 860, 1400)
COMP = Layer("COMP", 22, 0, 220, 280, 202_500)
TAP = COMP._replace(name="tap")  # only its implant tells a tap from diffusion
NPLUS = Layer("Nplus", 32, 0, 400, 400, 350_000)
PPLUS = Layer("Pplus", 31, 0, 400, 400, 350_000)
POLY = Layer("Poly2", 30, 0, 180, 240)
CONTACT = Layer("Contact", 33, 0, 220, 250)
METAL1 = Layer("Metal1", 34, 0, 230, 230, 144_400)
VIA1 = Layer("Via1", 35, 0, 260, 260)
METAL2 = Layer("Metal2", 36, 0, 280, 280, 144_400)
VIA2 = Layer("Via2", 38, 0, 260, 260)
METAL3 = Layer("Metal3", 42, 0, 280, 280, 144_400)
VIA3 = Layer("Via3", 40, 0, 260, 260)
METAL4 = Layer("Metal4", 46, 0, 280, 280, 144_400)
BOUNDARY = Layer("PR_bndry", 0, 0)

LAYERS = Layers(
    nwell=NWELL,
    diff=COMP,
    tap=TAP,
    n_implant=NPLUS,
    p_implant=PPLUS,
    poly=POLY,
    others=(),
    contact=CONTACT,
    conductors=(METAL1, METAL2, METAL3, METAL4),
    vias=(VIA1, VIA2, VIA3),
    boundary=BOUNDARY,
    pin_datatype=10,
    label_datatype=10,
)
