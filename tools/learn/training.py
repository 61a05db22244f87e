"""From labelled samples to a network that fits a given area, scored on samples it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.names import identifier_from
from modpla.chip.network import MOST_TERMS, Network, Readout
from modpla.chip.reference import evaluate
from modpla.tools.data.dataset import UNKNOWN, Dataset, label_key, read_dataset
from modpla.tools.data.encoding import Encoding, with_encoding
from modpla.tools.data.frames import Sampling
from modpla.tools.data.quantising import image_encoding, table_encoding
from modpla.tools.data.rows import predict
from modpla.tools.learn.boosting import Limit
from modpla.tools.learn.jitter import Jitter, image_jitter, table_jitter
from modpla.tools.learn.learner import Learner
from modpla.tools.learn.model import Residues, describe, side_by_side
from modpla.tools.learn.scan.learner import ScanLearner
from modpla.tools.progress import Progress, silent

FEWEST_FOR_HOLDOUT, MOST_HELD_OUT = 50, 5000
# Terms for each output when no size is asked for. Tables seldom repay more.
TABLE_TERMS, IMAGE_TERMS, FUNCTION_TERMS = 140, 250, 600
IMAGE_AREA = 14_000  # and estimated µm² for each class, as the wires of images grow so fast
SAMPLE_BITS = 8  # of a scanning network
MOST_LAYOUTS = 12
FULL = 0.92  # of the area allowed: enough not to try for more


@dataclass(frozen=True)
class TrainOptions:
    max_area: float | None = None  # µm² of the macro that `build` makes by default
    max_terms: int | None = None
    complements: bool = True
    holdout: float = 0.1  # the share of the samples kept for the score, if there is no test set
    effort: float = 1.0  # scales the number of sweeps
    seed: int = 0
    image_shape: tuple[int, ...] | None = None  # height, width and any depth, if rows are images
    scan: bool = False  # whether to learn a scanning network

    def __post_init__(self) -> None:
        rules = {
            "max_area must be above 0": self.max_area is None or 0 < self.max_area < np.inf,
            "max_terms must be at least 2": self.max_terms is None or self.max_terms >= 2,
            "holdout must be from 0 to 0.5": 0 <= self.holdout <= 0.5,
            "effort must be above 0, and at most 100": 0 < self.effort <= 100,
            "seed must not be negative": self.seed >= 0,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule)


@dataclass(frozen=True)
class Training:
    network: Network
    method: str
    area: float | None  # of the macro, which is laid out only if there is a `max_area`
    accuracy: float | None  # of `network` itself, on the held-out samples
    trained_on: int
    held_out: int
    unlabelled: int

    @property
    def summary(self) -> str:
        lines = [
            describe(self.network),
            f"Learnt by {self.method} from {self.trained_on:,} samples",
        ]
        if self.unlabelled:
            lines[-1] += f", leaving out {self.unlabelled:,} without a label"
        if self.area is not None:
            lines.append(f"Macro area: {self.area:,.0f} µm²")
        if self.accuracy is None:
            return "\n".join(
                [*lines, "Held-out accuracy: not measured, as no samples were held out"]
            )
        return "\n".join(
            [*lines, f"Held-out accuracy: {self.accuracy:.2%} of {self.held_out:,} samples"]
        )


def train(
    data: str | Path | Dataset,
    options: TrainOptions | None = None,
    *,
    label: str | None = None,
    test: str | Path | Dataset | None = None,
    name: str | None = None,
    progress: Progress = silent,
) -> Training:
    """Learn a network. The score is on `test`, the file's own test set, or a held-out share."""
    options = options or TrainOptions()
    source = "data" if isinstance(data, Dataset) else data
    progress("Reading the data")
    everything, held = (data, None) if isinstance(data, Dataset) else read_dataset(data, label)
    if test is not None:
        held = test if isinstance(test, Dataset) else read_dataset(test, label)[0]
    samples = _labelled(everything)
    unlabelled = len(everything) - len(samples)
    if held is None:
        samples, held = _split(samples, options)
    held = _labelled(held)
    with inside(source):
        if options.image_shape:
            samples = samples.as_images(options.image_shape)
        if len(samples.labels) < 2 or not len(samples):
            raise InputError("the labels are all of one class, so there is nothing to learn")
        if not options.scan and min(samples.image_shape[:2], default=2) < 2:
            raise InputError("an image needs two rows and two columns; a signal takes --scan")
        kind = _ScanTask if options.scan else _Task
        task = kind(samples, name or identifier_from(Path(source).stem), options, progress)
    # A blank network finds faults in the name and the held-out samples before any time is spent.
    with inside(source if test is None or isinstance(test, Dataset) else test):
        accuracy(task.blank(), held)
    network, area = task.fit()
    methods = " and ".join(dict.fromkeys(learner.method for learner in task.learners))
    score = accuracy(network, held)
    return Training(network, methods, area, score, len(samples), len(held), unlabelled)


