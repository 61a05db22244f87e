import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.errors import InputError
from modpla.chip.network_file import load_network
from modpla.chip.reference import evaluate
from modpla.chip.theory.inequality import all_vectors
from modpla.tools.data.pla import TYPES, read_pla
from modpla.tools.importers.files import convert_file
from modpla.tools.importers.pla import from_pla

ADDER = ".i 2\n.o 2\n.ilb a b\n.ob sum carry\n.p 3\n01 10\n10 10\n11 01\n.e\n"
cubes = st.lists(
    st.tuples(st.text("01--", min_size=5, max_size=5), st.text("01-~", min_size=2, max_size=2)),
    max_size=12,
)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("pla") / "function.pla"

    def write(text):
        path.write_bytes(text.encode())
        return path

    return write


def specified(kind, symbols):
    """The values that an output is given, from the symbols of the cubes that cover a vector."""
    if kind == "esop":
        return {symbols.count("1") % 2}
    values = {v for v, letter in ((1, "f"), (0, "r")) if letter in kind and str(v) in symbols}
    if len(values) < 2 and "d" in kind and "-" in symbols:
        return set()
    return values or (set() if {"f", "r"} <= set(kind) else {int("r" in kind)})


@pytest.mark.parametrize("kind", TYPES)
@given(cubes=cubes, modulus=st.sampled_from([None, None, 2, 3, 8]), inverted=st.integers(0, 3))
def test_the_network_equals_the_function_wherever_that_is_specified(
    written, kind, cubes, modulus, inverted
):
    phase = f"#.phase {1 - inverted % 2}{1 - inverted // 2}\n" * bool(inverted)
    path = written(f".i 5\n.o 2\n.type {kind}\n{phase}" + "".join(f"{x} {y}\n" for x, y in cubes))
    vectors = all_vectors(5)
    wanted = [
        [
            specified(
                kind,
                [
                    y[j]
                    for x, y in cubes
                    if all(s in ("-", str(b)) for s, b in zip(x, v, strict=True))
                ],
            )
            for j in range(2)
        ]
        for v in vectors
    ]
    if any(len(values) == 2 for row in wanted for values in row):
        with pytest.raises(InputError, match=r"1 where line \d+ makes it 0|both 0 and 1"):
            from_pla(read_pla(path), "f", modulus)
        return
    y = evaluate(from_pla(read_pla(path), "f", modulus), vectors).tolist()
    for value, row in zip(y, wanted, strict=True):
        assert all(values <= {(value ^ inverted) >> j & 1} for j, values in enumerate(row))


@pytest.mark.parametrize("kind", ["f", "r"])
@pytest.mark.parametrize("width", range(2, 11))
def test_a_count_of_overlapping_cubes_never_wraps(written, kind, width):
    lines = [
        "--" * i + "11" + "--" * (width - 1 - i) + " " + "01"[kind == "f"] for i in range(width)
    ]
    network = convert_file(
        written(f".i {2 * width}\n.o 1\n.type {kind}\n" + "\n".join(lines))
    ).network
    vectors = np.tri(width + 1, width, -1, np.uint8).repeat(2, axis=1)
    assert evaluate(network, vectors).tolist() == [kind == "r"] + [kind == "f"] * width


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ADDER.replace("\n", "\r\n"),
        "Half adder\n\n" + ADDER.replace(".p 3\n", "").replace(".e\n", ""),
        ADDER.replace("01 10", "0 1|1~ # a comment").replace(".i ", " .I\t"),
        ADDER.replace("sum carry", "sum\n   carry").replace("a b", "a \\\nb"),
        ADDER.replace("10 10", "10\n10").replace(".p 3", ".p 7"),
    ],
)
def test_files_as_they_are_really_written(written, text):
    assert convert_file(written(text)).network == convert_file(written(ADDER)).network


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("01 10", "011 10", "line 6: a cube needs 2 input and 2 output symbols"),
        ("01 10", "01 1", "line 6: a cube needs"),
        ("01 10", "0a 10", "line 6: a cube holds 0, 1, - and ~, not 'a'"),
        (".i 2", ".i 99999", r"line 1: \.i must be from 1 to 16,384"),
        (".p 3", ".mv 3", "not supported"),
        (".p 3", ".phase 01", "write #.phase as Espresso does"),
        (".p 3", "#.phase 0", "for each of 2 outputs"),
        (".ilb a b", ".ilb a", "1 names, but 2"),
        ("11 01\n.e\n", "", "ends after 2 of the 3 cubes"),
    ],
)
def test_faults_are_named(written, old, new, message):
    with pytest.raises(InputError, match=message):
        convert_file(written(ADDER.replace(old, new)))


def test_espressos_inverted_phase_is_undone(written):
    conversion = convert_file(written(".i 3\n.o 1\n#.phase 0\n.p 1\n000 1\n.e\n"))
    assert evaluate(conversion.network, all_vectors(3)).tolist() == [0] + [1] * 7
    assert "#.phase" in conversion.summary


@given(st.integers(0, len(ADDER)), st.integers(0, 6), st.text("01-~.| \n#eiop\0é", max_size=6))
def test_a_damaged_file_is_read_or_refused(written, start, cut, text):
    path = written(ADDER[:start] + text + ADDER[start + cut :])
    try:
        assert convert_file(path).network.outputs
    except InputError as error:
        assert str(error).startswith(str(path))


def test_the_command_keeps_names_and_never_writes_over_its_input(modpla, written, tmp_path):
    path = written(ADDER)
    assert modpla("convert", path, "-o", tmp_path / "net.json").exit_code == 0
    network = load_network(tmp_path / "net.json")
    assert (network.inputs, network.outputs[1].name) == (("a", "b"), "carry")
    assert modpla("predict", tmp_path / "net.json", path).stdout == "1\n1\n2\n"
    assert modpla("convert", path, "-o", path).exit_code == 2
    assert path.read_text() == ADDER
