import os
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains, Chrome, ChromeOptions, ChromeService
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

from modpla.chip.programs import find_program
from modpla.chip.random_networks import random_network
from modpla.tools.flow import build

NAMES = ("<script>window.ran = 1</script>", '"it\'s" $x^{2$ & [0]', "温度 > 3", "{{ 7 * 7 }}")
QUIET = ("headless", "disable-gpu", "disable-background-networking", "disable-component-update")
BROWSER = pytest.mark.needs("chromium", "chromedriver")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    network = random_network(3, inputs=len(NAMES), terms=6, readout="threshold")
    outputs = [replace(o, name=name) for o, name in zip(network.outputs, NAMES, strict=False)]
    network = replace(network, name="odd$name", inputs=NAMES, outputs=outputs)
    return build(network, tmp_path_factory.mktemp("built"))


@pytest.fixture(scope="module")
def page(built, tmp_path_factory):
    alone = tmp_path_factory.mktemp("alone") / "report.html"
    alone.write_bytes((built.files.path / "report.html").read_bytes())
    options = ChromeOptions()
    options.binary_location = find_program("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*QUIET, "window-size=1200,1000", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    with Chrome(options, ChromeService(find_program("chromedriver"))) as browser:
        browser.get(alone.as_uri())
        yield browser


def rows(page, table):
    script = "return [...arguments[0].rows].map(r => [...r.cells].map(c => c.textContent.trim()))"
    return page.execute_script(script, page.find_element("id", table))[1:]


def view(page):
    box = "const v = document.getElementById('layout').viewBox.baseVal"
    return page.execute_script(f"{box}; return [v.x, v.y, v.width, v.height]")


@BROWSER
def test_the_page_stands_alone_and_shows_the_report(page, built):
    assert page.get_log("browser") == []
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.find_element("id", "waves").get_property("naturalWidth") > 0
    assert {row[0]: row[1] for row in rows(page, "checks")} == built.report["checks"]
    assert dict(rows(page, "files")) == built.report["files"]
    assert [row[0] for row in rows(page, "area")] == list(built.report["area_by_region_um2"])
    assert [row[0] for row in rows(page, "timing")] == list(built.report["timing"]["corners"])


@BROWSER
def test_names_stay_text(page):
    meanings = {row[0]: row[1] for row in rows(page, "pins")}
    assert tuple(meanings[f"x[{i}]"] for i in range(len(NAMES))) == NAMES
    assert page.execute_script("return window.ran") is None


@BROWSER
def test_each_term_is_a_rule(page, built):
    network = built.files.network
    assert page.find_element("id", "dots").get_property("naturalWidth") > 0
    for term, (_, condition, _) in zip(network.terms, rows(page, "rules"), strict=True):
        wanted = [name.replace("~", "not ") for name in network.literal_names(term)]
        assert condition == (" and ".join(wanted) or "always")


@BROWSER
def test_the_layout_zooms_pans_and_fits(page):
    page.find_element("id", "zoom-fit").click()
    whole, layout = view(page), page.find_element("id", "layout")
    page.find_element("id", "zoom-in").click()
    assert view(page)[2] == pytest.approx(whole[2] / 2)
    page.execute_script("arguments[0].scrollIntoView()", layout)
    ActionChains(page).scroll_from_origin(ScrollOrigin.from_element(layout), 0, -100).pause(
        0.2
    ).perform()
    x, y, width, _ = view(page)
    assert width < 0.45 * whole[2]
    ActionChains(page).drag_and_drop_by_offset(layout, 60, -40).perform()
    assert view(page)[0] < x
    assert view(page)[1] > y
    page.find_element("id", "zoom-fit").click()
    assert view(page) == pytest.approx(whole)


def test_jupyter_shows_the_verdicts_and_the_layout(built):
    shown = built._repr_html_()
    assert '<td class="pass">pass</td>' in shown
    assert '<img src="data:image/png;base64,' in shown
