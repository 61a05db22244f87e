import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.reference import evaluate
from modpla.chip.theory.inequality import all_vectors
from modpla.tools.data.dataset import as_dataset
from modpla.tools.data.quantising import table_encoding
from modpla.tools.data.rows import predict
from modpla.tools.examples import example_path
from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.estimators import ModuloPerceptronClassifier, ModuloPerceptronRegressor
from modpla.tools.learn.fitting import macro_area
from modpla.tools.learn.jitter import table_jitter
from modpla.tools.learn.loss import LOGIT, Batch
from modpla.tools.learn.model import summed
from modpla.tools.learn.settings import TrainOptions
from modpla.tools.learn.sweep import sweep
from modpla.tools.learn.training import train

SEEN, UNSEEN = np.random.default_rng(0).integers(0, 2, (2, 700, 20), np.uint8)
QUICK = TrainOptions(effort=0.5, holdout=0)
ONE_FOLD = TrainOptions(effort=0.5, holdout=0.1)


def fruit(seed, count=400):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"hue": random.choice(["red", "green", "blue"], count)})
    frame["size"] = np.where(random.random(count) < 0.15, np.nan, random.integers(0, 20, count) / 2)
    frame["serial"] = [f"s{seed}-{i}" for i in range(count)]
    is_ripe = (frame["hue"] == "red") & (frame["size"] > 3)
    frame["state"] = np.select([frame["size"].isna(), is_ripe], ["lost", "ripe"], "not yet")
    return frame


def write_pla(path, vectors, outputs):
    rows = (
        f"{''.join(map(str, x))} {''.join(map(str, y))}"
        for x, y in zip(vectors, outputs, strict=True)
    )
    path.write_text(f".i {vectors.shape[1]}\n.o {outputs.shape[1]}\n.type fr\n" + "\n".join(rows))
    return path


@pytest.fixture
def table(tmp_path):
    fruit(0).to_csv(tmp_path / "fruit.csv", index=False)
    return tmp_path / "fruit.csv"


def test_gains_are_the_change_in_the_softmax_loss():
    random = np.random.default_rng(0)
    scores, classes = (
        random.integers(-6, 7, (3, 700), np.int32),
        random.integers(0, 3, 700, np.int32),
    )
    batch, weights = Batch(pack_rows(SEEN), classes, np.ones(700), scores), np.array([4, 0, -2])
    holders = batch.firing(np.array([0, 7]))
    assert holders.tolist() == np.flatnonzero(SEEN[:, 0] > SEEN[:, 3]).tolist()
    without = scores - np.outer(weights, SEEN[:, 0] > SEEN[:, 3])
    before, after = (
        np.log(np.exp(LOGIT * s).sum(axis=0)) - LOGIT * s[classes, np.arange(700)]
        for s in (without, without + weights[:, None])
    )
    assert batch.gains(weights, holders) == pytest.approx(before - after, abs=1e-4)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([1, 2, 8]))
def test_wrapping_changes_no_decision(seed, classes, step):
    random, vectors = np.random.default_rng(seed), all_vectors(4)
    terms = [random.choice(8, length, replace=False) for length in (0, 1, 1, 2, 3)]
    weights = random.integers(-3, 4, (5, classes)) * np.array([1, *[step] * 4])[:, None]
    weights[:, 0] *= classes > 2
    model = summed(zip(terms, weights, strict=True))
    scores = model.scores(pack_rows(vectors))
    for bounds in (model.bounds(), (int(scores.min()), int(scores.max()))):
        assert model.wrapped(*bounds).classify(vectors).tolist() == scores.argmax(axis=0).tolist()


