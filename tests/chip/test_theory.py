import json
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.errors import InputError
from modpla.chip.network import Literal
from modpla.chip.network_file import load_network, save_network
from modpla.chip.reference import evaluate
from modpla.chip.theory import inequality
from modpla.chip.theory.conversion import conversion_theorem, convert
from modpla.chip.theory.exact import exact_conversion
from modpla.chip.theory.inequality import all_vectors
from modpla.chip.theory.linear import solve_modular
from modpla.chip.theory.mask_file import load_as_network, load_mask_perceptron
from modpla.chip.theory.perceptron import MaskPerceptron
from modpla.chip.theory.prime_expansion import prime_expansion
from modpla.chip.theory.universality import from_truth_table
from modpla.chip.theory.window import find_bias, in_window

WIDTH = 5
VECTORS = all_vectors(WIDTH)
PRIMES = (2, 3, 5, 7, 11, 13)
literals = st.builds(Literal, st.integers(0, WIDTH - 1), st.booleans())
fractions = st.fractions(-4, 4, max_denominator=8)


def perceptron(terms, *weights, width=WIDTH):
    terms = [[k if isinstance(k, Literal) else Literal(k) for k in term] for term in terms]
    outputs = [(f"y{j}", row) for j, row in enumerate(weights)]
    return MaskPerceptron("mask", [f"x{i}" for i in range(width)], terms, outputs)


def linear(*weights):
    """A bias, and then a weight for each input."""
    width = len(weights) - 1
    return perceptron([[], *([i] for i in range(width))], weights, width=width)


@st.composite
def perceptrons(draw, weights=fractions):
    terms = draw(st.lists(st.lists(literals, max_size=3), max_size=8))
    rows = st.lists(weights, min_size=len(terms), max_size=len(terms))
    return perceptron(terms, *draw(st.lists(rows, min_size=1, max_size=2)))


def real_sums(real, vector):
    fired = [all(vector[i] != inverted for i, inverted in term) for term in real.terms]
    return [sum(w for w, h in zip(o.weights, fired, strict=True) if h) for o in real.outputs]


def equal_everywhere(real, network):
    vectors = all_vectors(len(real.inputs))
    return evaluate(network, vectors).tolist() == real.evaluate(vectors).tolist()


@given(perceptrons(fractions | st.floats(-4, 4)))
def test_real_weights_are_evaluated_exactly(real):
    for vector, y in zip(VECTORS, real.evaluate(VECTORS), strict=True):
        assert y == sum((s >= Fraction(1, 2)) << j for j, s in enumerate(real_sums(real, vector)))


def test_decimals_do_not_suffer_binary_rounding():
    assert 0.7 - 0.2 < 0.5
    assert linear(0.7, -0.2).evaluate([[1]]).tolist() == [1]


@given(perceptrons())
def test_the_theorem_holds_where_the_sums_are_in_its_range(real):
    network = conversion_theorem(real)
    for vector, y in zip(VECTORS, evaluate(network, VECTORS).tolist(), strict=True):
        for j, total in enumerate(real_sums(real, vector)):
            if -0.5 < total <= 1.5:
                assert y >> j & 1 == (total >= 0.5)


@pytest.mark.parametrize(
    ("total", "agrees"),
    [("-1/2", False), ("-3/8", True), ("3/8", True), ("1/2", True), ("3/2", True), ("13/8", False)],
)
def test_the_theorem_at_the_ends_of_its_range(total, agrees):
    real = linear(total, "1/8")
    network = conversion_theorem(real)
    assert network.outputs[0].modulus == 16
    assert (evaluate(network, [[0]]) == real.evaluate([[0]])).item() == agrees


def test_the_theorem_takes_a_multiple_of_its_modulus():
    real = linear("1/3", "-2/3")
    assert conversion_theorem(real, 12).outputs[0].weights == (2, 8)
    with pytest.raises(InputError, match="multiple of 6"):
        conversion_theorem(real, 8)


@given(
    perceptrons(fractions | st.integers(-1000, 1000) | st.floats(-4, 4).map(lambda w: round(w, 7)))
)
def test_the_default_conversion_is_right_for_every_input(real):
    network = exact_conversion(real)
    assert equal_everywhere(real, network)
    assert all(output.modulus.bit_count() == 1 for output in network.outputs)


@given(perceptrons(fractions.map(float)))
def test_floating_point_noise_is_dropped_only_where_it_decides_nothing(real):
    assert equal_everywhere(real, exact_conversion(real))


