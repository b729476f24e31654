"""Data sets from R's survival package. CREDITS.md beside the files gives their sources."""

from importlib.resources import files

import pandas as pd


def _load(name: str, **levels: list[str]) -> pd.DataFrame:
    with (files("ptmess.datasets") / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, dtype={column: pd.CategoricalDtype(known) for column, known in levels.items()})


def load_colon() -> pd.DataFrame:
    """A trial of adjuvant chemotherapy for colon cancer: ``colon`` of R's survival package (Therneau).

    Returns
    -------
    DataFrame of shape (929, 15)
        Days to recurrence (rtime, recur) and to death (dtime, death), and 11 covariates.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.load_colon().shape
    (929, 15)
    """
    return _load("colon", rx=["Obs", "Lev", "Lev+5FU"])


def load_rotterdam() -> pd.DataFrame:
    """Breast cancer patients of the Rotterdam tumour bank: ``rotterdam`` of R's survival package (Therneau).

    Returns
    -------
    DataFrame of shape (2982, 14)
        Days to relapse (rtime, recur) and to death (dtime, death), and 10 covariates.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.load_rotterdam().shape
    (2982, 14)
    """
    return _load("rotterdam", size=["<=20", "20-50", ">50"])


def load_gbsg() -> pd.DataFrame:
    """A trial in node-positive breast cancer: ``gbsg`` of R's survival package (Therneau).

    It is the usual cohort in which to validate a model of :func:`load_rotterdam`.

    Returns
    -------
    DataFrame of shape (686, 10)
        Days to relapse or death (rfstime, status), and 8 covariates. Unlike in rotterdam, size is in millimetres.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.load_gbsg().shape
    (686, 10)
    """
    return _load("gbsg")


def load_mgus2() -> pd.DataFrame:
    """Patients with monoclonal gammopathy: ``mgus2`` of R's survival package (Therneau).

    Returns
    -------
    DataFrame of shape (1384, 10)
        Months to progression (ptime, pstat) and to death (futime, death), and 6 covariates.

    Examples
    --------
    >>> import ptmess
    >>> ptmess.datasets.load_mgus2().shape
    (1384, 10)
    """
    return _load("mgus2", sex=["F", "M"])


def load_pbcseq() -> pd.DataFrame:
    """Visits of 312 patients with primary biliary cirrhosis: ``pbcseq`` of R's survival package (Therneau).

    Returns
    -------
    DataFrame of shape (1945, 19)
        A row per visit (id, day), with the days to the end of follow-up (futime), how it ended (status: 0 censored,
        1 transplant, 2 death), 3 baseline covariates and 12 markers.

    Examples
    --------
    >>> import ptmess
    >>> data = ptmess.longitudinal(ptmess.datasets.load_pbcseq(), id="id", time="day")
    >>> data.subjects.shape, len(data.markers)
    ((312, 6), 12)
    """
    return _load("pbcseq", sex=["m", "f"])
