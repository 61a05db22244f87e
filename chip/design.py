"""Which chip is made of a network: its style and variant, and the room that it has to spare."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import count, islice
from typing import TYPE_CHECKING, Any, Self

from modpla.chip.errors import InputError
from modpla.chip.network import Network

if TYPE_CHECKING:
    from modpla.chip.hdl.image import ArraySize
    from modpla.chip.synthesis.array import MaskArray

STYLES = ("compact", "array")
BUILT_VARIANTS = ("mask", "programmable")
MOST_STORED = 25_000  # bits, which take about 0.5 mm²
LARGEST_SIZE = 100_000  # of each of the three


@dataclass(frozen=True)
class Design:
    style: str = "compact"
    variant: str = "mask"
    size: tuple[int, ...] | None = None  # inputs, terms and output bits; by default the least
    complements: bool = False  # lines for them, even if the network has none

    def __post_init__(self) -> None:
        for name, choices in ("style", STYLES), ("variant", BUILT_VARIANTS):
            if (choice := getattr(self, name)) not in choices:
                raise InputError(f"{name}: must be one of {', '.join(choices)}, but is {choice!r}")
        if self.size is not None:
            size = tuple(self.size) if isinstance(self.size, list | tuple) else ()
            if len(size) != 3 or not all(n in range(1, LARGEST_SIZE + 1) for n in size):
                raise InputError(
                    f"size: must be the inputs, terms and output bits, each from 1 to "
                    f"{LARGEST_SIZE:,}, but is {self.size!r}"
                )
            vars(self).update(size=tuple(map(int, size)))
        if self.style == "array" and self.variant != "mask":
            raise InputError("the array style has its weights on a mask: it is not programmable")
        if (self.size or self.complements) and self.style == "compact" and self.variant == "mask":
            raise InputError(
                "the compact style has no room to spare: --size and --complements go with "
                "--style array or --variant programmable"
            )

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """From a report's, which has others too."""
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})

    def room(self, network: Network, needed: "ArraySize") -> "ArraySize":
        """The chip's size. Raises InputError if the network needs more."""
        from modpla.chip.hdl.image import ArraySize, check_room

        inputs, terms, bits = self.size or (needed.inputs, needed.terms, needed.output_bits)
        size = ArraySize(inputs, terms, bits, self.complements or needed.complements)
        check_room(network, needed, size)
        return size

    def fitted(self, network: Network) -> Network:
        """The network with an input for each pin of `x`. No term reads the spare ones."""
        if not self.size or network.scan or network.comparisons:
            return network
        taken = set(network.inputs)
        names = (name for k in count() if (name := f"spare {k}") not in taken)
        spare = islice(names, max(self.size[0] - len(network.inputs), 0))
        return replace(network, inputs=(*network.inputs, *spare))

    def programmable(self, network: Network) -> "ArraySize | None":
        """The size of the programmable chip, if that is the design."""
        from modpla.chip.hdl.image import needed_size

        if self.variant != "programmable":
            return None
        size = self.room(network, needed_size(network))
        if (bits := size.columns * size.inputs + size.terms * size.output_bits) > MOST_STORED:
            raise InputError(
                f"a programmable chip of {size} stores {bits:,} bits, over the limit of "
                f"{MOST_STORED:,} for a layout"
            )
        return size

    def array(self, network: Network) -> "MaskArray | None":
        """The one-mask array, if that is the design."""
        from modpla.chip.synthesis.array import MaskArray, needed_for_array

        if self.style != "array":
            return None
        needed = needed_for_array(network, self.size[1] if self.size else 0)
        return MaskArray(self.fitted(network), self.room(network, needed))


COMPACT = Design()
