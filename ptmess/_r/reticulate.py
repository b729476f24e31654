"""What R asks of Python. Values cross as plain vectors, since reticulate's own tables lose NAs.

Every value is a dict whose "kind" says what it is. R/values.R writes and reads the same dicts.
"""

import inspect
import pickle
import tempfile
import warnings
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

import ptmess
from ptmess._r import survival
from ptmess._r.display import Advice, Labels, drawn_with, dress, pandoc_markdown, shown, signal_notes
from ptmess._r.syntax import in_r_syntax
from ptmess._report.observed.curves import Curves
from ptmess._report.observed.regression import CoxModels
from ptmess._report.observed.state_curves import StateCurves

_Value = dict[str, Any]
_R_CLASSES = {ptmess.Fit: "ptmess", CoxModels: "ptmess_coxph", Curves: "ptmess_survfit", StateCurves: "ptmess_survfit"}
_SECONDS_PER_DAY = 86_400
# R's infinite dates become 0001-01-01 and 9999-12-31, the placeholders of databases. In days since 1970.
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896
_LARGEST_INTEGER = 2**31 - 1
# Sharp in print at the figure's own size.
_DOTS_PER_INCH = 200
_RENDERERS = ("__repr__", "to_html", "to_markdown", "to_latex")


def answer(job: str, *arguments: Any) -> _Value:
    """Run one of this module's jobs. A refusal is an answer too, so that R can raise it without Python's dressing."""
    jobs: dict[str, Any] = {"call": _call, "member": _member, "members": _members, "draw": _draw, "restore": _restore}
    jobs["survival"] = _for_generic
    jobs["knit"] = _knit
    with warnings.catch_warnings(record=True) as caught:
        try:
            reply = {"value": jobs[job](*arguments)}
        except (ptmess.PtmessError, OSError) as error:
            reply = {"error": in_r_syntax(str(error))}
    said = {in_r_syntax(str(x.message)): x.category is Advice for x in caught}
    return reply | {"conditions": [{"text": text, "is_advice": is_advice} for text, is_advice in said.items()]}


def _call(owner: Any, name: str, positional: _Value, named: _Value, labels: list[_Value]) -> _Value:
    if name in _RENDERERS or (name == "tidy" and isinstance(owner, ptmess.Journal)):
        owner = shown(owner, Labels(labels))
    value = _checked_call(owner, name, _from_r(positional), _from_r(named))
    if owner is None:
        signal_notes(name, value)
    if name == "pseudo_values":
        value["row"] += 1  # R counts positions from 1
    return _for_r(value)


