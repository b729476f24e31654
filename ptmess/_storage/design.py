"""The design's section: how columns become covariates, and what those columns held in training."""

from ptmess._data.design.design import Design
from ptmess._data.design.learned import Constants
from ptmess._formula.checks import check_variable
from ptmess._formula.syntax import Node, parse_expression
from ptmess._stored import Stored


def store_design(design: Design) -> Stored:
    return {
        "variables": [str(variable) for variable in design.variables],
        "levels": design.levels,
        "terms": design.terms,
        "indicators": design.indicators,
        "empty_levels": design.empty_levels,
        "kinds": design.kinds,
        "ranges": design.ranges,
        "orders": [{"column": column, "levels": levels} for column, levels in design.orders],
        "labels": [{"column": column, "levels": levels} for column, levels in design.labels],
        "learned": [{"what": what, "values": values} for what, values in design.learned.constants.items()],
    }


def restore_design(section: Stored) -> Design:
    return Design(
        variables=tuple(_expression(text) for text in section["variables"]),
        levels=tuple(None if levels is None else tuple(levels) for levels in section["levels"]),
        terms=tuple(tuple(term) for term in section["terms"]),
        indicators=tuple(tuple(levels) for levels in section["indicators"]),
        empty_levels=tuple(tuple(levels) for levels in section["empty_levels"]),
        kinds=tuple(section["kinds"]),
        ranges=section["ranges"],
        orders=tuple((x["column"], tuple(x["levels"])) for x in section["orders"]),
        labels=tuple((x["column"], tuple(x["levels"])) for x in section["labels"]),
        learned=Constants({x["what"]: tuple(x["values"]) for x in section["learned"]}, is_closed=True),
    )


def _expression(text: str) -> Node:
    node = parse_expression(text)
    check_variable(node, text)
    return node
