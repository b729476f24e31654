"""What an R user sees: the checks of r_display.R, the documents that it knits, and messages in R's syntax."""

import html
import re
import zipfile
from pathlib import Path

import pytest

from ptmess._r.syntax import in_r_syntax
from tests.bridge.r_session import run_with_package
from tests.conftest import need_r_package

LABEL = "Age <b>*at*</b> $entry$ | [y](x) @a"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    for package in ("reticulate", "generics", "haven", "rmarkdown"):
        need_r_package(package)
    folder = tmp_path_factory.mktemp("r-display")
    run_with_package(Path(__file__).with_name("r_display.R").read_text(), folder)
    return folder


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def test_results_knit_into_html(folder):
    page = (folder / "report.html").read_text().rpartition("<body>")[2]
    tables = re.findall(r"<table.*?</table>", page, re.DOTALL)
    assert len(tables) == 3
    assert all("<caption>" in table for table in tables)
    assert LABEL in text_of(tables[0])
    assert re.search(r"death: \d+ events in \d+ rows", text_of(page))


def test_results_knit_into_word(folder):
    with zipfile.ZipFile(folder / "report.docx") as archive:
        document = archive.read("word/document.xml").decode()
    assert document.count("<w:tbl>") == document.count('"TableCaption"') == 3
    assert LABEL in text_of(document)
    assert re.search(r"death: \d+ events in \d+ rows", text_of(document))


@pytest.mark.parametrize(
    ("python", "r"),
    [
        ("pass terminal={'a': ['b', 'None']}; or", "pass terminal = list('a' = c('b', 'None')); or"),
        ("""history={"it's [x]}": 1.5}""", """history = list("it's [x]}" = 1.5)"""),
        ("Each one's history={} or history=[].", "Each one's history = list() or history = list()."),
        ("Use fit.predict(new), or fit.summary().", "Use predict(fit, new), or summary(fit)."),
        ("fit.evaluate(new).calibration()", "fit$evaluate(new)$calibration()"),
        ("pairwise=True, xlim=(0, 60), not None.", "pairwise = TRUE, xlim = c(0, 60), not NULL."),
        ("ptmess.longitudinal(a), coxph() or fit()", "ptmess_longitudinal(a), ptmess_coxph() or ptmess()"),
        ("then data.drop_duplicates('id').", "then data[!duplicated(data[['id']]), ]."),
    ],
)
def test_code_in_messages_is_rs(python, r):
    assert in_r_syntax(python) == r


@pytest.mark.parametrize(
    "message",
    [
        "The levels are 'None', 'True or False', 'history={}' and `fit.predict(x)`.",
        "None: 3 events in chemo=None and age=[40,60). None of these reads like an event.",
        "score() is not supported.\n  Surv(t, s) ~ score(x, ax=None)\n               ^^^^^",
    ],
)
def test_users_own_words_stay(message):
    assert in_r_syntax(message) == message
