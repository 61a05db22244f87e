import pytest
import yaml

from modpla.chip.errors import InputError
from modpla.tools.output import staged_folder
from modpla.tools.tinytapeout.edits import ORIGINALS, keep_edits

INFO = """\
project:
  title: {terms} terms
  author: Anonymous
  top_module: tt_um_a
  tiles: {tiles}
pinout:
  ui[0]: {pin}
  ui[1]: b
"""
SHEET = "## How it works\n\n{terms} terms\n\n## How to test\n\nWait {wait} ns.\n\nNone.\n"


def generate(project, terms=5, tiles="1x1", pin="a", wait=100):
    with staged_folder(project, "tinytapeout") as stage:
        (stage / "docs").mkdir()
        (stage / "info.yaml").write_text(INFO.format(terms=terms, tiles=tiles, pin=pin))
        (stage / "docs/info.md").write_text(SHEET.format(terms=terms, wait=wait))
        (stage / "README.md").write_text("ours")
        return keep_edits(stage, project)


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_edits_survive_every_run_and_the_facts_follow_the_design(tmp_path):
    info, sheet = tmp_path / "info.yaml", tmp_path / "docs/info.md"
    assert generate(tmp_path) == []
    edit(info, "5 terms", "Mine  # a comment")
    edit(info, "Anonymous", "Me")
    edit(info, ": a", ": first")
    edit(info, ": b", ": second")
    edit(sheet, "None.", "A sensor.")
    notes = generate(tmp_path, 9, "1x2", "c", 200)
    assert "ui[0] is now 'c' and not 'first'" in notes[1]
    generate(tmp_path, 9, "1x2", "c", 200)
    assert yaml.safe_load(info.read_text()) == {
        "project": {"title": "Mine", "author": "Me", "top_module": "tt_um_a", "tiles": "1x2"},
        "pinout": {"ui[0]": "c", "ui[1]": "second"},
    }
    assert "# a comment" in info.read_text()
    assert sheet.read_text() == SHEET.format(terms=9, wait=200).replace("None.", "A sensor.")


@pytest.mark.parametrize("has_originals", [True, False])
def test_a_clashing_edit_stays_and_the_new_text_is_put_beside_it(tmp_path, has_originals):
    generate(tmp_path)
    edit(tmp_path / "docs/info.md", "Wait", "Pause")
    if not has_originals:
        (tmp_path / ORIGINALS).unlink()
    (note,) = generate(tmp_path, wait=200)
    assert "may be out of date" in note
    assert "Pause 100" in (tmp_path / "docs/info.md").read_text()
    assert "Wait 200" in (tmp_path / "docs/info.md.new").read_text()


def test_a_users_own_readme_stays(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    generate(tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_broken_info_file_is_not_lost(tmp_path):
    generate(tmp_path)
    (tmp_path / "info.yaml").write_text("project: [")
    with pytest.raises(InputError, match="must be YAML"):
        generate(tmp_path)
    assert (tmp_path / "info.yaml").read_text() == "project: ["