def test_from_a_table_to_labels(modpla, table, tmp_path):
    net, unseen = tmp_path / "net.json", fruit(1)
    result = modpla("train", table, "-o", net, "--label", "State")
    assert "Held-out accuracy: 100.00% of 400" in result.stdout
    unseen[["size", "hue"]].to_csv(tmp_path / "unseen.tsv", sep="\t", index=False)
    assert modpla("predict", net, tmp_path / "unseen.tsv").stdout.splitlines() == list(
        unseen["state"]
    )
    assert len(load_network(net).terms) < 20
    first = net.read_bytes()
    modpla("train", table, "-o", net, "--label", "State")
    assert net.read_bytes() == first


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--label", "taste"], "no column 'taste'; the columns are hue, size"),
        (["--label", "serial"], "400 different values"),
        (["--max-area", "-1"], "max_area must be above 0"),
        (["--name", "module"], "keyword"),
    ],
)
def test_bad_usage_leaves_the_earlier_network(modpla, table, tmp_path, words, message):
    (net := tmp_path / "net.json").write_text(earlier := example_path("cancer").read_text())
    result = modpla("train", table, "-o", net, *words)
    assert (result.exit_code, net.read_text()) == (2, earlier)
    assert message in result.stderr


def test_the_score_is_on_samples_that_were_not_learnt():
    noise = np.random.default_rng(1).integers(0, 2, 700)
    training = train(as_dataset(SEEN, noise), TrainOptions(holdout=0.3, effort=0.5))
    assert training.trained_on + training.held_out == 700
    assert 0.38 < training.accuracy < 0.62


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, ::2].sum(axis=1) % 2,
        lambda x: x[:, 3:].sum(axis=1) % 3,
        lambda x: (x @ np.arange(20)) % 4,
        lambda x: x[:, 1:].sum(axis=1) % 6,
        lambda x: x[:, 2:].sum(axis=1) % 5 == 2,
        lambda x: x.sum(axis=1) % 7 < 3,
        lambda x: np.isin(x.sum(axis=1), (5, 6, 7, 9, 11, 12, 13)),
        lambda x: x[:, :10].sum(axis=1) % 2 ^ x[:, 10] & x[:, 11],
    ],
)
def test_modular_functions_are_learnt_exactly(function):
    training = train(as_dataset(SEEN, function(SEEN)), QUICK)
    assert training.method.startswith("equations modulo")
    assert predict(training.network, UNSEEN) == function(UNSEEN).tolist()


def test_parity_is_found_through_noise():
    slips = np.random.default_rng(1).random(700) < 0.08
    network = train(as_dataset(SEEN, (SEEN.sum(axis=1) + slips) % 2), QUICK).network
    assert predict(network, UNSEEN) == (UNSEEN.sum(axis=1) % 2).tolist()


@pytest.mark.parametrize("complements", [True, False])
def test_a_sampled_pla_keeps_its_inputs_and_outputs(tmp_path, complements):
    def outputs(x):
        return np.stack(
            [x[:, 4:].sum(axis=1) % 2, x[:, 0] & ~x[:, 1] | x[:, 2], 0 * x[:, 0]], 1
        ).astype(int)

    path = write_pla(tmp_path / "f.pla", SEEN, outputs(SEEN))
    network = train(path, TrainOptions(complements=complements)).network
    assert evaluate(network, UNSEEN).tolist() == (outputs(UNSEEN) @ [1, 2, 4]).tolist()
    assert complements or not any(literal.inverted for term in network.terms for literal in term)


def test_images_are_scored_on_their_own_test_set(tmp_path):
    digits = datasets.load_digits()
    x, y = digits.images[digits.target < 3].astype(np.uint8), digits.target[digits.target < 3]
    np.savez(tmp_path / "d.npz", x_train=x[:400], y_train=y[:400], x_test=x[400:], y_test=y[400:])
    training = train(tmp_path / "d.npz", TrainOptions(max_terms=40, effort=0.3))
    assert (training.trained_on, "jitter" in training.method) == (400, True)
    assert len(training.network.terms) <= 40
    assert (
        training.accuracy == np.mean(predict(training.network, tmp_path / "d.npz") == y[400:]) > 0.9
    )


