"""What a training promises beyond accuracy: honest scores, small networks, weights and numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla import (
    InputError,
    ModuloPerceptronClassifier,
    TrainOptions,
    as_dataset,
    class_scores,
    encode_rows,
    load_network,
    predict,
    train,
)
from modpla.chip.network import Literal, Readout
from modpla.chip.theory.inequality import all_vectors
from modpla.layout.macro import lay_out
from modpla.sim.specification import tile_specification
from modpla.tools.learn.bits import pack_rows
from modpla.tools.learn.model import Residues, summed
from modpla.tools.learn.modular import renumbered

QUICK = TrainOptions(effort=0.3, holdout=0)


def slanted(seed, count, shift=0.0, noise=0.4):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 4))
    return x, x @ [1, -1, 0.5, 0] + noise * random.normal(size=count) - shift


@pytest.mark.parametrize(
    ("most_on", "rule"),
    [(1, lambda on: on >= 1), (3, lambda on: on >= 2), (2, lambda on: np.minimum(on, 2))],
)
def test_a_period_that_the_samples_do_not_show_is_not_assumed(most_on, rule):
    """Parity, a sum of pairs and a count modulo 3 each fit one of these without an error."""
    vectors = all_vectors(7)
    seen = np.resize(vectors[vectors.sum(axis=1) <= most_on], (300, 7))
    network = train(as_dataset(seen, rule(seen.sum(axis=1))), QUICK).network
    assert predict(network, vectors) == rule(vectors.sum(axis=1)).tolist()


@pytest.mark.parametrize("cuts", [[0], [-1, 0, 1]])
def test_the_names_of_the_labels_make_no_difference(cuts):
    (x, amount), unseen = slanted(0, 150), slanted(1, 2000)[0]
    answers = []
    for names in (["a", "b", "c", "d"], [7, 5, 6, 1]):
        labels = np.array(names)[np.digitize(amount, cuts)]
        network = train(as_dataset(x, labels), replace(QUICK, max_terms=6)).network
        answers.append([names.index(label) for label in predict(network, unseen)])
    assert answers[0] == answers[1]


@given(st.integers(0, 999), st.integers(2, 5))
def test_renumbering_the_classes_keeps_every_decision(seed, count):
    random, vectors = np.random.default_rng(seed), all_vectors(3)
    numbers, weights = random.permutation(count), random.integers(-1, 2, (4, count))
    weights[:, 0] *= count > 2
    model = summed(zip([np.array(t, int) for t in ([], [0], [2], [4])], weights, strict=True))
    moved = model.renumbered(numbers, keeps_ties=True)
    expected = numbers[model.scores(pack_rows(vectors)).argmax(axis=0)]
    assert moved.wrapped(*moved.bounds()).classify(vectors).tolist() == expected.tolist()

    terms = [(), *((Literal(i),) for i in range(3))]
    binary = [(Readout.THRESHOLD, [2]), (Readout.THRESHOLD, [3]), (Readout.ARGMAX, [5, 5])]
    for readout, moduli in binary if count == 2 else [(Readout.SUM, [count])]:
        fit = Residues(readout, terms, moduli, random.integers(moduli[0], size=(4, len(moduli))))
        expected = numbers[fit.classify(vectors)]
        assert renumbered(fit, numbers).classify(vectors).tolist() == expected.tolist()


@pytest.mark.parametrize("holdout", [None, 0.3])
def test_rare_classes_count_in_the_score(holdout):
    """Half of the rows are of one easy class, and the others of 15 classes that are noise."""
    x = np.random.default_rng(0).normal(size=(180, 2)) + 9 * (np.arange(180) % 2)[:, None]
    labels = [f"rare {k // 2 % 15}" if k % 2 else "common" for k in range(180)]
    options = TrainOptions(effort=0.1, max_terms=4, holdout=holdout, baselines=False)
    training = train(as_dataset(x, labels), options)
    low, high = training.score.interval
    assert training.held_out == (54 if holdout else 180)
    assert low < 0.53 < high < 0.72


def test_a_plain_rule_gets_a_plain_network(modpla, tmp_path):
    x, _ = slanted(0, 600)
    frame = pd.DataFrame(x, columns=list("abcd")).round(1)
    frame["class"] = np.where((frame["a"] > 0.5) & (frame["c"] < 0), "bad", "good")
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    words = "-o", tmp_path / "n.json", "--effort", 0.3, "--holdout", 0.2
    printed = modpla("train", path, *words).stdout
    assert "2 inputs, 2 terms, 2 literals" in printed
    assert "Estimated area: " in printed and "one tree 100.00%, boosted trees" in printed
    assert "100.0%     100.0%" in printed.split("  bad ")[1]


def test_a_slanted_boundary_becomes_a_sum_of_the_words_bits():
    (x, amount), (unseen, truth) = slanted(0, 800, noise=0.1), slanted(1, 1000, noise=0.1)
    training = train(as_dataset(x, amount > 0), replace(QUICK, input_bits=6))
    assert (training.method, training.network.comparisons) == ("a linear model", ())
    assert encode_rows(training.network, unseen).shape[1] in (18, 24)
    assert np.mean(predict(training.network, unseen) == (truth > 0)) > 0.94


def test_thresholds_on_words_have_few_significant_bits():
    x = np.random.default_rng(0).integers(0, 1024, (600, 2))
    labels = (abs(x[:, 0] - 320) < 190) & (x[:, 1] > 765)
    network = train(as_dataset(x, labels), replace(QUICK, input_bits=10)).network
    assert encode_rows(network, [[1, 6]])[0].nonzero()[0].tolist() == [0, 11, 12]
    assert {comparison.ranges[0][0] for comparison in network.comparisons} == {128, 768}


def test_a_regression_predicts_in_the_targets_units_and_cannot_wrap(modpla, tmp_path):
    x, _ = slanted(0, 500)
    frame = pd.DataFrame(x, columns=list("abcd"))
    frame["price"] = 9000 + 500 * abs(frame["a"]) * (frame["b"] > 0)
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    words = "-o", (net := tmp_path / "n.json"), "--effort", 0.3, "--holdout", 0.2, "--max-terms", 30
    assert "Held-out R²: 0.9" in modpla("train", path, "--task", "regression", *words).stdout
    prices = np.array(modpla("predict", net, path).stdout.split(), float)
    assert np.median(abs(prices - frame["price"])) < 30
    network = load_network(net)
    bias, *weights = network.outputs[0].weights
    modulus = network.outputs[0].modulus
    signed = np.array([w - modulus * (2 * w > modulus) for w in weights])
    assert 0 <= bias + signed.clip(max=0).sum() <= bias + signed.clip(min=0).sum() < modulus
    assert "gives no classes" in modpla("predict", net, path, "--scores").stderr


@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
def test_scores_follow_the_chip_and_grow_beyond_the_training_data(cuts):
    x, amount = slanted(0, 400)
    model = ModuloPerceptronClassifier(effort=0.3).fit(x, np.digitize(amount, cuts))
    unseen, truth = slanted(1, 1000)
    chances = model.predict_proba(unseen)
    assert chances.argmax(axis=1).tolist() == model.predict(unseen).tolist()
    accuracy = model.score(unseen, np.digitize(truth, cuts))
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)
    ray = np.outer([-99, -0.5, 0.5, 99], [1, -1, 0.5, 0])
    scores = class_scores(model.network_, ray)
    assert (np.diff(scores[:, -1] - scores[:, 0]) > 0).all()


def test_weights_and_an_operating_point_move_the_decision():
    (x, amount), (unseen, truth) = slanted(0, 1200, 2, noise=1), slanted(1, 6000, 2, noise=1)
    labels = np.where(amount > 0, "fault", "well")

    def recall_and_precision(weights=None, **options):
        samples = as_dataset(x, labels, sample_weight=weights)
        network = train(samples, replace(QUICK, max_terms=25, **options)).network
        flagged = np.array(predict(network, unseen)) == "fault"
        return flagged[truth > 0].mean(), (truth > 0)[flagged].mean()

    recall, precision = recall_and_precision()
    assert recall < 0.6 and precision < 0.78
    assert recall_and_precision(class_weight="balanced")[0] > 0.7
    assert recall_and_precision(np.where(amount > 0, 9, 1))[0] > 0.7
    assert 0.9 < recall_and_precision(min_recall=0.9)[0] < 0.98
    assert recall_and_precision(min_precision=0.85)[1] > 0.8
    with pytest.raises(InputError, match="no network reaches that recall and precision"):
        recall_and_precision(min_recall=0.99, min_precision=0.99)
    with pytest.raises(InputError, match="no class 'ill'; the classes are fault, well"):
        recall_and_precision(class_weight={"ill": 2})


def test_a_network_is_cut_down_until_its_tile_fits(monkeypatch):
    monkeypatch.setattr("modpla.tools.learn.tiles.USABLE", 0.01)
    x, amount = slanted(0, 400)
    training = train(as_dataset(x, amount > 0), replace(QUICK, tiles="1x1", input_bits=8))
    macro = lay_out(tile_specification(training.network).circuit)
    assert 100 < macro.width * macro.height / 1e6 == training.area < 0.01 * 18_000
    assert "It fits a 1x1 tile" in training.summary
    with pytest.raises(InputError, match="the tiles must be one of 1x1, "):
        train(as_dataset(x, amount > 0), replace(QUICK, tiles="9x9"))


def test_large_data_are_scored_on_the_way_and_then_learnt_whole():
    x, amount = slanted(0, 5000)
    options = TrainOptions(effort=0.1, max_terms=6, baselines=False)
    training = train(as_dataset(x, amount > 0), options)
    assert (training.trained_on, training.held_out) == (5000, 500)
    unseen, truth = slanted(1, 5000)
    low, high = training.score.interval
    assert low < np.mean(predict(training.network, unseen) == (truth > 0)) < high
