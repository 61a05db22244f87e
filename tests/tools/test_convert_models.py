import json
import pickle
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition, ensemble, linear_model, neural_network, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.reference import evaluate
from modpla.chip.theory.inequality import all_vectors
from modpla.tools.data.rows import predict
from modpla.tools.importers import boosters
from modpla.tools.importers.arrays import from_arrays
from modpla.tools.importers.files import convert_file
from modpla.tools.importers.scikit import from_sklearn

SMALL = {"n_estimators": 6, "max_depth": 3, "random_state": 0}
BITS = all_vectors(8)
CASES = Path(__file__).with_name("models")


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
    assert "own predict on 400 of 400 given rows (100%)" in conversion.summary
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
        (preprocessing.StandardScaler(), "neither a classifier nor a regressor"),
        (neural_network.MLPClassifier(2, tol=1), "no sum of terms.*`modpla train` can learn"),
        (linear_model.PoissonRegressor(), "the exponential of a sum"),
        (make_pipeline(decomposition.PCA(), tree.DecisionTreeClassifier()), "PCA is not read"),
    ]:
        with pytest.raises(InputError, match=message):
            from_sklearn(model.fit(rows, y), rows)
    (tmp_path / "model").write_bytes(pickle.dumps(model))
    np.savez(tmp_path / "objects.npz", masks=np.array([{}], object))
    for name in ("model", "objects.npz"):
        result = modpla("convert", tmp_path / name, "-o", tmp_path / "net.json")
        assert (result.exit_code, "pickle" in result.stderr) == (2, True)


def regressor(library, **settings):
    module = pytest.importorskip(library)
    if library == "xgboost":
        return module.XGBRegressor(**SMALL, n_jobs=1, **settings)
    return module.LGBMRegressor(**SMALL, n_jobs=1, verbose=-1, **settings)


def convert_case(modpla, tmp_path, case, *options):
    (model,) = (CASES / case).glob("[ms]*")
    rows = CASES / case / "rows.csv"
    return modpla("convert", model, "-o", tmp_path / "net.json", "--data", rows, *options)


@pytest.mark.parametrize("is_installed", [True, False])
@pytest.mark.parametrize(
    "case",
    [
        "lgb_category_na",
        "lgb_ordered_mixup",
        "lgb_custom_objective --task classification",
        "lgb21_no_end_mark",
        "xgb34_dart",
        "xgb_logitraw",
        "xgb_missing_sentinel --missing -999",
    ],
)
def test_saved_models_predict_as_their_library_did(
    modpla, tmp_path, monkeypatch, case, is_installed
):
    if not is_installed:
        monkeypatch.setattr(boosters, "find_spec", lambda _: None)
    result = convert_case(modpla, tmp_path, *case.split())
    assert result.exit_code == 0, result.stderr
    assert is_installed or "modpla's own reading of the trees" in result.stdout
    folder = CASES / case.split()[0]
    predicted = modpla("predict", tmp_path / "net.json", folder / "rows.csv").stdout
    assert predicted == (folder / "want.txt").read_text()
    version = json.loads((tmp_path / "net.json").read_text())["version"]
    assert version == (2 if case == "lgb_category_na" else 1)


@pytest.mark.parametrize(
    ("case", "way_out"),
    [
        ("lgb_custom_objective", "--task classification"),
        ("xgb_legacy_binary", "save it again as JSON"),
        ("xgb_missing_sentinel", "--missing -999"),
    ],
)
def test_a_refusal_names_the_way_out(modpla, tmp_path, case, way_out):
    result = convert_case(modpla, tmp_path, case)
    assert (result.exit_code, way_out in result.stderr) == (2, True)
    assert not (tmp_path / "net.json").exists()


