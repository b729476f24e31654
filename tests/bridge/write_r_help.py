"""Write the R package's functions and help pages from Python's signatures and docstrings.

Run it as `python -m tests.bridge.write_r_help`. What only R has, such as its examples, is in r_help.toml.
"""

import ast
import inspect
import re
import textwrap
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ptmess
from ptmess._report.render import Result

PACKAGE = Path(__file__).parents[2] / "r_bridge" / "ptmess"
NOTES = tomllib.loads(Path(__file__).with_name("r_help.toml").read_text(encoding="utf-8"))
NOTICE = "Written by tests/bridge/write_r_help.py. Do not edit."
# R's plots have a device in place of matplotlib's axes.
PYTHON_ONLY = ("self", "ax")
# R CMD check notes a usage line of over 90 characters.
WIDTH = 88
# An example runs only where it would not first have to download a Python.
IF_PYTHON = r"\dontshow{if (ptmess:::has_python()) withAutoprint(\{ # examplesIf}"
END_IF = r"\dontshow{\}) # examplesIf}"


@dataclass(frozen=True)
class Source:
    """A Python function, or one class's version of a method."""

    function: Callable[..., Any]
    owner: type | None = None

    @property
    def parameters(self) -> dict[str, inspect.Parameter]:
        found = inspect.signature(self.function).parameters
        return {name: x for name, x in found.items() if name not in PYTHON_ONLY and x.kind != x.VAR_KEYWORD}

    @property
    def sections(self) -> dict[str, str]:
        parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(self.function) or "", flags=re.MULTILINE)
        return dict(zip(["Description", *parts[1::2]], map(str.strip, parts[::2]), strict=True))

    @property
    def arguments(self) -> dict[str, str]:
        described = {}
        listed = self.sections.get("Parameters", "")
        for names, kind, text in re.findall(r"^(\w[\w, ]*?)(?: : (.*))?\n((?: .*\n?)+)", listed, re.MULTILINE):
            for name in names.split(", "):
                shown = "a formula or a string" if name == "formula" and kind else kind
                described[name] = kind_in_r(shown) + prose(text)
        return described


def result_classes(base: type = Result) -> Iterator[type]:
    yield base
    for child in sorted(base.__subclasses__(), key=lambda x: x.__name__):
        if child.__module__.startswith("ptmess."):
            yield from result_classes(child)


def public_sources() -> dict[str, list[Source]]:
    """By Python's name. Methods that share a name share an R function."""
    sources: dict[str, list[Source]] = {}
    for module in (ptmess, ptmess.datasets):
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                sources[name] = [Source(function)]
    for owner in result_classes():
        for name, member in vars(owner).items():
            function = member.fget if isinstance(member, property) else member
            if not name.startswith("_") and inspect.isfunction(function):
                sources.setdefault(name, []).append(Source(function, owner))
    return dict(sorted(sources.items()))


SOURCES = public_sources()


def r_name(name: str) -> str:
    return "ptmess" if name == "fit" else f"ptmess_{name}"


def r_value(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
    if isinstance(value, dict):
        return f"list({', '.join(f'{r_key(key)} = {r_value(x)}' for key, x in value.items())})"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(r_value, value))})" if value else "list()"
    return f'"{value}"' if isinstance(value, str) else f"{value:g}"


def r_key(key: str) -> str:
    return key if key.isidentifier() else f'"{key}"'


def escape(text: str) -> str:
    return re.sub(r"([\\%{}])", r"\\\1", text)


def link(name: str) -> str:
    return rf"\code{{\link{{{r_name(name)}}}}}"


def code_in_r(code: str) -> str:
    # In R, tidy() follows broom, and as.data.frame() gives the table that the docstrings describe.
    if code == "tidy()":
        return r"\code{as.data.frame()}"
    if code.endswith("()") and code[:-2] in SOURCES:
        return link(code[:-2])
    code = re.sub(r"\{[^{}]*:[^{}]*\}|\{\}|(?<![\w)])\[[^\[\]]*\]", lambda x: r_value(ast.literal_eval(x[0])), code)
    code = re.sub(r'"[^"]*"|(?<=\w)=(?!=)', lambda x: " = " if x[0] == "=" else x[0], code).strip()
    # R would read a lone apostrophe in \code as the start of a string.
    if code.count("'") % 2:
        return rf"\samp{{{escape(code)}}}"
    return rf"\code{{{escape(code)}}}"


