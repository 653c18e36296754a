"""The HTML pages in headless Chromium, and users' text in every kind of report."""

import shlex
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import onnx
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


def test_the_address_holds_the_filters_and_the_open_case(open_page, tmp_path):
    run = opsweep.sweep("x5", ops="Relu,Shape", out=tmp_path)
    page = open_page(run.folder / "report.html")
    status, dialog = page.get_by_role("status"), page.locator("dialog")
    expect(page.locator("#matrix")).to_contain_text("Removed before execution")
    for title in ("right, on the CPU", "right, and removed before execution"):
        count = page.locator("#matrix td").get_by_title(title, exact=True).first
        number = count.inner_text().split()[1]
        count.click()
        expect(status).to_contain_text(f"{number} of")
    page.evaluate("scrollTo(0, 0)")
    count.dispatch_event("click")
    expect(status).to_be_in_viewport()
    page.locator("#cases td a").first.click()
    page.reload()
    expect(dialog).to_contain_text("Shape/")
    expect(status).to_contain_text(f"{number} of")
    page.go_back()
    expect(dialog).to_be_hidden()
    page.go_back()
    expect(page.get_by_label("verdict", exact=True)).to_have_value("fallback")
    page.goto(page.url.split("#")[0] + "#case=Relu/none")
    expect(dialog).to_contain_text("This run has no case Relu/none")


def test_a_limit_shows_the_worst_verdict_at_its_value(open_page, tmp_path):
    class Narrow(opsweep.Device):
        def run(self, case):
            is_spoiled = "kernel_h=31" in case.id and case.id.endswith("/extremes")
            return opsweep.Outcome([each + is_spoiled for each in expected[case.id]])

    selection = {"ops": "Conv", "filter": "Conv/int8/height=31,kernel_h=31/*"}
    expected = {case.id: case.expected for case in opsweep.cases("x5", **selection)}
    run = opsweep.sweep("x5", **selection, device=Narrow, out=tmp_path, jobs=1)
    row = open_page(run.folder / "report.html").locator(
        "#limits tr", has_text="1 <= kernel.h <= 31"
    )
    expect(row.locator(".band").first).to_contain_text("✗ 31")


class Moody(opsweep.Device):
    """Goes wrong on one data set alone, in the way that its setting says."""

    def __init__(self, mood):
        self.mood = mood

    def run(self, case):
        (x,) = case.inputs.values()
        is_upset = case.id.endswith("d3=8/negative")
        if x.dtype != np.float32 or x.ndim > 4 or (is_upset and self.mood == "refuses"):
            raise opsweep.Refused("not today")
        return opsweep.Outcome([np.abs(x) + (is_upset and self.mood == "errs")], placed="native")


def test_a_trend_links_its_nights_and_tells_a_cases_history(cli, open_page, target_file, tmp_path):
    target = target_file(
        'columns = ["npu"]\nbackend = "npu"\nopsets = [13]\n'
        '[op.Abs.npu]\ntypes = ["float32"]\nrank = "input.rank <= 4"'
    )
    moods = ["errs", "calm", "refuses", "errs", "errs"]
    nights = [tmp_path / f"night #{i}" for i in range(len(moods))]
    for mood, out in zip(moods, nights, strict=True):
        opsweep.sweep(target, device=Moody, settings={"mood": mood}, out=out, jobs=1)
    cli("report", *nights, "--out", tmp_path / "trend")
    page = open_page(tmp_path / "trend/report.html")
    page.goto(page.url + "#case=Abs/float32/d1=5,d2=7,d3=8/negative")
    facts = page.locator("dialog dt")
    expect(facts.filter(has_text="first appeared").locator("+ dd")).to_contain_text("night #3")
    turns = facts.filter(has_text="history").locator("+ dd .mark")
    expect(turns).to_have_text(["✗ mismatch", "✓ fixed: pass", "✗ refused", "✗ mismatch"])
    page.keyboard.press("Escape")
    page.locator("#trend td a").filter(has_text="night #1").click()
    expect(page.locator("header.passed")).to_be_visible()


def test_a_trend_counts_a_failure_that_has_become_weak_as_fixed(cli, tmp_path):
    nights = [tmp_path / "faulty", tmp_path / "clean"]
    faulty = opsweep.sweep("x5", ops="MaxPool", fault="max_pool_pads_with_zero", out=nights[0])
    clean = opsweep.sweep("x5", ops="MaxPool", out=nights[1])
    failed = {result["id"] for result in faulty.results if result["verdict"] == "fail"}
    assert any(result["reason"] == "weak" and result["id"] in failed for result in clean.results)
    rows = cli("report", *nights, "--out", tmp_path / "trend").stdout.splitlines()
    assert next(row for row in rows if "clean" in row).split()[-1] == str(len(failed))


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


def test_the_simulation_page_names_its_run_and_links_rows_to_charts(open_page, tmp_path):
    path = tmp_path / "<img src=x>.onnx"
    onnx.save(residual_network(), path)
    settings = {"sram_kib": 512, "launch_cycles": 900}
    opsweep.simulate(path, "x5", settings=settings, timing_only=True, html=tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    expect(page.locator("h1")).to_contain_text(path.name)
    expect(page.locator("#settings")).to_contain_text("sram_kib=512")
    expect(page.locator("#roofline")).to_contain_text("2,048 MACs a cycle")
    expect(page.locator("#stalls")).to_contain_text("conv, waiting for inputs")
    expect(page.locator("#occupancy .holds-weights")).to_be_visible()
    expect(page.locator("#nodes tr", has_text="(launch)")).to_have_count(2)
    page.locator('tr[data-key="conv1"]').click()
    expect(page.locator("#roofline .picked")).to_contain_text("conv1")
    expect(page.locator("#timeline .picked").first).to_contain_text("conv1")
    page.locator('#roofline [data-key="conv2"]').dispatch_event("click")
    expect(page.locator("tr.picked td").first).to_have_text("conv2")
    assert page.locator("img").count() == 0


def test_the_exploration_page_marks_the_best_points(open_page, tmp_path):
    grid = {"sram_kib": [96, 512], "bandwidth_gbps": [1, 8]}
    found = opsweep.explore(residual_network(), "x5", grid=grid, html=tmp_path / "page.html")
    page = open_page(tmp_path / "page.html")
    expect(page.locator("#trade-offs circle")).to_have_count(4)
    best = sum(point["best"] for point in found["points"])
    expect(page.locator("#trade-offs circle.best")).to_have_count(best)
    page.locator("#points tbody tr").first.click()
    expect(page.locator("circle.picked")).to_contain_text("sram_kib=96, bandwidth_gbps=1")