def test_the_rows_of_a_table_can_be_images(modpla, tmp_path):
    frame = datasets.load_digits(n_class=2, as_frame=True).frame.rename(columns={"target": "digit"})
    frame.to_csv(path := tmp_path / "digits.csv", index=False)
    words = "train", path, "-o", tmp_path / "net.json", "--effort", 0.1, "--image-shape"
    assert "whose product is 64" in modpla(*words, "4x8").stderr
    assert modpla(*words, "8x8", "--holdout", 0).exit_code == 0
    network = load_network(tmp_path / "net.json")
    assert network.extras["encoding"]["shape"] == [8, 8]
    assert np.mean(np.array(predict(network, path), int) == frame["digit"]) > 0.98


def test_labels_that_were_never_learnt_are_no_score(modpla, table, tmp_path):
    fruit(1).assign(state=[0, 1] * 200).to_csv(tmp_path / "other.csv", index=False)
    result = modpla("train", table, "-o", tmp_path / "net.json", "--test", tmp_path / "other.csv")
    assert "other.csv: none of its labels occurs in the training data" in result.stderr


def test_jitter_moves_numbers_a_little_and_nothing_else():
    frame = fruit(0)[["hue", "size"]]
    encoding = table_encoding(frame)
    vectors = encoding.encode(frame)
    rows = table_jitter(vectors, encoding)(np.arange(400), np.random.default_rng(0))
    copies = np.unpackbits(rows.view(np.uint8), 1, vectors.shape[1], bitorder="little")
    is_number = np.array([test.above is not None for test in encoding.inputs])
    changes = (copies != vectors)[:, is_number].sum(axis=1)
    assert (copies == vectors)[:, ~is_number].all()
    assert changes.any() and changes.max() <= 4 and not changes[frame["size"].isna()].any()


def test_max_area_is_honoured_by_the_macro():
    samples = as_dataset(*datasets.load_breast_cancer(return_X_y=True))
    training = train(samples, TrainOptions(max_area=500, effort=0.5, holdout=0.25))
    assert 300 < macro_area(training.network) == training.area <= 500
    assert training.accuracy > 0.88
    with pytest.raises(InputError, match="no network fits in 1 µm²"):
        train(samples, TrainOptions(max_area=1, effort=0.1))


def test_an_area_too_small_to_learn_in_still_gives_a_network():
    samples = as_dataset(*datasets.load_iris(return_X_y=True))
    assert train(samples, TrainOptions(max_area=60, effort=0.1, holdout=0)).area <= 60


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [ModuloPerceptronClassifier, ModuloPerceptronRegressor])
def test_the_estimators_pass_scikit_learns_checks(estimator):
    check_estimator(estimator(effort=0.1, max_terms=12))


def test_the_classifier_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), ModuloPerceptronClassifier(effort=0.3))
    search = GridSearchCV(pipeline, {"moduloperceptronclassifier__max_terms": [2, 20]}, cv=2)
    assert search.fit(*datasets.load_iris(return_X_y=True)).best_score_ > 0.9
    assert search.best_estimator_[-1].max_terms == 20


def test_the_classifier_takes_categories():
    seen, unseen = fruit(0), fruit(1)
    model = ModuloPerceptronClassifier().fit(seen.drop(columns="state"), seen["state"])
    assert model.score(unseen.drop(columns="state"), unseen["state"]) == 1


def test_a_sweep_writes_networks_figures_and_a_plot(modpla, table, tmp_path):
    folder = tmp_path / "sweep"
    modpla("sweep", table, "-o", folder, "--areas", "900,600", "--jobs", 1, "--effort", 0.3)
    rows = list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))
    assert [row["network"] for row in rows] == ["fruit_600.json", "fruit_900.json"]
    assert all(float(row["area_um2"]) <= float(row["max_area_um2"]) for row in rows)
    assert len(load_network(folder / "fruit_900.json").terms) == int(rows[1]["terms"])
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_on_a_dask_cluster_equals_a_local_one(table):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, **settings
    ) as cluster:
        spread = sweep(table, [600, 900], ONE_FOLD, scheduler=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count >= 2
    assert spread == sweep(table, [600, 900], ONE_FOLD, jobs=1)