def words_in_r(text: str) -> str:
    for pattern, replacement in NOTES["words"]:
        text = re.sub(pattern, replacement, text)
    return text


def prose(text: str) -> str:
    """A docstring's reStructuredText as Rd."""

    def convert(piece: str) -> str:
        if role := re.fullmatch(r":\w+:`~?(?:\w+\.)*(\w+)`", piece):
            return link(role[1]) if role[1] in SOURCES else escape(role[1])
        return code_in_r(piece.strip("`")) if piece.startswith("`") else escape(piece)

    paragraphs = [words_in_r(" ".join(x.split())) for x in text.strip().split("\n\n")]
    return "\n\n".join("".join(map(convert, re.split(r"(``.+?``|(?::\w+:)?`.+?`)", x))) for x in paragraphs).strip()


def kind_in_r(kind: str) -> str:
    """The type beside an argument's name, as a sentence. The usage shows what is optional."""
    kind = re.sub(r",? ?optional$", "", kind)
    kind = re.sub(r"\{(.*?)\}", r"one of \1", kind)
    for pattern, replacement in NOTES["kinds"]:
        kind = re.sub(pattern, replacement, kind)
    kind = escape(words_in_r(kind))
    return f"{sentence(kind)} " if kind else ""


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def hand_written() -> dict[str, list[str]]:
    """The arguments of each function that R/ defines by hand, with their defaults."""
    files = [x for x in sorted(PACKAGE.glob("R/*.R")) if x.name != "generated.R"]
    text = "\n".join(x.read_text(encoding="utf-8") for x in files)
    inside = r"(?:[^()]|\([^()]*\))"
    found = re.findall(rf"^(ptmess\w*) <- function\(({inside}*)\)", text, re.MULTILINE)
    return {name: [x.strip() for x in re.findall(r"(?:[^(),]|\([^()]*\))+", formals)] for name, formals in found}


def formal(parameter: inspect.Parameter) -> str:
    return (
        parameter.name if parameter.default is parameter.empty else f"{parameter.name} = {r_value(parameter.default)}"
    )


def formals_of(name: str) -> list[str]:
    formals: dict[str, str] = {"x": "x"} if SOURCES[name][0].owner else {}
    for source in SOURCES[name]:
        for key, parameter in source.parameters.items():
            # Where results differ in an argument's default, the usage shows none.
            formals[key] = key if formals.get(key, formal(parameter)) != formal(parameter) else formal(parameter)
    # With the dots, an unknown argument reaches Python, whose error lists the valid ones.
    return [*formals.values(), "..."]


def call(start: str, formals: list[str]) -> str:
    # A line breaks only between arguments.
    joined = ", ".join(x.replace(" ", "\0") for x in formals)
    lines = textwrap.fill(f"{start}({joined})", WIDTH, subsequent_indent="    ", break_on_hyphens=False)
    return lines.replace("\0", " ")


def r_function(name: str) -> str:
    source = SOURCES[name][0]
    if source.owner:
        body = f'call_method("{name}")'
    elif "formula" in source.parameters:
        body = f'call_with_formula("{name}")'
    else:
        body = f'call_function("{"datasets." * (name in ptmess.datasets.__all__)}{name}")'
    return f"{call(f'{r_name(name)} <- function', formals_of(name))} {{\n  {body}\n}}\n"


def result_name(owner: type | None) -> str:
    return NOTES["results"][owner.__name__] if owner else ""


def describe_argument(name: str, argument: str) -> str:
    """From the notes on this page, its docstrings, the docstrings that they refer to, or the notes for all pages."""
    if text := NOTES["pages"].get(name, {}).get("arguments", {}).get(argument):
        return text
    sources = SOURCES[name]
    if argument == "x" and sources[0].owner:
        owners = [x.owner for x in sources if x.owner]
        widest = [x for x in owners if not any(y in owners for y in x.__mro__[1:])]
        return sentence("; or ".join(map(result_name, widest)))
    referred = [
        y
        for x in sources
        for other in re.findall(r"`(\w+)`", x.sections["Description"])
        for y in SOURCES.get(other, [])
    ]
    for source in [*sources, *referred]:
        if argument in source.arguments:
            return f"{source.arguments[argument]} {NOTES['additions'].get(argument, '')}".strip()
    if argument not in NOTES["arguments"]:
        raise LookupError(f"Describe {argument} of {name} in its docstring, or in r_help.toml.")
    return NOTES["arguments"][argument]


