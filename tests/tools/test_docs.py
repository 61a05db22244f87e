import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
README, PAGES = ROOT / "README.md", sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def links(page):
    """The file and the heading, if any, of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [(f, a) for f, a in links(page) if not f.exists() or (a and a not in anchors(f))]
    assert broken == []


def test_the_readme_links_every_page():
    assert {page.resolve() for page in PAGES} - {file for file, _ in links(README)} == set()
