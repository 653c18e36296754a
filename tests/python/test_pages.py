"""The HTML pages in headless Chromium, and users' text in every kind of report."""

import shlex
import shutil
import xml.etree.ElementTree as ET

import pytest
from playwright.sync_api import expect, sync_playwright

import opsweep
from models import residual_network

pytestmark = pytest.mark.long

MARKUP = "</script><img src=x onerror=alert(1)> & [a](b) | `c` $(d) \x1b[2J"


@pytest.fixture
def open_page():
    """Fails the test on a script error, a dialog or a request beyond the file."""
    trouble = []
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=arguments
        )

        def load(path):
            page = browser.new_page(viewport={"width": 1200, "height": 900})
            page.on("pageerror", trouble.append)
            page.on("dialog", trouble.append)
            page.on("request", lambda sent: sent.url.startswith("file:") or trouble.append(sent))
            page.goto(path.as_uri())
            return page

        yield load
        browser.close()
    assert trouble == []


def test_the_report_leads_with_the_failure_and_its_command(cli, open_page, tmp_path):
    options = {"ops": "Add,MaxPool", "labels": {"firmware": "1.2"}}
    good = opsweep.sweep("x5", **options, out=tmp_path / "good")
    fault = "max_pool_pads_with_zero"
    run = opsweep.sweep("x5", **options, fault=fault, baseline=good, out=tmp_path / "bad run")
    page = open_page(run.folder / "report.html")
    first = page.locator("main > section").first
    expect(first).to_contain_text("MaxPool")
    expect(first.locator("figure.errors svg").first).to_be_visible()
    command = next(line for line in first.inner_text().splitlines() if "opsweep replay" in line)
    cli(*shlex.split(command)[1:4], status=1)
    expect(page.locator("#provenance")).to_contain_text("firmware=1.2")
    expect(page.locator("#limits")).to_contain_text("MaxPool")
    page.get_by_label("verdict", exact=True).select_option("fail")
    expect(page.get_by_role("status")).to_contain_text(f"{run.counts['fail']} of")
    page.locator("#cases td a").first.click()
    expect(page.locator("dialog")).to_contain_text("Worst elements")
    page.keyboard.press("Escape")
    page.get_by_label("search").fill("no such words")
    expect(page.get_by_role("status")).to_contain_text("0 of")


class Rude(opsweep.Device):
    def run(self, case):
        raise opsweep.Refused(MARKUP)


def test_a_devices_message_stays_text(open_page, tmp_path):
    run = opsweep.sweep("x5", ops="Relu", device=Rude, labels={"who": MARKUP}, out=tmp_path)
    page = open_page(run.folder / "report.html")
    expect(page.locator("#failures")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0
    assert "<img src=x" in ET.parse(run.folder / "junit.xml").find(".//failure").text
    markdown = (run.folder / "summary.md").read_text()
    prose = [line for line in markdown.splitlines() if not line.startswith("    ")]
    assert not any("><img" in line or "[a](b)" in line for line in prose)
    assert "\x1b" not in markdown


def test_the_simulation_page_draws_a_timeline_and_a_roofline(open_page, tmp_path):
    model = residual_network()
    model.graph.node[0].name = MARKUP
    opsweep.simulate(model, "x5", html=tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    expect(page.locator("body")).to_contain_text("<img src=x")
    for heading in ("Timeline", "Roofline"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    assert page.locator("img").count() == 0
