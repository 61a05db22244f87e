"""Fits a scanning network to labelled frames."""

from dataclasses import replace

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.network import Network, Readout
from modpla.chip.progress import Progress
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.frames import Sampling
from modpla.tools.learn.fitting import Fitting, nameless_classes
from modpla.tools.learn.model import Residues
from modpla.tools.learn.scan.learner import ScanLearner
from modpla.tools.learn.settings import TrainOptions

SAMPLE_BITS = 8


class ScanFitting(Fitting):
    """The samples as frames of integers, and one learner."""

    def __init__(
        self, samples: Dataset, name: str, options: TrainOptions, progress: Progress
    ) -> None:
        if not samples.image_shape:
            raise InputError(
                "a scanning network needs the shape of a frame: give --image-shape HxW or HxWxC "
                "for images, or 1xT or 1xTxC for signals"
            )
        is_weighted = options.class_weight or samples.weights is not None
        if samples.is_regression or is_weighted or options.has_operating_point:
            raise InputError("a scanning network takes no regression, weights or operating point")
        super().__init__(samples, name, options, progress)
        raw = samples.images().reshape(len(samples), *samples.image_shape[:2], -1)
        bits = options.input_bits or SAMPLE_BITS
        self._sampling = Sampling.fitted(raw, bits, samples.label_position)
        classes, numbers = nameless_classes(samples)
        self._learner = ScanLearner(
            self._sampling.samples(raw, bits),
            bits,
            classes[:, 0],
            numbers,
            complements=bool(options.complements),
            effort=options.effort,
            seed=options.seed,
            progress=progress,
        )
        self.learners = [self._learner]

    def blank(self) -> Network:
        return self._network([Residues(Readout.THRESHOLD, [()], [2], np.zeros((1, 1), int))])

    def _network(self, fits: list[Residues]) -> Network:
        labels = list(self._samples.labels)
        network = self._learner.network(fits[0], self._name, [f"score of {x}" for x in labels])
        sampling = self._sampling.model_dump(mode="json", exclude_defaults=True)
        return replace(network, extras={"labels": labels, "sampling": sampling})