def accuracy(network: Network, samples: Dataset) -> float | None:
    """The share of the samples, or of a Boolean function's given bits, that come out right."""
    if not len(samples):
        return None
    if samples.output_names and "encoding" not in network.extras:
        if (samples.features.shape[1], samples.targets.shape[1]) != (
            len(network.inputs),
            network.y_width,
        ):
            raise InputError("must have as many inputs and outputs as the training samples")
        y = evaluate(network, samples.features.to_numpy())
        bits = np.stack([(y >> j) & 1 for j in range(network.y_width)], axis=1)
        return float((bits == samples.targets)[samples.targets != UNKNOWN].mean())
    truth = [label_key(label) for label in samples.labels]
    known = {label_key(label): label for label in network.extras.get("labels", ())}
    known = {key.casefold(): label for key, label in known.items()} | known
    expected = [known.get(key, known.get(key.casefold())) for key in truth]
    if all(label is None for label in expected):
        raise InputError("none of its labels occurs in the training data")
    guesses = predict(network, samples.features)
    return float(
        np.mean([g == expected[t] for g, t in zip(guesses, samples.targets[:, 0], strict=True)])
    )


def macro_area(network: Network) -> float:
    """The area in µm² of the macro that `build` makes of the network by default."""
    from modpla.chip.synthesis import synthesise
    from modpla.layout.compact import lay_out

    macro = lay_out(synthesise(network))
    return macro.width * macro.height / 1e6


class _Task:
    """The samples as bits, and a learner for each column of targets."""

    def __init__(self, samples: Dataset, name: str, options: TrainOptions, progress: Progress):
        self._samples, self._name, self._options, self._progress = samples, name, options, progress
        self._encoding: Encoding | None = None
        if samples.image_shape:
            self._encoding = image_encoding(samples.images(), samples.label_position)
        elif not samples.output_names:
            self._encoding = table_encoding(samples.features, samples.label_position)
        if self._encoding:
            vectors, self._inputs = (
                self._encoding.encode(samples.features),
                self._encoding.input_names(),
            )
        else:
            vectors, self._inputs = samples.features.to_numpy(), list(samples.features.columns)
        self.learners: Sequence[Learner | ScanLearner] = [
            Learner(
                vectors[targets != UNKNOWN] if (targets != UNKNOWN).any() else vectors[:1],
                targets[targets != UNKNOWN] if (targets != UNKNOWN).any() else np.zeros(1, int),
                len(samples.labels),
                jitter=self._jitter(vectors),
                places=self._places(),
                complements=options.complements,
                threshold_only=samples.targets.shape[1] > 1,
                effort=options.effort,
                seed=options.seed,
                progress=progress,
            )
            for targets in samples.targets.T
        ]

    def blank(self) -> Network:
        outputs = len(self.learners)
        zeros = Residues(Readout.THRESHOLD, [()], [2] * outputs, np.zeros((1, outputs), int))
        return self._network([zeros])

    def fit(self) -> tuple[Network, float | None]:
        budget = self._options.max_area
        limit = Limit(self._most_terms(), self._most_area())
        network = self._network([learner.learn(limit) for learner in self.learners])
        if budget is None:
            return network, None
        # The learners only estimate area, so their limit is corrected by real layouts.
        best: tuple[Network, float] | None = None
        for attempt in range(MOST_LAYOUTS):
            self._progress(f"Laying out {len(network.terms)} terms to measure the area")
            area = macro_area(network)
            estimate = max(learner.area for learner in self.learners)
            if area <= budget and (best is None or area > best[1]):
                best = network, area
            wants_no_more = area <= budget and estimate < 0.85 * limit.area
            if best and (best[1] > FULL * budget or wants_no_more or attempt >= 4):
                return best
            if len(network.terms) == 1 and area > budget:
                break
            factor = min(2, budget * (0.975 - 0.02 * max(0, attempt - 1)) / area)
            limit = limit._replace(area=estimate * factor)
            sweeps = 5 if 0.9 < factor < 1.05 else 12
            network = self._network([learner.resize(limit, sweeps) for learner in self.learners])
        raise InputError(
            f"no network fits in {budget:,g} µm²; the smallest tried takes {area:,.0f}"
        )

    def _most_area(self) -> float:
        """For each learner."""
        samples, options = self._samples, self._options
        if options.max_area:
            return options.max_area / len(self.learners)
        is_default = samples.image_shape and not options.max_terms
        return IMAGE_AREA * len(samples.labels) if is_default else np.inf

    def _most_terms(self) -> float:
        samples, options = self._samples, self._options
        if options.max_terms or options.max_area:
            return min(options.max_terms or MOST_TERMS, MOST_TERMS) / len(self.learners)
        if samples.output_names:
            return min(FUNCTION_TERMS, MOST_TERMS / len(self.learners))
        each = IMAGE_TERMS if samples.image_shape else TABLE_TERMS
        outputs = len(samples.labels) if len(samples.labels) > 2 else 1
        return min(outputs * min(each, max(16, len(samples) / 6)), MOST_TERMS / 10)

    def _jitter(self, vectors: np.ndarray) -> Jitter | None:
        if not self._encoding:
            return None
        if self._samples.image_shape:
            return image_jitter(self._samples.images(), self._encoding)
        return table_jitter(vectors, self._encoding)

    def _places(self) -> np.ndarray | None:
        if not self._encoding or not (shape := self._samples.image_shape):
            return None
        pixels = np.unravel_index([test.column for test in self._encoding.inputs], shape)
        return np.array(pixels[:2]) / max(shape[:2])

    def _network(self, parts: list[Residues]) -> Network:
        samples, whole = self._samples, side_by_side(parts)
        if not self._encoding:
            return whole.network(self._name, self._inputs, samples.output_names)
        names = [f"score of {label}" for label in samples.labels]
        network = whole.network(self._name, self._inputs, names)
        return with_encoding(
            replace(network, extras={"labels": list(samples.labels)}), self._encoding
        )


