"""Runs a modpla tile on Tiny Tapeout's demo board, under MicroPython.

    chip = Chip()       # selects the project, and takes over its pins
    chip.self_test()    # True, or an error that says what went wrong
    chip.predict(row)   # a list of values, or a dict of them by column name

The board's floats have only single precision. So numbers are kept as fractions of integers, and are
rounded as a PC's doubles are, to give the very bits that `modpla predict` works with.
"""

import time

TYPE_CHECKING = False  # MicroPython has no module `typing`
if TYPE_CHECKING:
    from typing import Any

DOUBLE, SINGLE = 53, 24  # significant bits
NO_CATEGORY = ("", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "<na>")
NO_NUMBER = ("-", "--", ".", "none", "missing", "unknown")
SPELT = {"true": "1", "false": "0", "inf": "1e400", "+inf": "1e400", "-inf": "-1e400"}


def rounded(top: int, bottom: int, bits: int) -> tuple:
    """The nearest fraction that a float of so many significant bits can hold."""
    if bottom == 1 and abs(top) >> bits == 0:
        return top, 1
    shift = bits - len(bin(abs(top))) + len(bin(bottom))
    top, bottom = (top << shift, bottom) if shift >= 0 else (top, bottom << -shift)
    if abs(top) >= bottom << bits:
        shift, bottom = shift - 1, 2 * bottom
    whole, rest = divmod(top, bottom)
    if 2 * rest + (whole & 1) > bottom:  # a tie goes to the even one
        whole += 1
    return (whole, 1 << shift) if shift >= 0 else (whole << -shift, 1)


def double_of(text: str) -> tuple:
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    power = max(-400, min(int(exponent or "0") - len(decimals), 400))
    top = int(whole + decimals, 10)
    return rounded(top * 10 ** max(power, 0), 10 ** max(-power, 0), DOUBLE)


def plus(number: tuple, other: tuple) -> tuple:
    return rounded(number[0] * other[1] + other[0] * number[1], number[1] * other[1], DOUBLE)


def is_above(number: tuple, other: tuple) -> bool:
    return number[0] * other[1] > other[0] * number[1]


def spelling_of(text: str) -> str:
    """The same for every letter case, and for a number with or without trailing zeros."""
    whole, point, decimals = text.partition(".")
    if whole.lstrip("+-").isdigit() and (decimals + "0").isdigit():
        return (whole.lstrip("+") + point + decimals.rstrip("0")).rstrip(".")
    return text.lower()


def key_of(name: object) -> str:
    return "_".join(str(name).lower().split())


