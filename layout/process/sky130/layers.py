"""SKY130's mask layers, with their widths, spaces and areas."""

from modpla.layout.geometry import Layer
from modpla.layout.process.rules import Layers

NWELL = Layer("nwell", 64, 20, 840, 1270)
DIFF = Layer("diff", 65, 20, 150, 270)
TAP = Layer("tap", 65, 44, 150, 270)
NSDM = Layer("nsdm", 93, 44, 380, 380)
PSDM = Layer("psdm", 94, 20, 380, 380)
POLY = Layer("poly", 66, 20, 150, 210)
NPC = Layer("npc", 95, 20, 270, 270)
LICON = Layer("licon", 66, 44, 170, 170)
LI = Layer("li1", 67, 20, 170, 170, 56_100)
MCON = Layer("mcon", 67, 44, 170, 190)
MET1 = Layer("met1", 68, 20, 140, 140, 83_000)
VIA1 = Layer("via", 68, 44, 150, 170)
MET2 = Layer("met2", 69, 20, 140, 140, 67_600)
VIA2 = Layer("via2", 69, 44, 200, 200)
MET3 = Layer("met3", 70, 20, 300, 300, 240_000)
VIA3 = Layer("via3", 70, 44, 200, 200)
MET4 = Layer("met4", 71, 20, 300, 300, 240_000)
BOUNDARY = Layer("boundary", 235, 4)

LAYERS = Layers(
    nwell=NWELL,
    diff=DIFF,
    tap=TAP,
    n_implant=NSDM,
    p_implant=PSDM,
    poly=POLY,
    others=(NPC,),
    contact=LICON,
    conductors=(LI, MET1, MET2, MET3, MET4),
    vias=(MCON, VIA1, VIA2, VIA3),
    boundary=BOUNDARY,
    pin_datatype=16,
    label_datatype=5,
)
