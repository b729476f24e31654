"""The design's section: how columns become covariates, and what those columns held in training."""

from dataclasses import asdict

from ptmess._data.design.design import Design
from ptmess._data.design.learned import Constants
from ptmess._data.visits.markers import Markers, Trend
from ptmess._formula.checks import check_variable
from ptmess._formula.syntax import Node, parse_expression
from ptmess._stored import Stored, is_array, require


def store_design(design: Design) -> Stored:
    return {
        "variables": [str(variable) for variable in design.variables],
        "levels": design.levels,
        "terms": design.terms,
        "indicators": design.indicators,
        "owners": [{"column": column, "marker": marker} for column, marker in design.owners],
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
        owners=tuple((x["column"], x["marker"]) for x in section["owners"]),
        empty_levels=tuple(tuple(levels) for levels in section["empty_levels"]),
        kinds=tuple(section["kinds"]),
        ranges=section["ranges"],
        orders=tuple((x["column"], tuple(x["levels"])) for x in section["orders"]),
        labels=tuple((x["column"], tuple(x["levels"])) for x in section["labels"]),
        learned=Constants({x["what"]: tuple(x["values"]) for x in section["learned"]}, is_closed=True),
    )


def store_markers(markers: Markers) -> Stored:
    return {
        "names": markers.names,
        "design": store_design(markers.design),
        "trends": [asdict(trend) for trend in markers.trends],
        "rates": [{"event": event, "rate": rate} for event, rate in markers.rates.items()],
        "time_scale": markers.time_scale,
    }


def restore_markers(section: Stored) -> Markers:
    design, trends = restore_design(section["design"]), tuple(Trend(**x) for x in section["trends"])
    for x in trends:
        require(is_array(x.knots, float, None) and is_array(x.scores, float, len(x.knots)), "trends")
        require(0 <= x.variable < len(design.variables) and len(x.knots), "trends")
    require(section["time_scale"] > 0, "trends")
    return Markers(
        tuple(section["names"]),
        design,
        trends,
        section["time_scale"],
        {x["event"]: x["rate"] for x in section["rates"]},
    )


def _expression(text: str) -> Node:
    node = parse_expression(text)
    check_variable(node, text)
    return node
