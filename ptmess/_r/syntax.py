"""Messages in R's syntax. Only code is rewritten: what is in quotes, or quoted from a formula, is the user's own."""

import inspect
import re
from functools import cache

import ptmess

# An apostrophe that follows a letter opens no quotation.
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|`[^`\n]*`)"""
_EXCERPT = r"\n  .*\n +\^+"
_CONSTANTS = {"True": "TRUE", "False": "FALSE", "None": "NULL"}
_CONSTANT = r"(?:True|False|None)\b"
_LIST = rf"\[(?:{_QUOTED}|[^][\n])*+\]"
_DICT = rf"\{{(?:{_QUOTED}|[^{{}}\n])*+\}}"
_PAIR = r"\([-\d.]+, [-\d.]+\)"
_VALUE = rf"{_CONSTANT}|{_LIST}|{_DICT}|{_PAIR}"
_TOKEN = re.compile(rf"(?P<key>{_QUOTED}): |{_QUOTED}|\[\]|[][{{}}(]|\b{_CONSTANT}")
_SYMBOLS = _CONSTANTS | {"[]": "list()", "[": "c(", "(": "c(", "{": "list(", "]": ")", "}": ")"}
_GENERICS = ("predict", "summary", "plot", "tidy")
# Advice that names pandas or NumPy, and R's way to do the same.
_IDIOMS = {
    "True or False": "TRUE or FALSE",
    "True and False": "TRUE and FALSE",
    "be True,": "be TRUE,",
    "be a dict": "be a named list",
    "with a dict": "with a named list",
    "[] for none": "list() for none",
    "or a mapping from": "or a named list from",
    "a pandas, polars or pyarrow table": "a data frame",
    "data.iloc[[0]] or pandas.DataFrame([values])": "data[1, ]",
    "pandas.to_datetime(column.astype(str), format=": "as.Date(as.character(column), format = ",
    "pandas.to_datetime": "as.Date or as.POSIXct",
    "pandas.to_timedelta": "as.difftime",
    "pandas.concat": "rbind",
    "na_values= does in pandas.read_csv": "na.strings = does in read.csv",
    "pandas.read_sas(path, encoding='latin-1')": "haven::read_sas(path, encoding = 'latin1')",
    "decimal=',' or thousands=','": "readr's locale(decimal_mark = ',') or locale(grouping_mark = ',')",
    "skiprows=": "skip = ",
    "index_col=0": "row.names = 1",
    "index_col=False": "row.names = NULL",
    "data.reset_index()": "cbind(id = row.names(data), data)",
}
_IDIOMS_WITH_VALUES = {
    rf"data\.drop_duplicates\(({_QUOTED})\)": r"data[!duplicated(data[[\1]]), ]",
    r"data\.iloc\[(\d+):\]": r"tail(data, -\1)",
    r"numpy\.linspace\(([^,]+), ([^,]+), (\d+)\)": r"seq(\1, \2, length.out = \3)",
    rf"history\[({_QUOTED})\]": r"history[[\1]]",
}


def in_r_syntax(message: str) -> str:
    return _code().sub(_rewritten, message)


@cache
def _code() -> re.Pattern[str]:
    """Only ptmess's own functions and arguments are taken for code, so that a group such as chemo=None stays."""
    public = [getattr(ptmess, name) for name in ptmess.__all__ if name != "PTMESS"]
    functions = list(filter(inspect.isfunction, public))
    methods = [x for kind in filter(inspect.isclass, public) for _, x in inspect.getmembers(kind, inspect.isfunction)]
    arguments = {name for x in functions + methods for name in inspect.signature(x).parameters}
    function_names, method_names = ("|".join({x.__name__ for x in each}) for each in (functions, methods))
    forms = [
        rf"(?P<kept>{_EXCERPT}|{_QUOTED})",
        rf"(?P<idiom>{'|'.join(map(re.escape, _IDIOMS))})",
        *_IDIOMS_WITH_VALUES,
        rf"\b(?P<argument>{'|'.join(arguments)})=(?P<value>{_VALUE})",
        rf"(?<=, not )(?P<refused>{_VALUE})",
        rf"\bfit\.(?P<generic>{'|'.join(_GENERICS)})\((?P<end>\))?",
        rf"(?:\bfit|\))\.(?P<method>{method_names})(?=\()",
        rf"\bptmess\.(?P<qualified>{function_names})\b",
        rf"(?<![\w.$])(?P<function>{function_names})(?=\((?!\) is not supported))",
    ]
    return re.compile("|".join(forms))


def _rewritten(match: re.Match[str]) -> str:
    if match["kept"]:
        return match[0]
    if match["idiom"]:
        return _IDIOMS[match[0]]
    if match["argument"]:
        return f"{match['argument']} = {_TOKEN.sub(_token, match['value'])}"
    if match["refused"]:
        return _TOKEN.sub(_token, match[0])
    if match["generic"]:
        return f"{match['generic']}(fit{match['end'] or ', '}"
    if match["method"]:
        return match[0].replace(".", "$")
    if name := match["qualified"] or match["function"]:
        return "ptmess" if name == "fit" else f"ptmess_{name}"
    return next(re.sub(old, new, match[0]) for old, new in _IDIOMS_WITH_VALUES.items() if re.fullmatch(old, match[0]))


def _token(match: re.Match[str]) -> str:
    return f"{match['key']} = " if match["key"] else _SYMBOLS.get(match[0], match[0])
