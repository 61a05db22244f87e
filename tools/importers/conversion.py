"""From a model to the network with the fewest bits that decides like it, checked by its library."""

from dataclasses import replace
from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import as_integer
from modpla.chip.network import Network
from modpla.chip.reference import evaluate
from modpla.chip.theory.conversion import Conversion
from modpla.chip.words import MOST_WORD_BITS
from modpla.tools.data.encoding import Encoding, Test
from modpla.tools.data.rows import encoded
from modpla.tools.importers.ensemble import LEARN_INSTEAD, Ensemble, Library
from modpla.tools.importers.rounding import FLOAT_ERROR, Rounder
from modpla.tools.importers.samples import crosses, random_rows, raw_frame, read_rows
from modpla.tools.importers.words import on_input_words
from modpla.tools.learn.model import describe

RANDOM_ROWS = 20_000  # that stand in where none are given
CHECKED_ROWS, GAPS = 2000, 0.1  # random rows on which the library checks the reading
CROSSES, CROSS_MISSES = 10_000, 2  # keep the precision from fitting only the rows given
CLOSE_CALLS = 1500  # the crosses that rounding is most likely to change
BATCH = 5000  # rows
TOLERANCE = 0.01  # of a regression, in standard deviations of its predictions
WORD_SLACK = 0.1  # the weights' rounding may change this many rows for each that the words' does
FEWEST_WORD_BITS = 8  # where the user leaves the choice to us


def convert_ensemble(
    ensemble: Ensemble,
    name: str,
    data: Any = None,
    bits: int | None = None,
    input_bits: int | None = None,
    predicted: np.ndarray | None = None,
) -> Conversion:
    """Round the weights to `bits`, or to the fewest that change no decision on `data`.

    `predicted` is what the library says of `data`, where it can take that as it is.
    """
    if input_bits is not None and data is None:
        raise InputError("input bits need rows, which set the words' scales; give --data")
    if input_bits is None:
        ensemble = _on_bits_if_possible(ensemble, data)
    if data is None:
        rows, kind = random_rows(ensemble, RANDOM_ROWS), "random"
    else:
        rows, kind = read_rows(ensemble, data, ensemble.cuts()), "given"
    rounder = Rounder(ensemble)
    source = _checked_outcomes(rounder, rows, kind, predicted)
    tolerance = 0.0
    if rounder.is_regression:
        tolerance = max(TOLERANCE * float(source.std()), rounder.float_error)

    subject, slack = "", 0.0
    if input_bits is not None or ensemble.slopes is not None:
        width, rounder = _on_words(ensemble, rows, input_bits, source, tolerance)
        subject = f" and words of {'at most ' * (input_bits is None)}{width} bits"
        slack = WORD_SLACK * np.mean(
            abs(rounder.outcomes(rounder.scores(rows)) - source) > tolerance
        )
    if bits is None:
        others = None if data is None else crosses(rows, CROSSES)
        bits = _fewest_bits(rounder, rows, source, others, tolerance, slack)
    network = rounder.network(as_integer(bits, "bits", 0, rounder.most_bits), name)

    errors = abs(_outcomes(network, ensemble, rows) - source)
    wrong = int(np.count_nonzero(errors > tolerance))
    library = ensemble.library
    reference = f"{library.name}'s own predict" if isinstance(library, Library) else library
    agreement = (
        f"Weights of {bits} bits{subject} agree with {reference} on {len(rows) - wrong:,} of "
        f"{len(rows):,} {kind} rows ({np.floor(1e4 * (len(rows) - wrong) / len(rows)) / 100:g}%)"
    )
    if rounder.is_regression:
        agreement += (
            f" to within {tolerance:.3g}; the largest error is {errors.max():.3g}, "
            f"and the RMS error {np.sqrt(np.mean(errors**2)):.3g}"
        )
    lines = [describe(network), agreement, *ensemble.remarks, *_remarks(ensemble)]
    return Conversion(network, wrong / len(rows), "\n".join(lines))


def _on_bits_if_possible(ensemble: Ensemble, data: Any) -> Ensemble:
    """If the features are 0 and 1, they can be the inputs themselves."""
    parts_bits = all(
        test.above is not None and 0 <= test.above < 1 and not test.zero_is_missing
        for test in ensemble.tests()
    )
    if ensemble.only_bits and data is not None:
        encoded(ensemble.encoding()[0], data)  # refuses other values
    elif not ensemble.only_bits:
        if data is None or not parts_bits or ensemble.missing is not None or ensemble.categories:
            return ensemble
        try:
            if not np.isin(read_rows(ensemble, data, range(ensemble.width)), (0, 1)).all():
                return ensemble
        except InputError:  # a column that no split reads is absent, or holds text
            return ensemble
    slopes = () if ensemble.slopes is None else ensemble.slopes
    terms = [[({Test(column=c, above=0.5): True}, weights)] for c, weights in enumerate(slopes)]
    return replace(ensemble, only_bits=True, slopes=None, groups=ensemble.groups + terms)


