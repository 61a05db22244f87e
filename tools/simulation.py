"""The files of `modpla sim`: the vectors or raw rows that it reads, and the waveforms."""

import tempfile
from pathlib import Path

from numpy.typing import ArrayLike

from modpla.chip.errors import InputError
from modpla.chip.network import Network
from modpla.chip.vector_file import Vectors, as_vectors, read_vectors
from modpla.sim.choices import VARIANTS, check_choice
from modpla.tools.output import PLOT_FILE, WAVEFORM_FILE, staged_file

DATA_SUFFIXES = (".csv", ".tsv", ".npz", ".npy", ".pla")
SHOWN_SAMPLES = 256  # of a scanning chip, but at least a frame
WAVE_SUFFIXES = (".vcd", ".png", ".svg", ".pdf")


def read_inputs(network: Network, path: str | Path, raw: bool = False) -> Vectors:
    """A vector file, or raw rows for the network to encode.

    Unless `raw`, a file holds rows only if its suffix allows that and it is no vector file.
    """
    if not raw:
        try:
            return read_vectors(path, network.vector_width)
        except InputError:
            if Path(path).suffix.lower() not in DATA_SUFFIXES:
                raise
    from modpla.tools.data.rows import encode_rows

    return encode_rows(network, path)


def save_waves(
    network: Network, vectors: ArrayLike, path: str | Path, variant: str = "mask"
) -> None:
    """Record the MyHDL model on a few of the vectors, as VCD or as a picture, by the suffix."""
    from modpla.chip.scan.protocol import macro_steps
    from modpla.chip.steps import cycle
    from modpla.chip.synthesis import synthesise
    from modpla.sim.myhdl_bench import MOST_LANES, trace
    from modpla.sim.scanning import back_to_back
    from modpla.sim.wave_plot import plot_waves
    from modpla.sim.waves import write_stream_waves, write_variant_waves, write_waves

    check_choice("variant", variant, VARIANTS)
    suffix = Path(path).suffix.lower()
    check_choice(f"{path}: suffix", suffix, WAVE_SUFFIXES)
    vectors = as_vectors(vectors, network.vector_width)
    if not len(vectors):
        raise InputError(f"{path}: waveforms need at least one vector")
    kind = WAVEFORM_FILE if suffix == ".vcd" else PLOT_FILE
    with staged_file(path, kind) as staged, tempfile.TemporaryDirectory(prefix="modpla-") as folder:
        vcd = staged if suffix == ".vcd" else Path(folder, "waves.vcd")
        if variant == "mask" and network.scan:
            frames = vectors[: max(1, SHOWN_SAMPLES // network.scan.sample_count)]
            steps = [*macro_steps(back_to_back(network, network.scan, frames))]
            write_stream_waves(network, steps, trace(synthesise(network), steps), vcd)
        elif variant == "mask":
            vectors = vectors[:MOST_LANES]
            write_waves(network, vectors, trace(synthesise(network), [*cycle({"x": vectors})]), vcd)
        else:
            write_variant_waves(network, vectors, variant, vcd)
        if vcd != staged:
            plot_waves(vcd, staged)
