"""Both reports, made by their commands and opened in headless Chromium."""

import contextlib
import os
import shlex
import shutil

import numpy as np
import polars as pl
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from typer.testing import CliRunner

import mpcsim
from mpcsim.cli import app
from mpcsim.report.animation import planned

NAME = "=<script>alert(1)</script> $x^$ 花岗岩"
SCENARIO = f"""
name = "{NAME}"
description = "<img src=x.png>"
geology = [{{from_m = 0, to_m = 1, rock = "granite"}}, {{from_m = 1, to_m = 2, rock = "limestone"}}]
"""
POLICY = """
class Policy:
    def __init__(self, scenario, curve_file):
        pass

    def reset(self, seed=None):
        if seed == 1:
            raise RuntimeError("<b>boom</b>")

    def act(self, observation, info):
        return [0.0, 0.0]
"""
STUDY = """
scenarios = ["site.toml", { use = "site.toml", name = "no time", set = { time_limit_h = 0.05 } }]
controllers = ["elm-mpc", "constant", "oracle", { use = "policy.py:Policy", set = { curve_file = "curve.csv" } }]
supervisors = ["none"]
seeds = 3
"""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def command(folder, line):
    with contextlib.chdir(folder):
        return CliRunner().invoke(app, shlex.split(line), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    curve = "steps,train_seed,cost_per_m\n0,0,900\n1000,0,500\n0,1,800\n1000,1,520\n"
    for name, text in {"site.toml": SCENARIO, "policy.py": POLICY, "study.toml": STUDY, "curve.csv": curve}.items():
        (folder / name).write_text(text, encoding="utf-8")
    assert command(folder, "run site.toml --supervisor none --out run").exit_code == 0
    assert command(folder, "study study.toml --workers 1 --out study").exit_code == 3
    return folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.mark.parametrize(
    ("kind", "images", "texts"),
    [
        ("run", 2, ["Reamed all 2 m", "Rig time"]),
        ("study", 6, ["RuntimeError: <b>boom</b>", "2 failed with an error", "No contender finished a raise"]),
    ],
)
def test_a_report_opens_alone_offline_and_keeps_text_as_text(folder, browser, tmp_path, kind, images, texts):
    alone = shutil.copy(folder / kind / "report.html", tmp_path / "report.html")
    page, problems, requests = browser.new_page(offline=True), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    assert page.locator("script").count() == 0
    for text in (NAME, "<img src=x.png>", "How to repeat it", *texts):
        assert text in page.inner_text("body")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 500)") == [True] * images
    assert page.locator("#verdict").bounding_box()["y"] < page.locator("table").first.bounding_box()["y"]


def test_a_name_is_no_formula_in_a_spreadsheet(folder):
    for name in ("results.csv", "statistics.csv"):
        assert pl.read_csv(folder / "study" / name)["scenario"][0] == f"'{NAME}"


def test_a_study_is_drawn_again_from_its_stored_data(folder, tmp_path):
    copy = shutil.copytree(folder / "study", tmp_path / "copy", ignore=shutil.ignore_patterns("figures", "*.html"))
    assert mpcsim.write_report(copy).read_bytes() == (folder / "study" / "report.html").read_bytes()


def test_the_reports_command_repeats_the_run(folder):
    line = (folder / "run" / "report.html").read_text(encoding="utf-8").split("<pre>mpcsim ")[1].split("</pre>")[0]
    command(folder / "run", f"{line} --out again")
    assert mpcsim.load_run(folder / "run" / "again").summary == mpcsim.load_run(folder / "run").summary


def test_figures_come_as_svg_and_pdf_and_a_run_as_an_animation(folder):
    command(folder, "report run --format svg --format pdf --animate --depths 1.1 0.9")
    assert "Advance rate" in (folder / "run" / "run.svg").read_text(encoding="utf-8")
    assert (folder / "run" / "run.pdf").read_bytes().startswith(b"%PDF")
    with Image.open(folder / "run" / "run.gif") as animation:
        assert animation.n_frames == mpcsim.load_run(folder / "run").trace["depth_m"].is_between(0.9, 1.1).sum() > 1


def test_the_animated_plan_starts_with_what_the_controller_did_and_predicted(folder):
    row = mpcsim.load_run(folder / "run").trace.row(30, named=True)
    plan = planned(row)
    assert {len(values) for values in plan.values()} == {np.sum(row["plan_periods"])}
    assert plan["speed_rpm"][0] == pytest.approx(row["speed_set_rpm"], rel=1e-4)
    assert plan["rate_m_h"][0] == pytest.approx(row["predicted_rate_m_h"], rel=1e-4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("report .", "no saved run or study"),
        ("report run --format jpg", "png, svg, pdf"),
        ("report study --animate", "only a run"),
        ("study study.toml --workers 0", "from 1"),
        ("study study.toml --quick", r"no \[quick\] table"),
    ],
)
def test_bad_requests_are_named(folder, line, message):
    with pytest.raises(mpcsim.InputError, match=message):
        command(folder, line)