def _checked_outcomes(
    rounder: Rounder, rows: np.ndarray, kind: str, predicted: np.ndarray | None
) -> np.ndarray:
    """The library's outcomes on these rows, once it has confirmed our reading of the model."""
    library = rounder.ensemble.library
    if not isinstance(library, Library):
        return rounder.outcomes(rounder.scores(rows))
    try:
        probes = random_rows(rounder.ensemble, CHECKED_ROWS, GAPS)
        answers = library.predict(probes)
    except InputError:  # the model takes no missing values
        probes = random_rows(rounder.ensemble, CHECKED_ROWS)
        answers = library.predict(probes)
    predicted = library.predict(rows) if predicted is None else predicted
    _refuse_disagreement(rounder, rows, predicted, f"{kind} rows", library)
    _refuse_disagreement(rounder, probes, answers, "random rows", library)
    return predicted


def _refuse_disagreement(
    rounder: Rounder, rows: np.ndarray, predicted: np.ndarray, kind: str, library: Library
) -> None:
    scores = rounder.scores(rows)
    if rounder.is_regression:
        gaps = abs(scores[:, 0] - predicted)
    else:
        gaps = scores.max(axis=1) - scores[np.arange(len(rows)), predicted]
    allowed = rounder.float_error + FLOAT_ERROR * abs(scores).max(axis=1)
    if wrong := np.count_nonzero(~(gaps <= allowed)):
        raise InputError(
            f"{library.name} predicts {wrong:,} of {len(rows):,} {kind} otherwise than modpla "
            "reads the model, so it holds something that modpla does not understand; "
            f"{LEARN_INSTEAD}"
        )


def _on_words(
    ensemble: Ensemble, rows: np.ndarray, bits: int | None, source: np.ndarray, tolerance: float
) -> tuple[int, Rounder]:
    """Words of `bits`, or the narrowest that change no decision."""
    if bits is not None:
        return bits, Rounder(on_input_words(ensemble, rows, bits))
    for width in range(FEWEST_WORD_BITS, MOST_WORD_BITS + 1):
        rounder = Rounder(on_input_words(ensemble, rows, width, may_be_narrower=True))
        if (abs(rounder.outcomes(rounder.scores(rows)) - source) <= tolerance / 2).all():
            break
    return width, rounder


def _fewest_bits(
    rounder: Rounder,
    rows: np.ndarray,
    expected: np.ndarray,
    others: np.ndarray | None,
    tolerance: float,
    slack: float,
) -> int:
    """`slack` is the share of the rows that may change."""

    def passing(rows: np.ndarray, expected: np.ndarray, spare: float) -> list[int]:
        firings = rounder.firings(rows)
        outcomes = (rounder.outcomes(rounder.rounded_scores(firings, bits)) for bits in choices)
        misses = [np.count_nonzero(abs(found - expected) > tolerance) for found in outcomes]
        # Where classes tie exactly, even the most bits may miss.
        return [bits for bits, n in zip(choices, misses, strict=True) if n <= misses[-1] + spare]

    choices = list(range(rounder.most_bits + 1))
    if others is not None:
        scores = rounder.scores(others)
        close = _closest_first(scores)[:CLOSE_CALLS]
        spare = CROSS_MISSES + slack * len(others)
        choices = passing(others[close], rounder.outcomes(scores)[close], spare)
    for part in np.split(np.arange(len(rows)), range(BATCH, len(rows), BATCH)):
        choices = passing(rows[part], expected[part], slack * len(part))
    return choices[0]


def _closest_first(scores: np.ndarray) -> np.ndarray:
    """The rows in the order of the winning class's lead."""
    ranked = np.sort(scores, axis=1)[:, -2:]
    return np.argsort(ranked[:, -1] - ranked[:, 0], kind="stable")


def _outcomes(network: Network, ensemble: Ensemble, rows: np.ndarray) -> np.ndarray:
    """What the network gives, through the encoding that it saves."""
    encoding = Encoding.model_validate(network.extras["encoding"])
    y = evaluate(network, encoding.encode(raw_frame(ensemble, rows))).astype(float)
    return network.regression.offset + network.regression.step * y if network.regression else y


def _remarks(ensemble: Ensemble) -> list[str]:
    names = map(ensemble.encoding_of(()).column_name, sorted(ensemble.unnamed))
    codes = f"The model has no names for the categories of {', '.join(names)}: rows give codes"
    return [codes] * bool(ensemble.unnamed)
