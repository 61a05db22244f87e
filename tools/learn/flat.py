"""Fits an ordinary network, whose terms see a whole sample at once."""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.progress import Progress
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.encoding import Encoding, with_encoding
from modpla.tools.data.experience import gather
from modpla.tools.data.labels import UNKNOWN, class_named
from modpla.tools.data.words import on_words
from modpla.tools.learn.fitting import Fitting, nameless_classes
from modpla.tools.learn.inputs import inputs_for
from modpla.tools.learn.learner import Learner
from modpla.tools.learn.model import Model, Residues, as_regression, side_by_side
from modpla.tools.learn.modular import renumbered
from modpla.tools.learn.problem import Problem
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.squared import STEPS
from modpla.tools.learn.validation import OperatingPoint

# Estimated µm² when no size is asked for, as wires grow so fast: for each class, and in all.
IMAGE_AREA, TABLE_AREA = 14_000, 120_000


class FlatFitting(Fitting):
    """The samples as bits, and a learner for each column of targets."""

    def __init__(
        self,
        samples: Dataset,
        name: str,
        options: TrainOptions,
        progress: Progress,
        kept: Set[str] | None = None,
    ) -> None:
        if min(samples.image_shape[:2], default=2) < 2:
            raise InputError("an image needs two rows and two columns; a signal takes --scan")
        super().__init__(samples, name, options, progress)
        self.encoding, self._names, self._vectors, offer = inputs_for(samples, options, kept)
        self.importance = _importance(samples, options)
        targets, self._numbers = nameless_classes(samples)
        self._zero, self._unit = float(targets.mean()), float(targets.std() or 1) / STEPS
        if samples.is_regression:
            targets = (targets - self._zero) / self._unit
        self.learners = [
            Learner(
                Problem(
                    self._vectors,
                    column if samples.is_regression else column.clip(min=0),
                    len(samples.labels) or 1,
                    self.importance,
                    offer,
                ),
                (column != UNKNOWN) | samples.is_regression,
                point=self._operating_point(),
                threshold_only=targets.shape[1] > 1,
                wants_small=not (options.max_area or options.max_terms),
                effort=options.effort,
                seed=options.seed,
                progress=progress,
            )
            for column in targets.T
        ]
        if not (options.max_terms or options.max_area):
            area = IMAGE_AREA * (len(samples.labels) or 2) if samples.image_shape else TABLE_AREA
            self.limit = self.limit._replace(area=area)

    def blank(self) -> Network:
        zeros = Model([np.zeros(0, int)], np.zeros((1, len(self._samples.labels) or 1), int))
        return self._network([zeros] * len(self.learners))

    def learn_without(self, spared: np.ndarray) -> Network:
        """Learn from all but these samples, which `take_in_the_rest` adds."""
        return self._network([learner.learn(self.limit, spared) for learner in self.learners])

    def take_in_the_rest(self) -> Network:
        return self._network([learner.take_in_the_rest(self.limit) for learner in self.learners])

    def _operating_point(self) -> OperatingPoint | None:
        samples, options = self._samples, self._options
        if not options.has_operating_point:
            return None
        if samples.is_regression or samples.targets.shape[1] > 1:
            raise InputError("recall and precision need one column of classes")
        position = int(np.flatnonzero(self._numbers == positive_class(samples, options))[0])
        return OperatingPoint(position, options.min_recall or 0, options.min_precision or 0)

    def _network(self, fits: list[Model | Residues]) -> Network:
        return self._named(side_by_side([self._residues(fit) for fit in fits]))

    def _residues(self, fit: Model | Residues) -> Residues:
        if isinstance(fit, Residues):
            return renumbered(fit, self._numbers)
        if self._samples.is_regression:
            return as_regression(fit, *fit.bounds(), fit.unit * self._unit, self._zero)
        # Between images' many terms a tie is rare, and not worth more bits in every sum.
        model = fit.renumbered(self._numbers, keeps_ties=not self._samples.image_shape)
        return model.wrapped(*model.bounds())

    def _named(self, whole: Residues) -> Network:
        samples, encoding, names = self._samples, self.encoding, self._names
        if not encoding:
            return whole.network(self._name, names, samples.output_names)
        outputs = [f"score of {label}" for label in samples.labels]
        network = whole.network(self._name, names, outputs)
        if samples.labels:
            network = replace(network, extras={"labels": list(samples.labels), **network.extras})
        network = (on_words if encoding.words else with_encoding)(network, encoding)
        read = Encoding.model_validate(network.extras["encoding"])
        seen = gather(read, samples.features, samples.columns.decimal if samples.columns else None)
        return replace(network, extras={**network.extras, "training_rows": seen.saved()})


def positive_class(samples: Dataset, options: TrainOptions) -> int:
    if options.positive is not None:
        return class_named(samples.labels, options.positive)
    counts = np.bincount(samples.targets[:, 0], minlength=2)
    if len(samples.labels) > 2 or counts[0] == counts[1]:
        raise InputError("say with --positive which class the recall and precision are of")
    return int(counts.argmin())


def _importance(samples: Dataset, options: TrainOptions) -> np.ndarray:
    """Each sample's own weight times its class's, with a mean of 1."""
    weights = np.ones(len(samples)) if samples.weights is None else samples.weights
    if given := options.class_weight:
        if samples.is_regression or samples.targets.shape[1] > 1:
            raise InputError("class weights need one column of classes")
        classes, factors = samples.targets[:, 0], np.ones(len(samples.labels))
        if isinstance(given, Mapping):
            for label, weight in given.items():
                factors[class_named(samples.labels, label)] = weight
        else:
            factors /= np.bincount(classes, weights, len(factors)).clip(min=1e-30)
        weights = weights * factors[classes]
    return weights / weights.mean()
