"""A modulo perceptron: AND terms, weights modulo M, and a readout."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer, as_integers, as_list, as_names, refuse
from modpla.chip.names import broken_rule
from modpla.chip.scan.geometry import Scan
from modpla.chip.words import Comparison, Regression, checked_comparisons, checked_regression

MOST_INPUTS = 16_384
MOST_TERMS = 100_000
MOST_OUTPUTS = 1_024
LARGEST_MODULUS = 2**32
SCAN_PINS = ("valid", "start", "done")


class Literal(NamedTuple):
    input: int  # past the network's inputs, it counts on through the comparisons
    inverted: bool = False


Term = tuple[Literal, ...]


class Readout(StrEnum):
    THRESHOLD = "threshold"
    SUM = "sum"
    ARGMAX = "argmax"


@dataclass(frozen=True)
class Output:
    name: str
    modulus: int
    weights: tuple[int, ...]

    @property
    def width(self) -> int:
        """Bits in this output's sum."""
        return (self.modulus - 1).bit_length()


@dataclass(frozen=True, repr=False)
class Network:
    """Making one checks every rule, and turns lists and NumPy values into tuples of integers."""

    name: str
    readout: Readout
    inputs: tuple[str, ...]
    terms: tuple[Term, ...]
    outputs: tuple[Output, ...]
    # The file's optional keys: how raw features become inputs, and how `y` becomes a label.
    extras: Mapping[str, Any] = field(default_factory=dict, hash=False)
    comparisons: tuple[Comparison, ...] = ()  # of words in `x`, which the chip makes itself
    regression: Regression | None = None
    # With this, the inputs read a sliding window, and each term but `()` counts at each position.
    scan: Scan | None = None

    def __post_init__(self) -> None:
        if rule := broken_rule(self.name) if isinstance(self.name, str) else "must be text":
            refuse("name", rule, self.name)
        if self.readout not in list(Readout):
            refuse("readout", f"must be one of {', '.join(Readout)}", self.readout)
        inputs = checked_inputs(self.inputs)
        listed = as_list(self.comparisons, "comparisons", MOST_INPUTS - len(inputs))
        comparisons = checked_comparisons(listed, len(inputs))
        for c, name in enumerate(as_names([c.name for c in comparisons], "comparisons[{}].name")):
            if name in inputs:
                refuse(f"comparisons[{c}].name", "must differ from every input's", name)
        terms = checked_terms(self.terms, len(inputs) + len(comparisons))
        outputs = _checked_outputs(self.outputs, len(terms))
        if self.scan is not None:
            _check_scan(self.scan, self.name, len(inputs))
            if comparisons:
                raise InputError("comparisons: a scanning network has taps in their place")
        vars(self).update(
            readout=Readout(self.readout), inputs=inputs, terms=terms, outputs=outputs
        )
        vars(self).update(comparisons=comparisons)
        if self.regression is not None:
            vars(self).update(regression=checked_regression(self.regression))
            if self.readout != Readout.SUM or len(outputs) != 1:
                raise InputError("regression: needs one output, and the readout sum")

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The names of what literals read: the inputs, and then the comparisons."""
        return (*self.inputs, *(comparison.name for comparison in self.comparisons))

    @property
    def vector_width(self) -> int:
        """Bits in a vector: those of `x`, or of all the samples of a frame."""
        return self.scan.sample_count * self.scan.sample_width if self.scan else len(self.inputs)

    def behind_comparators(self) -> "Network":
        """The part that follows them, whose inputs are all the `sources`."""
        return replace(self, inputs=self.sources, comparisons=()) if self.comparisons else self

    @property
    def y_width(self) -> int:
        """Bits in `y`."""
        if self.readout == Readout.SUM:
            return sum(output.width for output in self.outputs)
        if self.readout == Readout.THRESHOLD:
            return len(self.outputs)
        return max(1, (len(self.outputs) - 1).bit_length())

    def literal_names(self, term: Term) -> list[str]:
        """The term as the network file writes it."""
        return ["~" * literal.inverted + self.sources[literal.input] for literal in term]

    def __repr__(self) -> str:
        moduli = "/".join(map(str, sorted({output.modulus for output in self.outputs})))
        comparisons = f"{len(self.comparisons)} comparisons, " * bool(self.comparisons)
        scanning = f"{self.scan}, " if self.scan else ""
        return (
            f"<Network {self.name}: {scanning}{len(self.inputs)} inputs, {comparisons}"
            f"{len(self.terms)} terms, "
            f"{sum(map(len, self.terms))} literals, {len(self.outputs)} outputs mod {moduli}, "
            f"{self.readout} readout>"
        )

    def _repr_html_(self) -> str:
        """The first terms and their weights as a table, for Jupyter."""
        terms, outputs = self.terms[:20], self.outputs[:12]
        rows: list[list[object]] = [["term", *(f"{o.name} (mod {o.modulus})" for o in outputs)]]
        for t, term in enumerate(terms):
            rows.append(
                [" & ".join(self.literal_names(term)) or 1, *(o.weights[t] for o in outputs)]
            )
        # MathJax would take the `$` of a name for a formula.
        page = f'<table class="mathjax_ignore tex2jax_ignore"><caption>{escape(repr(self)[1:-1])}'
        if (terms, outputs) != (self.terms, self.outputs):
            page += f"; showing {len(terms)} terms and {len(outputs)} outputs"
        cells = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
        return f"{page}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def checked_inputs(inputs: Any) -> tuple[str, ...]:
    return as_names(as_list(inputs, "inputs", MOST_INPUTS, least=1), "inputs[{}]")


def checked_terms(terms: Any, input_count: int) -> tuple[Term, ...]:
    literals = {(i, no): Literal(i, no) for i in range(input_count) for no in (False, True)}
    checked = []
    for t, term in enumerate(as_list(terms, "terms", MOST_TERMS)):
        try:
            checked.append(tuple(literals[literal] for literal in term))
        except (KeyError, TypeError):
            refuse(f"terms[{t}]", f"must hold Literals of inputs 0 to {input_count - 1}", term)
    return tuple(checked)


def _check_scan(scan: Any, name: str, input_count: int) -> None:
    if not isinstance(scan, Scan):
        refuse("scan", "must be a Scan", scan)
    if len(scan.inputs) != input_count:
        raise InputError(
            f"scan.inputs: there are {len(scan.inputs)}, but the network has {input_count} inputs"
        )
    if name in SCAN_PINS:
        refuse("name", "must not be the name of one of the macro's pins", name)


def _checked_outputs(outputs: Any, term_count: int) -> tuple[Output, ...]:
    checked = []
    for j, output in enumerate(as_list(outputs, "outputs", MOST_OUTPUTS, least=1)):
        if not isinstance(output, Output):
            refuse(f"outputs[{j}]", "must be an Output", output)
        modulus = as_integer(output.modulus, f"outputs[{j}].modulus", 2, LARGEST_MODULUS)
        place = f"outputs[{j}].weights"
        weights = as_list(output.weights, place)
        if len(weights) != term_count:
            raise InputError(
                f"{place}: there are {len(weights)}, but each of the {term_count} terms needs one"
            )
        checked.append(Output(output.name, modulus, as_integers(weights, place, modulus - 1)))
    as_names([output.name for output in checked], "outputs[{}].name")
    return tuple(checked)
