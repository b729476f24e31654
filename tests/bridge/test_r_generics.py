"""The R package's answers to R's generics, against those of survival, broom and mice."""

from pathlib import Path

from tests.bridge.r_session import run_with_package
from tests.conftest import need_r_package


def test_generics_agree_with_survival_broom_and_mice(tmp_path):
    for package in ("reticulate", "generics", "broom", "mice"):
        need_r_package(package)
    run_with_package(Path(__file__).with_name("generics.R").read_text(), tmp_path)