def describe_value(source: Source) -> str:
    heading, _, text = source.sections.get("Returns", "").partition("\n")
    annotation = inspect.signature(source.function).return_annotation
    kind = heading or re.sub(r"[\w.]+\.", "", getattr(annotation, "__name__", str(annotation)))
    if known := NOTES["results"].get(re.split(r"\W", kind)[0]):
        kind = rf"A \code{{\link{{ptmess_result}}}}: {known}. "
    else:
        kind = kind_in_r(kind)
    return kind + prose(text)


def block(tag: str, text: str) -> str:
    lines = [textwrap.fill(x, 118, break_long_words=False, break_on_hyphens=False) for x in text.strip().split("\n")]
    return f"\\{tag}{{\n" + "\n".join(lines) + "\n}\n" if text.strip() else ""


def items(name: str, arguments: list[str], has_further: bool) -> str:
    texts = {x: describe_argument(name, x) for x in arguments}
    if has_further:
        texts["..."] = "The further arguments below, by name."
    return "\n".join(rf"\item{{{x}}}{{{text}}}" for x, text in texts.items())


def help_page(name: str, formals: list[str]) -> str:
    sources, notes = SOURCES[name], NOTES["pages"].get(name, {})
    descriptions = [prose(x.sections["Description"]) for x in sources]
    title = notes.get("title") or re.split(r"(?<=\w)[.:] |, as R's|\.?\n|\.$", descriptions[0])[0]
    if len(sources) > 1:
        descriptions = [
            rf"\emph{{For {result_name(x.owner)}:}} {y}" for x, y in zip(sources, descriptions, strict=True) if y
        ]
    named = [x.split(" = ")[0] for x in formals]
    further = {key: x for source in sources for key, x in source.parameters.items() if key not in named}
    further_items = [rf"\item{{\code{{{formal(x)}}}}}{{{describe_argument(name, key)}}}" for key, x in further.items()]
    further_section = block("section{Further arguments}", "\\describe{\n" + "\n".join(further_items) + "\n}")
    # What every result has says nothing about what is related.
    owners = {x.owner for x in sources} if all(x.owner is not Result for x in sources) else set()
    returned = re.findall(r"\w+", str(inspect.signature(sources[0].function).return_annotation))
    related = [
        key for key, others in SOURCES.items()
        if key != name and any(x.owner and (x.owner.__name__ in returned or x.owner in owners) for x in others)
    ]  # fmt: skip
    with_value = [x for x in sources if "Returns" in x.sections]
    value = notes.get("value") or "\n\n".join(dict.fromkeys(map(describe_value, with_value or sources)))
    example = notes.get("example", "").strip().replace("%", r"\%")
    return "".join([
        f"% {NOTICE}\n\\name{{{r_name(name)}}}\n\\alias{{{r_name(name)}}}\n",
        block("title", re.sub(r"\\link\{(\w+)\}", r"\1", title)),
        block("description", notes.get("description") or "\n\n".join(descriptions)),
        f"\\usage{{\n{call(r_name(name), formals)}\n}}\n",
        block("arguments", items(name, named, bool(further))),
        further_section if further else "",
        block("details", "\n\n".join([prose(sources[0].sections.get("Notes", "")), notes.get("details", "")])),
        block("value", value),
        block("seealso", ", ".join([*map(link, related), r"\code{\link{ptmess-package}}"])),
        f"\\examples{{\n{IF_PYTHON}\n{example}\n{END_IF}\n}}\n" if example else "",
    ])  # fmt: skip


def files() -> dict[Path, str]:
    by_hand = hand_written()
    functions = [r_function(name) for name in SOURCES if r_name(name) not in by_hand]
    written = {PACKAGE / "R" / "generated.R": "\n".join([f"# {NOTICE}\n", *functions])}
    for name in SOURCES:
        page = help_page(name, by_hand.get(r_name(name)) or formals_of(name))
        encoding = "" if page.isascii() else "\\encoding{UTF-8}\n"
        written[PACKAGE / "man" / f"{r_name(name)}.Rd"] = page.replace("\\title", encoding + "\\title", 1)
    return written


def generated_pages() -> set[Path]:
    return {x for x in PACKAGE.glob("man/*.Rd") if NOTICE in x.read_text(encoding="utf-8")}


if __name__ == "__main__":
    current = files()
    for path in generated_pages() - set(current):
        path.unlink()
    for path, text in current.items():
        path.write_text(text, encoding="utf-8")