def _checked_call(owner: Any, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
    function = attrgetter(name)(ptmess if owner is None else owner)
    signature = inspect.signature(function)
    try:
        signature.bind(*arguments, **options)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise ptmess.PtmessError(f"{name}(): {error}. Its arguments are: {known}. Give options by name.") from None
    return function(*arguments, **options)


def _for_generic(result: Any, name: str, arguments: _Value) -> _Value:
    return _for_r(getattr(survival, name)(result, *_from_r(arguments)))


def _members(owner: Any) -> list[str]:
    return [name for name in dir(owner) if not name.startswith("_")]


def _member(owner: Any, name: str) -> _Value:
    member = getattr(owner, name)
    return {"kind": "method"} if callable(member) else _for_r(member)


def _knit(result: Any, labels: list[_Value]) -> str:
    return pandoc_markdown(shown(result, Labels(labels)))


def _draw(result: Any, options: _Value, file: str | None, look: _Value, labels: list[_Value]) -> _Value | None:
    """Save the plot, or return its pixels as R's nativeRaster holds them: RGBA in one integer, row by row."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    with drawn_with(look["col"], Labels(labels)):
        axes = list(np.ravel(_checked_call(result, "plot", [], _from_r(options))))
    figure = axes[0].figure
    try:
        dress(axes, look)
        figure.set_dpi(_DOTS_PER_INCH)
        if file is not None:
            figure.savefig(file, dpi=_DOTS_PER_INCH)
            return None
        figure.canvas.draw()
        pixels = np.array(figure.canvas.buffer_rgba())
        return {"pixels": pixels.view(np.int32).ravel(), "height": pixels.shape[0], "width": pixels.shape[1]}
    finally:
        plt.close(figure)


def _store(result: Any) -> _Value:
    """What saveRDS keeps: the model file where there is one, and otherwise a pickle."""
    if isinstance(result, ptmess.Fit):
        with suppress(ptmess.PtmessError):  # scikit-learn's learners have no model file
            return {"format": "model file", "bytes": bytearray(result.to_bytes())}
    return {"format": "pickle", "bytes": bytearray(cloudpickle.dumps(result))}


def _restore(stored: _Value) -> Any:
    if stored["format"] == "pickle":
        return pickle.loads(stored["bytes"])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.ptmess")).write_bytes(stored["bytes"])
        return ptmess.load(path)


def _from_r(value: _Value) -> Any:
    match value["kind"]:
        case "plain":
            return value["value"]
        case "list":
            return [_from_r(item) for item in value["items"]]
        case "dict":
            return dict(zip(value["names"], map(_from_r, value["items"]), strict=True))
        case "scalar":
            return _column_from_r(value["column"]).tolist()[0]
        case "vector":
            return _column_from_r(value["column"]).tolist()
        case "array":
            return np.array(value["values"])
    table = pd.DataFrame(dict(enumerate(map(_column_from_r, value["columns"]))), pd.RangeIndex(value["n"]), copy=False)
    rows = value["rows"]
    table.index = pd.RangeIndex(1, len(table) + 1) if rows is None else pd.Index(_column_from_r(rows))
    table.columns = value["names"]
    if value["times"] is not None:
        table.columns = pd.MultiIndex.from_arrays([value["names"], value["times"]], names=[None, value["level"]])
    return table


def _column_from_r(column: _Value) -> pd.Series:
    # A copy, because the array is a view of memory that R may free.
    kind, values = column["kind"], np.array(column["values"])
    match kind:
        case "integer" | "logical":
            missing = values == -_LARGEST_INTEGER - 1
            whole = values == 1 if kind == "logical" else values.astype(np.int64)
            return pd.Series(pd.array(whole) if missing.any() else whole).mask(missing)
        case "factor" | "ordered":
            return pd.Series(pd.Categorical.from_codes(values - 1, column["levels"], ordered=kind == "ordered"))
        case "character" | "integer64":
            text = pd.Series(np.array([None, *column["levels"]], object)[values])
            return text if kind == "character" else text.astype("string").astype("Int64")
        case "nested":
            # ptmess refuses such a column by name, and only if the formula uses it.
            return pd.Series([(column["holds"],)] * len(values), dtype=object)
    # R's NA is a signalling NaN, on which NumPy's arithmetic would warn.
    values[np.isnan(values)] = np.nan
    series = pd.Series(values, copy=False)
    match kind:
        case "date":
            return _dates(series * _SECONDS_PER_DAY)
        case "datetime":
            return _dates(series).dt.tz_localize("UTC").dt.tz_convert(column["zone"])
        case "duration":
            return _durations(series)
    return series


def _dates(seconds: pd.Series) -> pd.Series:
    finite = seconds.replace({-np.inf: _FIRST_DAY * _SECONDS_PER_DAY, np.inf: _LAST_DAY * _SECONDS_PER_DAY})
    return _durations(finite) + np.datetime64(0, "us")


def _durations(seconds: pd.Series) -> pd.Series:
    """In microseconds, because nanoseconds span only 292 years."""
    microseconds = (seconds * 1e6).round()
    if (too_long := microseconds.abs() >= np.iinfo(np.int64).max).any():
        raise ptmess.PtmessError(f"pandas cannot hold a time of {seconds[too_long].iloc[0]:g} seconds. Make it NA.")
    return pd.Series(microseconds.to_numpy().astype("m8[us]"))


def _for_r(value: Any) -> _Value:
    if hasattr(value, "to_latex") and hasattr(value, "tidy"):
        classes = (name for kind, name in _R_CLASSES.items() if isinstance(value, kind))
        return {"kind": "result", "object": value, "class": next(classes, None), "stored": _store(value)}
    if not isinstance(value, pd.DataFrame):
        return {"kind": "plain", "value": value}
    flat, level, outputs = value.columns.to_flat_index(), value.columns.names[-1], None
    if value.columns.nlevels == 2 and level in ("time", "horizon"):
        outputs = {"names": [x[0] for x in flat], "times": [float(x[1]) for x in flat], "level": level}
    return {
        "kind": "frame",
        "n": len(value),
        "names": ["_".join(map(_label, x)) if isinstance(x, tuple) else _label(x) for x in flat],
        "outputs": outputs,
        "columns": [_column_for_r(series) for _, series in value.items()],
        "rows": None if value.index.equals(pd.RangeIndex(len(value))) else _column_for_r(value.index.to_series()),
    }


def _label(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _column_for_r(series: pd.Series) -> _Value:
    if isinstance(series.dtype, pd.CategoricalDtype):
        kind = "ordered" if series.cat.ordered else "factor"
        return _coded(kind, series.cat.codes.to_numpy(), series.cat.categories)
    if series.dtype.kind == "M":
        zone = series.dt.tz
        moments = (series if zone is None else series.dt.tz_convert(None)).to_numpy()
        seconds = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        if zone is None and not np.any(seconds % _SECONDS_PER_DAY > 0):
            return {"kind": "date", "values": seconds / _SECONDS_PER_DAY}
        return {"kind": "datetime", "values": seconds, "zone": str(zone or "UTC")}
    if series.dtype.kind == "m":
        return {"kind": "duration", "values": series.to_numpy() / np.timedelta64(1, "D")}
    held = pd.api.types.infer_dtype(series)
    if held in ("boolean", "integer", "floating", "mixed-integer-float"):
        values = series.to_numpy(float, na_value=np.nan)
        largest = np.nanmax(np.abs(values), initial=0) if held == "integer" else np.inf
        if held == "boolean" or largest <= _LARGEST_INTEGER:
            return {"kind": "logical" if held == "boolean" else "integer", "values": values}
        # Larger identifiers than a double holds go as text.
        if held != "integer" or largest < 2**53:
            return {"kind": "double", "values": values}
    return _coded("character", *pd.factorize(series))


def _coded(kind: str, codes: Any, levels: Any) -> _Value:
    return {"kind": kind, "values": codes.astype(np.int32) + 1, "levels": [_label(level) for level in levels]}