@given(perceptrons(fractions | st.integers(-50, 50)))
def test_bounds_alone_are_also_right_for_every_input(real):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inequality, "MOST_VARIABLES", -1)
        assert equal_everywhere(real, exact_conversion(real))
        assert equal_everywhere(real, prime_expansion(real))


@pytest.mark.parametrize(
    ("real", "modulus"),
    [
        (perceptron([[0], [1], [0, 1]], [1, 1, -2]), 2),  # XOR, whose sums may wrap
        (linear(0, 1000, 0.5), 4),  # OR, once the large weight is cut down
        (linear(0.123456789012345, 0.3141592653589793, 0.2718281828459045), 8),  # AND
        (linear(-19.5, *[1] * 40), 64),  # at least 20 of 40
        (linear(-30.5, *[1] * 63), 64),  # 33 sums fire and 31 do not, which just fits
        (linear(0.01, *[1 / 3, 0.1 + 0.2, -0.7] * 10), 512),  # thirtieths, but for noise
        (linear(7, 1, -2), 2),  # always 1
    ],
)
def test_the_default_modulus_is_small(real, modulus):
    assert exact_conversion(real).outputs[0].modulus == modulus


def test_long_terms_are_listed_in_place_of_many_inputs():
    terms = [range(30), range(20, 50), [Literal(i, True) for i in range(25, 60)]]
    real = perceptron(terms, [0.31415926535897, 0.27182818284590, 0.9], width=60)
    vectors = np.array(
        [[i < a or i >= b for i in range(60)] for a, b in product((0, 30, 50), (20, 60))]
    )
    network = exact_conversion(real)
    assert network.outputs[0].modulus <= 8
    assert evaluate(network, vectors).tolist() == real.evaluate(vectors).tolist()


def test_fewer_bits_are_a_choice_whose_cost_is_measured():
    rng = np.random.default_rng(0)
    real = linear(0, *rng.normal(size=60).tolist())
    with pytest.raises(InputError, match="--bits"):
        convert(real)
    vectors = rng.integers(0, 2, (2000, 60))
    coarse, fine = (convert(real, bits=bits, vectors=vectors) for bits in (5, 12))
    wrong = (evaluate(coarse.network, vectors) != real.evaluate(vectors)).sum()
    assert coarse.network.outputs[0].modulus == 32
    assert f"disagrees on {wrong} of 2,000 given vectors" in coarse.summary
    assert fine.disagreement < 0.01 < coarse.disagreement < 0.2


@given(
    st.lists(st.tuples(*[st.sampled_from((0, 1, -1))] * 2), min_size=16, max_size=16),
    st.sampled_from((*PRIMES, 4, 6, 8, 256, 2**32)),
)
def test_every_truth_table_is_a_modulo_perceptron(table, modulus):
    vectors = all_vectors(4)
    network = from_truth_table("truth", "abcd", ["p", "q"], vectors, table, modulus)
    assert {output.modulus for output in network.outputs} == {modulus}
    assert not any(literal.inverted for term in network.terms for literal in term)
    for y, row in zip(evaluate(network, vectors).tolist(), table, strict=True):
        assert all(value in (-1, y >> j & 1) for j, value in enumerate(row))


def test_a_sample_of_a_wide_function_needs_at_most_a_term_a_row():
    rng = np.random.default_rng(1)
    vectors, values = rng.integers(0, 2, (50, 80)), rng.integers(0, 2, (50, 1))
    network = from_truth_table("wide", list(map(str, range(80))), ["y"], vectors, values, 7)
    assert len(network.terms) <= 50
    assert evaluate(network, vectors).tolist() == values[:, 0].tolist()


def test_a_contradictory_table_is_refused():
    with pytest.raises(InputError, match="'y' is both 0 and 1 for the vector 10"):
        from_truth_table("truth", "ab", ["y"], [[1, 0], [1, 0]], [[0], [1]])


@given(st.sampled_from(PRIMES), st.fractions("1/9", 3, max_denominator=9), st.data())
def test_the_prime_expansion_under_the_papers_condition(prime, step, data):
    levels = data.draw(st.lists(st.integers(0, prime - 1), min_size=8, max_size=8))
    lowest = Fraction(1, 2) - (prime + 1) * step / 2 + data.draw(st.integers(0, 3)) * step / 4
    terms = [subset for size in range(4) for subset in combinations(range(3), size)]
    weights = []
    for term in terms:  # so that vector k has the sum lowest + levels[k] * step
        known = sum(w for w, other in zip(weights, terms, strict=False) if set(other) < set(term))
        weights.append(lowest + levels[sum(1 << i for i in term)] * step - known)
    real = perceptron(terms, weights, width=3)
    network = prime_expansion(real, prime)
    assert network.outputs[0].modulus == prime
    assert equal_everywhere(real, network)