class Driver:
    """A subclass gives the facts of one chip."""

    MODULE = ""
    WAIT_US = 1
    # Each input that the chip reads: its slot, then the column, `above`, `among`, `missing`,
    # `zero_is_missing` and `bit` of its test, as in the network file.
    INPUTS: tuple = ()
    COLUMNS: tuple = ()  # names, or none if columns go by position
    WIDTH = 0
    CATEGORIES: dict = {}  # noqa: RUF012
    WORDS: dict = {}  # noqa: RUF012
    FLOAT32 = ONLY_BITS = False
    MISSING_MARKS: tuple = ()
    MISSING_VALUE = ""
    ADDRESSES: tuple | None = None  # of the stored bytes, or None if inputs have their own pins
    UIO_INPUTS = 8  # the chip drives the bidirectional pins above these
    Y_BITS = 1
    LABELS: tuple = ()
    REGRESSION: tuple = ()  # offset and step
    TEST_SLOTS: tuple = ()  # pairs of what `run` takes and gives
    TEST_ROWS: tuple = ()  # pairs of a row and its `y`

    def __init__(self, board: "Any" = None) -> None:
        """`board` is the firmware's DemoBoard, which is found if not given."""
        from ttboard.demoboard import DemoBoard
        from ttboard.mode import RPMode

        self.board = tt = board or DemoBoard.get()
        tt.uio_oe_pico.value = 0
        tt.shuttle.get(self.MODULE).enable()
        if tt.mode != RPMode.ASIC_RP_CONTROL:
            tt.mode = RPMode.ASIC_RP_CONTROL
        tt.clock_project_once()  # stops any running clock, and makes the pin an output
        tt.clk(0)
        tt.uio_oe_pico.value = (1 << self.UIO_INPUTS) - 1
        self._cuts = {test[2]: double_of(test[2]) for test in self.INPUTS if test[2]}

    def predict(self, row: dict | list | tuple) -> object:
        """The row's label, or its number in a regression."""
        y = self.run(self.encode(row))
        if self.REGRESSION:
            return self.REGRESSION[0] + self.REGRESSION[1] * y
        return self.LABELS[y] if self.LABELS else y

    def self_test(self) -> bool:
        """Try vectors and raw rows whose results are known."""
        cases = list(self.TEST_SLOTS) + [(self.encode(row), y) for row, y in self.TEST_ROWS]
        results = [(slots, y, self.run(slots)) for slots, y in cases]
        wrong = [result for result in results if result[1] != result[2]]
        if wrong:
            slots, y, found = wrong[0]
            counts = f"{len(wrong)} of {len(cases)} tests failed"
            first = f"{hex(slots)[:60]} gave {found}, not {y}"
            raise RuntimeError(counts + ": " + first + ". Are the input switches off?")
        print(f"{self.MODULE}: all {len(cases)} tests passed")
        return True

    def run(self, slots: int) -> int:
        """`y`. Byte n of `slots` goes to address n, or else byte 0 to `ui` and 1 to `uio`."""
        if self.ADDRESSES is None:
            self._clock(1)
            self._put(slots & 255, slots >> 8)
            self._clock(0)
            high = int(self.board.uio_out.value) >> self.UIO_INPUTS
            return int(self.board.uo_out.value) | high << 8
        for address in self.ADDRESSES:
            self._put(slots >> 8 * address & 255, address)
            self._clock(1)
            self._clock(0)
        return self._read_bytes(0)

    def encode(self, row: dict | list | tuple) -> int:
        """What `run` takes for a raw row."""
        cells, values, slots = self._cells(row), {}, 0
        for slot, column, above, among, missing, zero_is_missing, bit in self.INPUTS:
            if column not in values:
                values[column] = self._value(column, cells[column])
            value, code = values[column]
            if bit is not None:
                is_set = code >> bit & 1
            elif value is None or (zero_is_missing and abs(value[0]) * 10**35 <= value[1]):
                is_set = missing
            elif column in self.CATEGORIES:
                is_set = value in among
            else:
                is_set = bool(above) and is_above(value, self._cuts[above])
            slots |= int(is_set) << slot
        return slots

    def _read_bytes(self, select_pin: int) -> int:
        y = 0
        for byte in range((self.Y_BITS + 7) // 8):
            self._put(0, byte << select_pin)
            y |= int(self.board.uo_out.value) << 8 * byte
        return y

    def _clock(self, level: int) -> None:
        self.board.clk(level)
        self._wait()

    def _put(self, data: int, uio: int) -> None:
        self.board.ui_in.value = data
        self.board.uio_in.value = uio
        self._wait()

    def _wait(self) -> None:
        if hasattr(time, "sleep_us"):
            time.sleep_us(self.WAIT_US)

    def _cells(self, row: dict | list | tuple) -> dict | list:
        if not isinstance(row, dict):
            cells = list(row)
            while cells and isinstance(cells[0], (list, tuple)):  # an image
                cells = [cell for line in cells for cell in line]
            if len(cells) != self.WIDTH:
                raise ValueError(f"the row has {len(cells)} values, but needs {self.WIDTH}")
            return cells
        by_key, found = {key_of(name): cell for name, cell in row.items()}, {}
        for column in {test[1] for test in self.INPUTS} or range(self.WIDTH):
            name = self.COLUMNS[column] if self.COLUMNS else column
            if key_of(name) not in by_key:
                raise ValueError(f"the row has no column {name}")
            found[column] = row.get(name, by_key[key_of(name)])
        return found

    def _value(self, column: int, cell: object) -> tuple:
        """The cell's category or number, or None if it is missing, and its word's code."""
        text = "" if cell is None else " ".join(str(cell).split())
        text = "" if spelling_of(text) in self.MISSING_MARKS else text
        bits, low, step, has_gaps = self.WORDS.get(column, (0, "", "", 0))
        if column in self.CATEGORIES:
            known = self.CATEGORIES[column]
            name = cell if cell in known else self._category(text, known)
            return name, known.index(name) + has_gaps if name in known else 0
        number = self._number(column, text.lower())
        if number is None:
            return None, 0
        if not bits:
            return rounded(number[0], number[1], SINGLE) if self.FLOAT32 else number, 0
        start, size = double_of(low), double_of(step)
        top, bottom = plus(number, (-start[0], start[1]))
        top, bottom = rounded(top * size[1], bottom * size[0], DOUBLE)
        top, bottom = plus((top, bottom), (1, 2))
        return number, max(has_gaps, min(top // bottom + has_gaps, (1 << bits) - 1))

    def _category(self, text: str, known: tuple) -> str | None:
        if text in known:
            return text
        if text.lower() in NO_CATEGORY:
            return None
        return ([name for name in known if spelling_of(name) == spelling_of(text)] or [text])[0]

    def _number(self, column: int, text: str) -> tuple | None:
        name = self.COLUMNS[column] if self.COLUMNS else column
        number = None
        if text not in NO_CATEGORY and text not in NO_NUMBER:
            try:
                number = double_of(SPELT.get(text, text))
            except ValueError:
                raise ValueError(f"column {name}: {text} is not a number") from None
        if self.ONLY_BITS and (number is None or number[0] not in (0, number[1])):
            raise ValueError(f"column {name}: this chip takes only 0 and 1")
        if number and self.MISSING_VALUE:
            mark = double_of(self.MISSING_VALUE)
            one, other = rounded(number[0], number[1], SINGLE), rounded(mark[0], mark[1], SINGLE)
            if not (is_above(one, other) or is_above(other, one)):
                return None
        return number


class ProgrammableDriver(Driver):
    """For a chip that stores its weights. It gives the sums, and the readout is made here."""

    WRITES: tuple = ()  # addresses and data in turn, which load the network
    READOUT = ""
    OUTPUTS: tuple = ()  # for each, its bits on the chip, its modulus and its bits in `y`

    def __init__(self, board: "Any" = None) -> None:
        super().__init__(board)
        for line in self.WRITES:
            for place in range(0, len(line), 2):
                self._put(line[place + 1], line[place])
                self._clock(1)
                self._clock(0)

    def run(self, slots: int) -> int:
        bits, sums, y, place = super().run(slots), [], 0, 0
        for width, modulus, y_width in self.OUTPUTS:
            total, bits = bits % (1 << width) % modulus, bits >> width
            sums.append(total)
            if self.READOUT == "threshold":
                total, y_width = int(modulus <= 4 * total <= 3 * modulus), 1
            y, place = y | total << place, place + y_width
        return sums.index(max(sums)) if self.READOUT == "argmax" else y


class ScanningDriver(Driver):
    """For a chip that takes a frame sample by sample. `run` takes all its samples, lowest first."""

    BITS = 1  # of each channel of a sample
    CHANNELS: tuple = ()  # the offset and step of each
    VALID, START, SELECT, DONE = 0, 1, 2, 7  # pins of `uio`

    def run(self, slots: int) -> int:
        width = self.BITS * len(self.CHANNELS)
        self._clock(1)
        self._cycle(0, 0)
        for index in range(self.WIDTH // len(self.CHANNELS)):
            sample, slots = slots & (1 << width) - 1, slots >> width
            for _ in range((width - 1) // 8):
                self._cycle(sample & 255, 0)
                sample >>= 8
            self._cycle(sample, 1 << self.VALID | (index == 0) << self.START)
        self._cycle(0, 0)
        self._clock(0)
        if not int(self.board.uio_out.value) >> self.DONE & 1:
            raise RuntimeError("done did not rise after the frame. Are the input switches off?")
        return self._read_bytes(self.SELECT)

    def encode(self, row: dict | list | tuple) -> int:
        cells, samples, slots = self._cells(row), {}, 0
        for place in range(self.WIDTH - 1, -1, -1):
            key = place % len(self.CHANNELS), str(cells[place]).strip().lower()
            if key not in samples:
                samples[key] = self._sample(place, key[0], key[1])
            slots = slots << self.BITS | samples[key]
        return slots

    def _cycle(self, data: int, control: int) -> None:
        self._put(data, control)
        self._clock(0)
        self._clock(1)

    def _sample(self, place: int, channel: int, text: str) -> int:
        """How many of the channel's edges the number is above."""
        number = self._number(place, text)
        if number is None:
            raise ValueError(f"value {place} of the frame is missing")
        offset, step = map(double_of, self.CHANNELS[channel])
        sample = 0
        for bit in range(self.BITS - 1, -1, -1):
            halves = 2 * (sample | 1 << bit) - 1
            edge = plus(offset, rounded(step[0] * halves, step[1] * 2, DOUBLE))
            sample |= is_above(number, edge) << bit
        return sample
