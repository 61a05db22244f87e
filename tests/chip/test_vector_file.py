import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modpla.chip.errors import InputError
from modpla.chip.vector_file import read_vectors, write_vectors


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "in.vec"

    def read_three_inputs(data):
        path.write_bytes(data)
        return read_vectors(path, 3)

    return read_three_inputs


@pytest.mark.parametrize(
    "text",
    [
        "100\n011\n",
        "100\r011",
        "\ufeff100\r\n011\r\n",
        "# größe\n\n 1 0 0  # first\n\t\n0_1_1\n",
        '1,0,0\n,,\n"0";"1";"1"\n',
        "1\t0\t0\n0\N{NO-BREAK SPACE}11\n",
    ],
)
def test_ways_of_writing_the_same_vectors(read, text):
    assert read(text.encode()).tolist() == [[1, 0, 0], [0, 1, 1]]


def test_a_file_without_vectors_is_refused(read):
    with pytest.raises(InputError, match="holds no vector"):
        read(b"# nothing\n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"100\n\n# c\n1001\n", "line 4: 4 bits, but a vector needs one for each of .* 3 inputs"),
        (b"100\r\n1x0\r\n", "line 2: 'x' is not a bit"),
        (b"a,b,c\n1,0,0\n", "line 1: 'a' is not a bit; .* a title or comment begins with #"),
        (b"1,0,0\n#DIV/0!,1,1\n", "line 2: #DIV/0! is a spreadsheet's error"),
        (b"100\n\xff", "line 2: not UTF-8 text"),
    ],
)
def test_an_error_names_the_line(read, data, message):
    with pytest.raises(InputError, match=rf"in\.vec: {message}"):
        read(data)


def test_written_vectors_read_back(tmp_path):
    vectors = np.eye(5, dtype=np.uint8)[:4]
    write_vectors(vectors, tmp_path / "out.vec")
    assert (read_vectors(tmp_path / "out.vec", 5) == vectors).all()


@given(data=st.binary(max_size=20) | st.text("01 ,#\n\r2é", max_size=20).map(str.encode))
def test_any_bytes_give_vectors_or_an_error_that_names_a_line(read, data):
    try:
        assert read(data).max(initial=0) <= 1
    except InputError as error:
        assert "in.vec: line " in str(error) or "holds no vector" in str(error)
