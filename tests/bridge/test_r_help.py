"""The R package's generated functions and help pages. These tests need no R."""

import re

from tests.bridge import write_r_help
from tests.bridge.write_r_help import prose


def test_the_committed_files_are_current():
    expected = write_r_help.files()
    stale = [x.name for x, text in expected.items() if not x.exists() or x.read_text(encoding="utf-8") != text]
    stale += [x.name for x in write_r_help.generated_pages() - set(expected)]
    assert not stale, "Run python -m tests.bridge.write_r_help"


def test_the_help_has_none_of_pythons_syntax():
    for path, text in write_r_help.files().items():
        assert not re.findall(r"\b(?:None|True|False|dict|DataFrame|ndarray|polars)\b|`|:func:|:meth:", text), path.name


def test_literals_and_references_become_rs():
    assert prose('``{"recur": 500}`` or ``{}``') == r"\code{list(recur = 500)} or \code{list()}"
    assert prose('``by=["a", "b"]``, ``trend=True``') == r'\code{by = c("a", "b")}, \code{trend = TRUE}'
    assert prose("95% of :meth:`Fit.evaluate`") == r"95\% of \code{\link{ptmess_evaluate}}"
