import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, svm, tree

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.reference import evaluate
from modpla.chip.theory.inequality import all_vectors
from modpla.tools.data.rows import predict
from modpla.tools.importers.arrays import from_arrays
from modpla.tools.importers.files import convert_file
from modpla.tools.importers.scikit import from_sklearn

SMALL = {"n_estimators": 6, "max_depth": 3, "random_state": 0}
BITS = all_vectors(8)


def table(seed, classes, gaps=True, categories=False):
    """Values on a coarse grid, so that unseen rows fall exactly on thresholds."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        generator.integers(-8, 9, (400, 3)) / (10 if seed else 5), columns=["a b", "c", "d"]
    )
    score = frame["a b"] + frame["c"] * frame["d"] + generator.normal(0, 0.3, 400)
    if categories:
        frame["hue"] = pd.Categorical(generator.choice(["red", "green", "blue", None], 400))
        score += frame["hue"] == "green"
    if gaps:
        frame.loc[generator.random(400) < 0.2, "c"] = np.nan
        frame.loc[generator.random(400) < 0.1 * seed, "d"] = np.nan
    return frame, pd.qcut(score, classes, labels=False).to_numpy()


def library_model(library, **settings):
    module = pytest.importorskip(library)
    if library == "xgboost":
        return module.XGBClassifier(**SMALL, n_jobs=1, enable_categorical=True, **settings)
    return module.LGBMClassifier(**SMALL, n_jobs=1, verbose=-1, **settings)


def save(model, path):
    (model if hasattr(model, "save_model") else model.booster_).save_model(path)
    return path


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        tree.DecisionTreeClassifier(random_state=0),
        ensemble.RandomForestClassifier(**SMALL),
        ensemble.ExtraTreesClassifier(4, random_state=0),
        ensemble.GradientBoostingClassifier(**SMALL),
        ensemble.HistGradientBoostingClassifier(max_iter=6),
    ],
    ids=lambda model: type(model).__name__,
)
def test_trees_agree_on_unseen_rows(model, classes):
    gaps = not isinstance(model, ensemble.GradientBoostingClassifier)
    (rows, y), unseen = table(0, classes, gaps), table(1, classes, gaps)[0]
    conversion = from_sklearn(model.fit(rows, np.array(["x", "y", "z"])[y]), rows)
    assert "source model on 400 of 400 given rows (100%)" in conversion.summary
    assert np.mean(predict(conversion.network, unseen) == model.predict(unseen)) >= 0.995
    assert predict(from_sklearn(model, unseen).network, unseen) == model.predict(unseen).tolist()


@pytest.mark.parametrize("data", [None, BITS])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "model",
    [linear_model.LogisticRegression(), svm.LinearSVC(), ensemble.RandomForestClassifier(**SMALL)],
    ids=lambda model: type(model).__name__,
)
def test_binary_features_are_the_inputs_in_order(model, classes, data):
    y = pd.qcut(BITS @ np.random.default_rng(0).normal(size=8), classes, labels=False)
    network = from_sklearn(model.fit(BITS[::3], y[::3]), data).network
    assert evaluate(network, BITS).tolist() == model.predict(BITS).tolist()
    with pytest.raises(InputError, match="takes only 0 and 1"):
        predict(network, BITS * 2)


@pytest.mark.parametrize(
    ("library", "suffix", "classes", "settings"),
    [
        ("xgboost", ".json", 2, {}),
        ("xgboost", ".ubj", 3, {"num_parallel_tree": 2}),
        ("xgboost", ".json", 2, {"booster": "dart", "rate_drop": 0.3, "base_score": 0.3}),
        ("lightgbm", ".txt", 3, {}),
        ("lightgbm", ".txt", 2, {"zero_as_missing": True}),
    ],
)
def test_model_files_follow_their_library(modpla, tmp_path, library, suffix, classes, settings):
    model = library_model(library, **settings).fit(*table(0, classes, categories=True))
    path, net, rows = save(model, tmp_path / f"m{suffix}"), tmp_path / "n.json", tmp_path / "x.csv"
    unseen = table(1, classes, categories=True)[0]
    unseen.to_csv(rows, index=False)
    assert (
        "400 of 400 given rows (100%)" in modpla("convert", path, "-o", net, "--data", rows).stdout
    )
    assert modpla("predict", net, rows).stdout.split() == list(map(str, model.predict(unseen)))
    assert from_sklearn(model, unseen).disagreement == 0
    coarse = convert_file(path, rows, bits=0)
    wrong = np.mean(predict(coarse.network, unseen) != model.predict(unseen))
    assert coarse.disagreement == wrong > 0


@pytest.mark.parametrize(("library", "suffix"), [("xgboost", ".json"), ("lightgbm", ".txt")])
def test_a_damaged_model_is_read_or_refused(tmp_path, library, suffix):
    model = library_model(library).set_params(n_estimators=1).fit(*table(0, 2, categories=True))
    path = save(model, tmp_path / f"m{suffix}")
    text, chance, refused = path.read_text(), random.Random(0), 0
    for _ in range(60):
        at = chance.randrange(min(len(text), 1500))
        path.write_text(text[:at] + chance.choice(["", "-", "9", "99999", "e99"]) + text[at + 1 :])
        try:
            convert_file(path, table(0, 2, categories=True)[0][:5], bits=4)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize("line_end", ["\r", "\r\n"])
def test_line_ends_do_not_change_a_lightgbm_model(tmp_path, line_end):
    path = save(library_model("lightgbm").fit(*table(0, 2)), tmp_path / "m.txt")
    clean = convert_file(path).network
    path.write_bytes(path.read_text().replace("\n", line_end).encode())
    assert convert_file(path).network == clean


def test_what_cannot_be_converted_is_named(modpla, tmp_path):
    rows, y = table(0, 2, gaps=False)
    for model, message in [
        (linear_model.LinearRegression(), "not a classifier"),
        (neighbors.KNeighborsClassifier(), "not supported"),
        (linear_model.LogisticRegression(), "takes only 0 and 1"),
    ]:
        with pytest.raises(InputError, match=message):
            from_sklearn(model.fit(rows, y), rows)
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    np.savez(tmp_path / "objects.npz", masks=np.array([{}], object))
    for name in ("model", "objects.npz"):
        result = modpla("convert", tmp_path / name, "-o", tmp_path / "net.json")
        assert (result.exit_code, "pickle" in result.stderr) == (2, True)


def test_masks_and_weights():
    masks, vectors = [[1, 0], [0, 1], [1, 1]], np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    for arrays in [
        {"masks": masks, "weights": [0.7, 0.7, -1.3]},
        {"masks": masks, "weights": [2, 2, -4], "modulus": 8},
        {"masks": [[1, -1], [-1, 1]], "weights": [[0, 0], [1, 1], [0, -5]], "bias": [0.5, 0, 0]},
    ]:
        assert evaluate(from_arrays(arrays).network, vectors).tolist() == [0, 1, 1, 0]
    with pytest.raises(InputError, match="can be read two ways"):
        from_arrays({"masks": masks, "weights": np.tri(3)})


def test_a_tsetlin_machine_votes_as_its_clauses_do(modpla, tmp_path):
    generator = np.random.default_rng(0)
    clauses, weights = generator.random((3, 12, 16)) < 0.12, generator.integers(-5, 6, (3, 12))
    np.savez(tmp_path / "tm.npz", clauses=clauses, weights=weights)
    literals = np.hstack([BITS, 1 - BITS])[:, None, None]
    fired = (literals >= clauses).all(axis=3) & clauses.any(axis=2)
    assert modpla("convert", tmp_path / "tm.npz", "-o", tmp_path / "tm.json").exit_code == 0
    y = evaluate(load_network(tmp_path / "tm.json"), BITS)
    assert y.tolist() == (fired * weights).sum(axis=2).argmax(axis=1).tolist()


def test_real_weights(modpla, tmp_path):
    document = {"format": "modpla-mask-perceptron", "version": 1, "name": "not_both"}
    outputs = [{"name": "y", "weights": [3, "-21/8"]}]
    source, net = tmp_path / "real.json", tmp_path / "net.json"
    source.write_text(
        json.dumps(document | {"inputs": ["a", "b"], "terms": [[], ["a", "b"]], "outputs": outputs})
    )
    assert "equal for every input" in modpla("convert", source, "-o", net).stdout
    assert evaluate(load_network(net), all_vectors(2)).tolist() == [1, 1, 1, 0]