@pytest.mark.parametrize(
    ("case", "old", "new", "message"),
    [
        ("xgb_logitraw", '"tree_info"', '"tree_scale":[2],"tree_info"', "field 'tree_scale'"),
        ("xgb_logitraw", '"parents"', '"slopes":[],"parents"', "field 'slopes'"),
        ("xgb_logitraw", '"split_type":[0', '"split_type":[2', "of the kind 2"),
        ("xgb_logitraw", "binary:logitraw", "count:poisson", "objective count:poisson"),
        ("xgb_logitraw", '"scikit_learn"', '"other"', "--task"),
        ("lgb_category_na", "is_linear=0", "leaf_scale=2", "field 'leaf_scale'"),
        ("lgb_category_na", "decision_type=1", "decision_type=17", "decision type 17"),
        ("lgb_category_na", "version=v4", "version=v5", "format is v5"),
        ("lgb_ordered_mixup", "", "", "give --data"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(tmp_path, case, old, new, message):
    (model,) = (CASES / case).glob("model.*")
    (tmp_path / model.name).write_text(model.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        convert_file(tmp_path / model.name)


@pytest.mark.parametrize("data", [None, table(0, 2)[0]])
def test_a_model_that_predicts_otherwise_than_it_reads_is_refused(data):
    class Cautious(ensemble.RandomForestClassifier):
        def predict(self, rows):
            return (self.predict_proba(rows)[:, 1] > 0.6).astype(int)

    with pytest.raises(InputError, match="otherwise than modpla reads the model"):
        from_sklearn(Cautious(**SMALL).fit(*table(0, 2)), data)


@pytest.mark.parametrize("one_hot", [False, True])
def test_xgboost_fitted_on_a_sparse_matrix(modpla, tmp_path, one_hot):
    rows, y = table(0, 2, gaps=False)
    rows = (rows.to_numpy() > 0) * (1 if one_hot else rows.to_numpy() + 1.0)
    matrix = sparse.csr_matrix(rows, dtype=float)
    model = library_model("xgboost").fit(matrix, y)
    path, wanted = save(model, tmp_path / "m.json"), model.predict(matrix).tolist()
    for convert in (lambda: convert_file(path, rows), lambda: from_sklearn(model, rows)):
        with pytest.raises(InputError, match=r"sparse matrix.*--missing 0"):
            convert()
    sparse.save_npz(tmp_path / "rows.npz", matrix)
    for conversion in (
        from_sklearn(model, matrix),
        from_sklearn(model, rows, missing=0),
        from_sklearn(model.get_booster(), matrix),
        convert_file(path, tmp_path / "rows.npz", missing=0),
    ):
        assert predict(conversion.network, rows) == predict(conversion.network, matrix) == wanted
    with pytest.raises(InputError, match="only if NaN alone is missing"):
        from_sklearn(model.fit(rows, y), matrix)


def test_numbered_categories_are_not_taken_for_the_codes_of_an_older_xgboost(tmp_path):
    codes = np.random.default_rng(0).integers(4, size=(200, 1))
    model = library_model("xgboost", feature_types=["c"]).fit(codes, codes[:, 0] == 0)
    path = save(model, tmp_path / "m.json")
    assert "rows give codes" in convert_file(path, codes).summary
    with pytest.raises(InputError, match="knows only their codes"):
        convert_file(path, 10 * codes + 10)


@pytest.mark.parametrize("suffix", [".json", ".ubj"])
def test_xgboost_categories_beyond_ascii_are_read_or_refused_by_name(tmp_path, suffix):
    rows, y = table(0, 2, categories=True)
    rows["hue"] = rows["hue"].cat.rename_categories({"green": "grün", "blue": "青"})
    model = library_model("xgboost").fit(rows, y)
    if b"utf8_bytes" in model.get_booster().save_raw("json"):
        network = convert_file(save(model, tmp_path / f"m{suffix}"), data=rows).network
        assert predict(network, rows) == model.predict(rows).tolist()
    elif b'"cats"' in model.get_booster().save_raw("json"):
        with pytest.raises(InputError, match="not ASCII"):
            convert_file(save(model, tmp_path / f"m{suffix}"), data=rows)
    else:
        pytest.skip("this XGBoost saves no names of categories")


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_booster_is_converted(library):
    rows, y = table(0, 3, categories=True)
    model = library_model(library).fit(rows, y)
    booster = model.get_booster() if library == "xgboost" else model.booster_
    assert predict(from_sklearn(booster, rows).network, rows) == model.predict(rows).tolist()


@pytest.mark.parametrize(
    "model",
    [
        ensemble.HistGradientBoostingClassifier(max_iter=6),
        tree.DecisionTreeClassifier(max_depth=5),
        ensemble.RandomForestClassifier(**SMALL),
        ensemble.ExtraTreesClassifier(**SMALL),
    ],
    ids=lambda model: type(model).__name__,
)
def test_native_categories(model):
    if "categorical_features" not in model.get_params():
        pytest.skip("needs scikit-learn 1.10")
    rows, y = table(0, 2, categories=True)
    model.set_params(categorical_features=["hue"]).fit(rows, y)
    unseen = table(1, 2, categories=True)[0].astype({"hue": object})
    unseen.loc[:50, "hue"] = "mauve"
    assert predict(from_sklearn(model, unseen).network, unseen) == model.predict(unseen).tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda: tree.DecisionTreeRegressor(max_depth=5),
        lambda: ensemble.RandomForestRegressor(**SMALL),
        lambda: ensemble.GradientBoostingRegressor(**SMALL),
        lambda: ensemble.HistGradientBoostingRegressor(max_iter=6),
        lambda: make_pipeline(preprocessing.StandardScaler(), linear_model.Ridge()),
        lambda: regressor("xgboost"),
        lambda: regressor("lightgbm", boosting_type="rf", subsample=0.5, subsample_freq=1),
    ],
)
def test_regressors_predict_in_the_targets_units(make):
    rows, unseen = table(0, 2, gaps=False)[0], table(1, 2, gaps=False)[0]
    model = make().fit(rows, 1000 + 50 * (rows["a b"] - rows["c"] * rows["d"]))
    conversion = from_sklearn(model, rows)
    assert (conversion.disagreement, "largest error" in conversion.summary) == (0, True)
    errors = predict(conversion.network, unseen.round(0)) - model.predict(unseen.round(0))
    assert abs(errors).max() <= 0.01 * model.predict(rows).std()


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize("scaler", [preprocessing.RobustScaler, preprocessing.StandardScaler])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_scaler_moves_into_the_thresholds(library, scaler, dtype):
    rows, y = table(0, 3)
    rows = (rows * 37 + 1000).astype(dtype)
    model = make_pipeline(scaler(), library_model(library)).fit(rows, y)
    assert predict(from_sklearn(model, rows).network, rows) == model.predict(rows).tolist()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "last", [linear_model.LogisticRegression(), ensemble.RandomForestClassifier(**SMALL)]
)
def test_a_pipeline_of_numbers_and_categories(last, classes):
    rows, y = table(0, classes, categories=True)
    rows = rows.astype({"hue": object}).assign(note="never read")
    numbers = make_pipeline(SimpleImputer(), preprocessing.MinMaxScaler())
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((one_hot, ["hue"]), (numbers, ["d", "a b", "c"]))
    model = make_pipeline(columns, last).fit(rows, y)
    network = from_sklearn(model, rows).network
    assert predict(network, rows.drop(columns="note")) == model.predict(rows).tolist()


def test_a_linear_model_of_real_features_takes_words():
    rows = np.random.default_rng(0).normal([0, 100, -3], [1, 20, 0.01], (2000, 3))
    y = np.digitize((rows - rows.mean(axis=0)) / rows.std(axis=0) @ [1, -2, 1], [-1, 1])
    model = make_pipeline(preprocessing.StandardScaler(), svm.LinearSVC()).fit(rows, y)
    fine, coarse = (from_sklearn(model, rows[:1000], input_bits=bits) for bits in (None, 4))
    assert np.mean(predict(fine.network, rows) == model.predict(rows)) > 0.998
    assert len(coarse.network.inputs) == 12
    wrong = np.mean(predict(coarse.network, rows[:1000]) != model.predict(rows[:1000]))
    assert 0 < coarse.disagreement == wrong < 0.15


@pytest.mark.parametrize(
    ("library", "suffix", "settings"),
    [
        ("xgboost", ".json", {}),
        ("lightgbm", ".txt", {}),
        ("lightgbm", ".txt", {"zero_as_missing": True}),
    ],
)
def test_input_bits_put_the_comparisons_on_the_chip(modpla, tmp_path, library, suffix, settings):
    rows, y = table(0, 3, categories=True)
    model = library_model(library, **settings).fit(rows, y)
    path, net, data = save(model, tmp_path / f"m{suffix}"), tmp_path / "n.json", tmp_path / "x.csv"
    rows.to_csv(data, index=False)
    assert "give --data" in modpla("convert", path, "-o", net, "--input-bits", 6).stderr
    assert "(100%)" in modpla("convert", path, "-o", net, "--input-bits", 6, "--data", data).stdout
    network = load_network(net)
    assert (len(network.inputs), bool(network.comparisons)) == (3 * 6 + 2, True)
    assert predict(network, data) == model.predict(rows).tolist()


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
