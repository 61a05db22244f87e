"""From labelled samples to a network, with a score from samples that were not learnt from."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from modpla.chip.errors import InputError
from modpla.chip.fields import inside
from modpla.chip.names import identifier_from
from modpla.chip.network import Network
from modpla.chip.progress import Progress, silent
from modpla.layout.process.catalogue import find_process
from modpla.tools.data.columns import sort_columns
from modpla.tools.data.dataset import Dataset, read_dataset
from modpla.tools.data.rows import read_test_set
from modpla.tools.data.table_file import TableFile
from modpla.tools.learn.fitting import Fitting, nameless_classes
from modpla.tools.learn.flat import FlatFitting, positive_class
from modpla.tools.learn.result import Training, reading_of
from modpla.tools.learn.scan.fitting import ScanFitting
from modpla.tools.learn.scoring import Tally, outcomes
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.sized import SizedFitting
from modpla.tools.learn.validation import FOLDS, folds_of

FEWEST_SCORED = 10  # samples in all, below which no score would mean anything
ENOUGH_SCORED, MOST_SCORED = 500, 5000
HOLDOUT = 0.1  # of data so large that this share is enough

Data = str | os.PathLike | Dataset


def train(
    data: Data,
    options: TrainOptions | None = None,
    *,
    label: str | None = None,
    test: Data | None = None,
    name: str | None = None,
    progress: Progress = silent,
) -> Training:
    """Learn a network. The score is on `test`, the file's own test set, or held-out samples."""
    options = options or TrainOptions()
    if tiles := options.tiles:
        from modpla.tools.learn.tiles import tile_budget, within_tile  # loads the whole back end

        options = replace(
            options,
            max_area=tile_budget(tiles, find_process(options.process), options.scan),
            tiles=None,
        )
    source = "data" if isinstance(data, Dataset) else data
    progress("Reading the data")
    everything, held = (
        (data, None) if isinstance(data, Dataset) else read_dataset(data, label, options.task)
    )
    name = name or identifier_from(Path(source).stem)
    with inside(source):
        samples = _usable(everything, options)
        if options.has_operating_point and samples.labels:  # so that all folds agree on it
            options = replace(options, positive=samples.labels[positive_class(samples, options)])
        parts = [] if test is not None or held is not None else _parts_to_score(samples, options)
        # Large data take long to learn, and are learnt only once.
        is_large = len(samples) * HOLDOUT >= ENOUGH_SCORED
        flat = SizedFitting if options.size else FlatFitting
        if parts and (options.holdout or options.scan or (is_large and options.size)):
            (samples, held), parts = _split(samples, parts[0]), []
        fitting = (ScanFitting if options.scan else flat)(samples, name, options, progress)
        # A blank network finds faults in the name and the test set before any time is spent.
        blank = fitting.blank()
    if test is not None:
        held = test if isinstance(test, Dataset) else _read_test(test, data, fitting, samples)
    with inside(source if test is None or isinstance(test, Dataset) else test):
        if held is not None and (held := held.take(np.flatnonzero(held.is_labelled))):
            outcomes(blank, held)

    def fitted(network: Network) -> tuple[Network, float | None]:
        if tiles:
            return within_tile(fitting, tiles, network, progress)
        return fitting.within(options.max_area, network) if options.max_area else (network, None)

    tally, scored_by = Tally(samples, options.baselines, progress), ""
    if parts and is_large and isinstance(fitting, FlatFitting):
        network, _ = fitted(fitting.learn_without(spared := parts.pop()))
        tally.add(network, *_split(samples, spared), fitting.encoding, fitting.importance[~spared])
        network, area = fitted(fitting.take_in_the_rest())
        scored_by = "before they too were learnt from"
    else:
        network, area = fitted(fitting.learn())
    if held:
        tally.add(network, samples, held, fitting.encoding, fitting.importance)
    for number, part in enumerate(parts, 1):
        seen, unseen = _split(samples, part)
        fold = flat(seen, name, options, _during(f"Scoring fold {number}", progress))
        fold.limit = fitting.limit
        tally.add(fold.learn(), seen, unseen, fold.encoding, fold.importance)
        share = "" if len(parts) == FOLDS else f"{len(parts)} of the folds of "
        scored_by = f"by {share}{FOLDS}-fold cross-validation"
    return Training(
        network,
        fitting.method,
        area,
        tally.score(network.extras.get("labels", ())),
        trained_on=len(samples),
        held_out=tally.samples,
        unlabelled=int(np.sum(~everything.is_labelled)),
        estimated_area=fitting.estimated_area,
        tiles=tiles,
        scored_by=scored_by,
        baselines=tally.baselines(),
        reading=tuple(reading_of(samples, fitting.encoding)),
    )


def _usable(samples: Dataset, options: TrainOptions) -> Dataset:
    """Those with a label and a weight, as images if they are meant to be."""
    if options.task and samples.is_regression != (options.task == "regression"):
        raise InputError(
            f"these samples were not made for {options.task}; give as_dataset the task"
        )
    has_weight = True if samples.weights is None else samples.weights > 0
    samples = samples.take(np.flatnonzero(samples.is_labelled & has_weight))
    if options.image_shape:
        samples = samples.as_images(options.image_shape)
    if not len(samples) or (not samples.output_names and np.ptp(samples.targets) == 0):
        raise InputError(
            "the labels are all of one class or value, so there is nothing to learn; "
            "if that is the wrong column, give --label"
        )
    if samples.columns or samples.image_shape or samples.output_names:
        return samples
    return replace(samples, columns=sort_columns(samples.features))


def _read_test(test: str | os.PathLike, data: Data, fitting: Fitting, samples: Dataset) -> Dataset:
    """It is read with the training table's options, unless it has its own."""
    if isinstance(data, TableFile) and not isinstance(test, TableFile):
        test = TableFile(test, data.separator, data.header, data.decimal)
    return read_test_set(test, fitting.encoding, samples)


def _parts_to_score(samples: Dataset, options: TrainOptions) -> list[np.ndarray]:
    """Masks of the samples to hold out in turn. Every class has its share in them, however rare."""
    count, random = len(samples), np.random.default_rng(options.seed)
    if count < FEWEST_SCORED or options.holdout == 0:
        return []
    targets = nameless_classes(samples)[0][:, 0]
    if options.holdout or count * HOLDOUT >= ENOUGH_SCORED:
        share = min(options.holdout or HOLDOUT, MOST_SCORED / count)
        ranks = np.argsort(np.lexsort((random.random(count), targets))) * share + random.random()
        part = np.floor(ranks + share) > np.floor(ranks)
        return [part] * bool(part.any())
    fold = folds_of(targets, FOLDS, random)
    return [fold == k for k in range(min(FOLDS, -(-ENOUGH_SCORED * FOLDS // count)))]


def _split(samples: Dataset, is_held: np.ndarray) -> tuple[Dataset, Dataset]:
    return samples.take(np.flatnonzero(~is_held)), samples.take(np.flatnonzero(is_held))


def _during(stage: str, progress: Progress) -> Progress:
    return lambda step: progress(f"{stage}: {step}")