class _ScanTask(_Task):
    """The samples as frames of integers, and one learner."""

    def __init__(self, samples: Dataset, name: str, options: TrainOptions, progress: Progress):
        if not samples.image_shape:
            raise InputError(
                "a scanning network needs the shape of a frame: give --image-shape HxW or HxWxC "
                "for images, or 1xT or 1xTxC for signals"
            )
        self._samples, self._name, self._options, self._progress = samples, name, options, progress
        raw = samples.images().reshape(len(samples), *samples.image_shape[:2], -1)
        self._sampling = Sampling.fitted(raw, SAMPLE_BITS, samples.label_position)
        self._learner = ScanLearner(
            self._sampling.samples(raw, SAMPLE_BITS),
            SAMPLE_BITS,
            samples.targets[:, 0],
            len(samples.labels),
            complements=options.complements,
            effort=options.effort,
            seed=options.seed,
            progress=progress,
        )
        self.learners = [self._learner]

    def _most_area(self) -> float:
        return self._options.max_area or np.inf

    def _network(self, parts: list[Residues]) -> Network:
        labels = list(self._samples.labels)
        network = self._learner.network(parts[0], self._name, [f"score of {x}" for x in labels])
        sampling = self._sampling.model_dump(mode="json", exclude_defaults=True)
        return replace(network, extras={"labels": labels, "sampling": sampling})


def _labelled(samples: Dataset) -> Dataset:
    return samples.take(np.flatnonzero((samples.targets != UNKNOWN).any(axis=1)))


def _split(samples: Dataset, options: TrainOptions) -> tuple[Dataset, Dataset]:
    """Hold out a share of each class, rounded down so that rare classes are kept for training."""
    share = min(options.holdout, MOST_HELD_OUT / max(1, len(samples)))
    random, classes = np.random.default_rng(options.seed), samples.targets[:, 0]
    is_held = np.zeros(len(samples), bool)
    for value in np.unique(classes) if len(samples) >= FEWEST_FOR_HOLDOUT else ():
        members = random.permutation(np.flatnonzero(classes == value))
        is_held[members[: int(share * len(members))]] = True
    return samples.take(np.flatnonzero(~is_held)), samples.take(np.flatnonzero(is_held))
