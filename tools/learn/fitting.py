"""From samples to a whole network, within the area and the terms that are allowed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.network import MOST_TERMS, Network
from modpla.chip.progress import Progress
from modpla.layout.process import Process
from modpla.layout.process.catalogue import DEFAULT_PROCESS, find_process
from modpla.tools.data.dataset import Dataset
from modpla.tools.data.encoding import Encoding
from modpla.tools.learn.problem import Limit
from modpla.tools.learn.settings import TrainOptions

# Terms for each output when no size is asked for. Tables seldom repay more.
TABLE_TERMS, IMAGE_TERMS, FUNCTION_TERMS, REGRESSION_TERMS = 140, 250, 600, 1500
MOST_LAYOUTS = 12
FULL = 0.95  # of the area allowed: enough not to try for more


def macro_area(network: Network, process: Process = DEFAULT_PROCESS) -> float:
    """The area in µm² of the macro that `build` makes of the network by default."""
    from modpla.chip.synthesis import synthesise
    from modpla.layout.macro import lay_out

    macro = lay_out(synthesise(network), process=process)
    return macro.width * macro.height / 1e6


def nameless_classes(samples: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The targets with classes numbered as they first occur, and each such class's own number.

    Learners see only these, so that nothing they do depends on what the labels are called.
    """
    numbers = np.arange(len(samples.labels))
    if samples.is_regression or samples.output_names:
        return samples.targets, numbers
    _, first = np.unique(np.r_[samples.targets[:, 0], numbers], return_index=True)
    return np.argsort(np.argsort(first))[samples.targets], np.argsort(first)


class Fitting(ABC):
    """What flat and scanning networks share: learners under a limit, which layouts correct."""

    learners: Sequence[Any]  # one for each column of targets

    def __init__(
        self, samples: Dataset, name: str, options: TrainOptions, progress: Progress
    ) -> None:
        self._samples, self._name, self._options, self._progress = samples, name, options, progress
        self.encoding: Encoding | None = None
        self.importance = np.ones(len(samples))
        outputs = samples.targets.shape[1]
        self.process = find_process(options.process)
        # The learners estimate area as it is in the default process.
        scale = self.process.frame.column_area / DEFAULT_PROCESS.frame.column_area
        area = (options.max_area or np.inf) / scale
        self.limit = Limit(self._most_terms(outputs), area / outputs)

    @property
    def method(self) -> str:
        return " and ".join(dict.fromkeys(learner.method for learner in self.learners))

    @property
    def estimated_area(self) -> float:
        return sum(learner.area for learner in self.learners)

    @abstractmethod
    def blank(self) -> Network:
        """A network of the right form that has learnt nothing."""

    def learn(self) -> Network:
        return self._network([learner.learn(self.limit) for learner in self.learners])

    def within(
        self, budget: float, network: Network, measure: Callable[[Network], float] | None = None
    ) -> tuple[Network, float]:
        """The learners only estimate area, so their limit is corrected by real layouts."""
        best: tuple[Network, float, Limit] | None = None
        for attempt in range(MOST_LAYOUTS):
            self._progress(f"Laying out {len(network.terms)} terms to measure the area")
            area = measure(network) if measure else macro_area(network, self.process)
            estimate = max(learner.area for learner in self.learners)
            if area <= budget and (best is None or area > best[1]):
                best = network, area, self.limit
            wants_no_more = area <= budget and estimate < 0.85 * self.limit.area
            if best and (best[1] > FULL * budget or wants_no_more or attempt >= 4):
                network, area, self.limit = best
                return network, area
            if len(network.terms) == 1 and area > budget:
                break
            factor = min(2, budget * (0.975 - 0.02 * max(0, attempt - 1)) / area)
            network = self.resized(factor)
        raise InputError(
            f"no network fits in {budget:,g} µm²; the smallest tried takes {area:,.0f}"
        )

    def resized(self, factor: float) -> Network:
        """What was learnt, adapted to this many times its estimated area."""
        self.limit = self.limit._replace(area=factor * max(each.area for each in self.learners))
        sweeps = 5 if 0.9 < factor < 1.05 else 12
        return self._network([each.adapt(self.limit, sweeps) for each in self.learners])

    def _most_terms(self, columns: int) -> float:
        samples, options = self._samples, self._options
        if options.max_terms or options.max_area:
            return min(options.max_terms or MOST_TERMS, MOST_TERMS) / columns
        if samples.output_names:
            return min(FUNCTION_TERMS, MOST_TERMS / columns)
        each = IMAGE_TERMS if samples.image_shape else TABLE_TERMS
        each = REGRESSION_TERMS if samples.is_regression else each
        outputs = len(samples.labels) if len(samples.labels) > 2 else 1
        return min(outputs * min(each, max(16, len(samples) / 6)), MOST_TERMS / 10)

    @abstractmethod
    def _network(self, fits: list[Any]) -> Network:
        """From what each learner gave."""
