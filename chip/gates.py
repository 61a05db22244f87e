"""The static gates that the output plane and the readout are made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class GateKind:
    name: str
    inputs: str  # one letter for each pin
    outputs: str
    columns: int  # width of the leaf cell in gate pitches, each about 1 µm²
    # Uses only ~ & | ^, so it runs on integers, NumPy words and symbolic values alike.
    function: Callable[..., tuple[Any, ...]] = field(compare=False, repr=False)


def _minority(a: Any, b: Any, c: Any) -> Any:
    return ~(a & b | c & (a | b))


INV = GateKind("inv", "a", "y", 2, lambda a: (~a,))
NAND2 = GateKind("nand2", "ab", "y", 3, lambda a, b: (~(a & b),))
NOR2 = GateKind("nor2", "ab", "y", 3, lambda a, b: (~(a | b),))
NAND3 = GateKind("nand3", "abc", "y", 4, lambda a, b, c: (~(a & b & c),))
NOR3 = GateKind("nor3", "abc", "y", 4, lambda a, b, c: (~(a | b | c),))
NAND4 = GateKind("nand4", "abcd", "y", 5, lambda a, b, c, d: (~(a & b & c & d),))
AOI21 = GateKind("aoi21", "abc", "y", 4, lambda a, b, c: (~(a & b | c),))
OAI21 = GateKind("oai21", "abc", "y", 4, lambda a, b, c: (~((a | b) & c),))
AOI22 = GateKind("aoi22", "abcd", "y", 5, lambda a, b, c, d: (~(a & b | c & d),))
OAI22 = GateKind("oai22", "abcd", "y", 5, lambda a, b, c, d: (~((a | b) & (c | d)),))
MINORITY = GateKind("minority", "abc", "y", 6, lambda a, b, c: (_minority(a, b, c),))
# Each also brings out its first stage, which makes it a half adder.
XOR = GateKind("xor", "ab", "yn", 6, lambda a, b: (a ^ b, ~(a | b)))
XNOR = GateKind("xnor", "ab", "yn", 6, lambda a, b: (~(a ^ b), ~(a & b)))
# The mirror adder inverts both its sum and its carry.
ADDER = GateKind("adder", "abc", "sk", 13, lambda a, b, c: (~(a ^ b ^ c), _minority(a, b, c)))

GATE_KINDS = (
    INV, NAND2, NOR2, NAND3, NOR3, NAND4, AOI21, OAI21, AOI22, OAI22, MINORITY, XOR, XNOR, ADDER,
)  # fmt: skip