@given(perceptrons(), st.sampled_from((None, *PRIMES)))
def test_the_prime_expansion_is_right_beyond_that_condition(real, prime):
    assert equal_everywhere(real, prime_expansion(real, prime))


def test_and_modulo_3_needs_a_further_term_but_modulo_5_does_not():
    real = linear(0, "1/3", "1/3")
    for bias, a, b in product(range(3), repeat=3):
        assert in_window(bias + all_vectors(2) @ [a, b], 3).tolist() != [0, 0, 0, 1]
    network = prime_expansion(real)
    assert (network.outputs[0].modulus, network.terms[3:]) == (3, ((Literal(0), Literal(1)),))
    assert prime_expansion(real, 5).terms == real.terms
    with pytest.raises(InputError, match="must be a prime"):
        prime_expansion(real, 9)


@given(st.integers(2, 20), st.lists(st.integers(-40, 40), min_size=2, max_size=6), st.data())
def test_a_bias_is_found_whenever_there_is_one(modulus, sums, data):
    rest = data.draw(st.lists(st.booleans(), min_size=len(sums) - 2, max_size=len(sums) - 2))
    sums, fires = np.array(sums), np.array([True, False, *rest])
    fitting = [b for b in range(modulus) if (in_window(sums + b, modulus) == fires).all()]
    bias = find_bias(sums, fires, modulus)
    assert bias % modulus in fitting if fitting else bias is None


@given(st.sampled_from((2, 3, 251, 4294967291)), st.integers(1, 9), st.integers(1, 9), st.randoms())
def test_the_solver_solves_what_can_be_solved(prime, rows, columns, random):
    matrix = np.array(
        [[random.randrange(prime) for _ in range(columns)] for _ in range(rows)], object
    )
    targets = matrix @ [random.randrange(prime) for _ in range(columns)] % prime
    solution = solve_modular(matrix, targets, prime).astype(object)
    assert (matrix @ solution % prime == targets).all()
    assert solve_modular([*matrix, matrix[0]], [*targets, targets[0] + 1], prime) is None


def write_file(folder, weights, **keys):
    head = {
        "format": "modpla-mask-perceptron",
        "version": 1,
        "name": "mask",
        "inputs": ["a"],
        **keys,
    }
    tail = f', "terms": [[], ["~a"]], "outputs": [{{"name": "y", "weights": {weights}}}]}}'
    (folder / "real.json").write_text(json.dumps(head)[:-1] + tail)
    return folder / "real.json"


def test_a_file_keeps_every_digit_and_its_other_keys(tmp_path):
    path = write_file(tmp_path, '[0.49999999999999999999, " 5 / 2"]', note={"rate": 0.25})
    weights = Fraction("0.49999999999999999999"), Fraction(5, 2)
    assert load_mask_perceptron(path).outputs[0].weights == weights
    save_network(load_as_network(path), tmp_path / "net.json")
    network = load_network(tmp_path / "net.json")
    assert evaluate(network, [[0], [1]]).tolist() == [1, 0]
    assert network.extras == {"note": {"rate": 0.25}}


@pytest.mark.parametrize("weight", ['"1/0"', '"0,5"', "NaN", "true", "null", "1e999999999", "[1]"])
def test_a_bad_weight_is_named(tmp_path, weight):
    with pytest.raises(InputError, match=r"real.json: outputs\[0\].weights\[1\]: must be a finite"):
        load_as_network(write_file(tmp_path, f"[1, {weight}]"))


def test_the_number_of_weights_is_checked_before_their_values(tmp_path):
    with pytest.raises(InputError, match="there are 3, but each of the 2 terms needs one"):
        load_as_network(write_file(tmp_path, '["none", 0.5, 0.5]'))


@given(
    st.text("0123456789+-./e, _", max_size=8).map(json.dumps) | st.floats().map(json.dumps),
    st.sampled_from(["[1, {}]", "{}", "[{0}, {0}]", '{{"a": {}}}']),
)
def test_any_weights_are_refused_or_converted_exactly(tmp_path_factory, weight, form):
    path = write_file(tmp_path_factory.mktemp("real"), form.format(weight))
    with suppress(InputError):
        y = evaluate(load_as_network(path), [[0], [1]])
        assert y.tolist() == load_mask_perceptron(path).evaluate([[0], [1]]).tolist()
