"""The calculator, served from a saved model and used in a real browser."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import ptmess
from tests.benchmarks import counts

COMMAND = [sys.executable, "-m", "ptmess", "app"]
PHONE = {"width": 375, "height": 740}
TRAP = "<img src=x onerror=alert(1)> $a$"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@contextmanager
def opened(browser, fit, folder, *options):
    """On a phone's screen. On leaving, nothing was asked of another host, and nothing was logged."""
    fit.save(folder / "model.ptmess")
    command, requests = [*COMMAND, folder / "model.ptmess", "--port", "0", *options], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            line = next(line for line in server.stdout if "compiling" not in line and "font cache" not in line)
            address = re.search(r"http://127\.0\.0\.1:\d+", line)[0]
            page = browser.new_page(viewport=PHONE)
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            expect(page.get_by_role("alert")).to_have_text("Enter what is known of the patient.")
            yield page
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            page.close()
        finally:
            server.terminate()
        assert server.stdout.read() == ""
    assert all(url.startswith((address, "data:")) for url in requests)


def shows(page, predicted):
    expect(page.locator(".risk")).to_have_text([f"{x:.0%}" for x in predicted])


def test_a_baseline_model(browser, colon, tmp_path):
    data = colon.assign(rx=colon["rx"].astype(str).replace("Lev", TRAP))
    fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ rx + age + nodes + sex", data)
    patient = pd.DataFrame({"rx": [TRAP], "age": 60, "nodes": 9, "sex": float("nan")})
    options = "--title", TRAP, "--label", "nodes", "Positive nodes", "--label", "recur", TRAP, "--time-unit", "days"
    with opened(browser, fit, tmp_path, *options, "--horizon", "1000") as page:
        expect(page.locator("h1")).to_have_text(TRAP)
        page.get_by_label("rx").select_option(label=TRAP)
        page.get_by_label("rx").focus()
        for text in ("60", "9"):
            page.keyboard.press("Tab")
            page.keyboard.type(text)
        shows(page, fit.predict(patient, type="incidence", times=1000).iloc[0])
        expect(page.get_by_text("Taken as unknown: sex.")).to_be_visible()
        expect(page.locator("tbody tr").first).to_contain_text("Positive nodes: 9")
        expect(page.get_by_text("929 patients")).to_be_visible()
        expect(page.locator("img")).to_have_count(1)

        page.get_by_label(f"Time of {TRAP}").fill("600")
        expect(page.get_by_role("alert")).to_contain_text("after the time now")
        page.get_by_label("Time now").fill("730")
        later = fit.predict(patient, type="incidence", horizon=1000, landmark=730, history={"recur": 600})
        shows(page, later.iloc[0, 1:])

        page.get_by_label(f"Time of {TRAP}").fill("600-")
        expect(page.get_by_role("alert")).to_contain_text("write a plain number")
        page.get_by_label(f"Time of {TRAP}").fill("600")
        page.get_by_label("Positive nodes").clear()
        page.get_by_label("Positive nodes").press_sequentially("9,5")
        expect(page.locator("tbody")).to_contain_text("Positive nodes: 9.5")
        page.get_by_label("age").fill("sixty")
        expect(page.locator("#value1_far")).to_contain_text("write a plain number")
        expect(page.locator(".risk")).to_have_count(0)

        page.get_by_label("age").fill("600")
        expect(page.locator("#value1_far")).to_contain_text("Far outside")
        page.get_by_label("Look ahead").fill("9000")
        expect(page.get_by_text("the model cannot say")).to_be_visible()


def test_a_longitudinal_model(browser, tmp_path):
    keys = {"id": "id", "time": "day"}
    fit = ptmess.fit(
        "Surv(futime, status == 2, name = 'death') ~ age + log(bili) + albumin",
        ptmess.longitudinal(ptmess.datasets.load_pbcseq(), **keys),
    )
    visits = pd.DataFrame({"id": 1, "day": [0, 400], "bili": [1.1, 6], "albumin": [3.6, None]})
    patient = ptmess.longitudinal(pd.DataFrame({"id": [1], "age": 55}), visits, **keys)
    with opened(browser, fit, tmp_path, "--horizon", "1500") as page:
        page.get_by_label("age").fill("55")
        page.get_by_label("Time now").fill("500")
        expect(page.get_by_text("Taken as unknown: bili, albumin.")).to_be_visible()
        for number, visit in enumerate(visits.itertuples(), 1):
            page.get_by_role("button", name="Add a visit").press("Enter")
            form = page.get_by_role("group", name=f"Visit {number}")
            for name, value in {"Time of the visit": visit.day, "bili": visit.bili, "albumin": visit.albumin}.items():
                form.get_by_label(name).fill("" if pd.isna(value) else str(value))
        shows(page, fit.predict(patient, type="incidence", landmark=500, horizon=1500, history={}).iloc[0])
        expect(page.locator("tbody tr").first).to_contain_text("bili: last 6")
        form.get_by_label("Time of the visit").fill("0")
        expect(page.get_by_role("alert")).to_have_text("bili has two values at time 0. Check the time of visit 2.")


def test_two_events_at_one_time_are_not_counted_as_one(browser, tmp_path):
    subjects, events = counts.simulate(200, 0)
    data = ptmess.longitudinal(subjects, events=events, **counts.KEYS)
    with opened(browser, ptmess.fit("Recur(admission) + Surv(end, dead) ~ x", data), tmp_path) as page:
        page.get_by_label("Time now").fill("2")
        for number in (1, 2):
            page.get_by_role("button", name="Add an event").click()
            page.locator(f"#event{number}_kind").select_option(label="admission")
            page.locator(f"#event{number}").fill("1")
        expect(page.get_by_role("alert")).to_contain_text("Event 2 repeats another")
        page.locator("#event2").fill("1.5")
        expect(page.locator("tbody")).to_contain_text("admission: 2 so far")


def test_many_events_fit_a_phone(browser, tmp_path):
    times = np.random.default_rng(0).exponential(size=(6, 200))
    data = pd.DataFrame({"x": times[0] + times[1]} | {f"t{k}": x for k, x in enumerate(times)})
    outcomes = " + ".join(f"Surv(t{k}, t{k} < 2, name = 'complication{k}')" for k in range(6))
    with opened(browser, ptmess.fit(f"{outcomes} ~ x", data, method="cox"), tmp_path) as page:
        page.get_by_label("x", exact=True).fill("3")
        expect(page.get_by_role("heading", name="The chance of each event")).to_be_visible()
        assert page.locator("td").first.bounding_box()["width"] > 100


def test_a_bad_file_and_a_busy_port_get_one_line(colon, tmp_path):
    ptmess.fit("Surv(dtime, death) ~ age", colon).save(tmp_path / "model.ptmess")
    (tmp_path / "bad.ptmess").write_text("no model")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for name, cause in {"model": "Cannot listen", "bad": "not a ptmess model", "absent": "No such file"}.items():
            command = [*COMMAND, tmp_path / f"{name}.ptmess", "--port", str(busy.getsockname()[1])]
            result = subprocess.run(command, capture_output=True, text=True, timeout=120)
            assert result.returncode == 1
            assert cause in result.stderr.splitlines()[-1]
            assert "Traceback" not in result.stderr
