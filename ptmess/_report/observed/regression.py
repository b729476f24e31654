"""Cox models as tables: hazard ratios, tests of terms, and the test of proportional hazards."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ptmess._arrays import Array
from ptmess._data.design.model_matrix import ModelMatrix
from ptmess._errors import PtmessError, listing, require_choice
from ptmess._inference.cox import regression_tests as tests
from ptmess._inference.cox.regression import ALIASED, INFINITE, UNBOUNDED, UNSETTLED, Coefficients, Regression
from ptmess._inference.estimate import normal_quantile
from ptmess._inference.groups import rows_by_code
from ptmess._plots import regression as plots
from ptmess._plots.estimates import chi_squares
from ptmess._plots.estimates import lines as draw_lines
from ptmess._report.journal import p_text
from ptmess._report.observed.hazard_ratios import HazardRatios, ratio_text
from ptmess._report.render import Block, Result, Table, paragraph

_FLAWS = {
    INFINITE: "infinite, as when a group has no events. Merge levels, or use anova(test='lr')",
    ALIASED: "aliased, being constant or determined by earlier terms among those at risk",
    UNSETTLED: "not determined, as the fit does not converge. Use fewer terms",
    UNBOUNDED: "not bounded by the data, as when a group has no events. Merge levels",
}
# Each model takes two columns, and more than this many make a table wider than a page.
_MOST_ACROSS = 2


class Baseline(NamedTuple):
    """A stratum's cumulative hazard at each observed time, for a linear predictor of `centre`."""

    times: Array
    cumulative: Array
    centre: float

    def at_zero(self) -> Array:
        """For a linear predictor of 0, which can lie so far from the data that the hazard is infinite."""
        with np.errstate(divide="ignore", over="ignore"):
            return np.exp(np.log(self.cumulative) - self.centre)


@dataclass(frozen=True)
class EventModel(ModelMatrix):
    """The model of one event or transition: its columns, and their fit.

    That of an event seen only at visits has no partial likelihood, and a `smooth_baseline`.
    `rows` has the data's row for each row of the partial likelihood.
    """

    regression: Coefficients
    n: int
    n_event: int
    n_dropped: int
    smooth_baseline: Baseline | None = None
    rows: Array = field(default_factory=lambda: np.zeros(0, np.intp))

    def partial(self, request: str) -> Regression:
        if not isinstance(self.regression, Regression):
            raise PtmessError(
                f"{request} needs Cox's partial likelihood, which an event seen only at visits lacks. For Wald's "
                "tests use anova(), and to judge proportional hazards compare the curves of survfit()."
            )
        return self.regression

    @property
    def log_likelihood(self) -> float:
        return self.regression.likelihood.value if isinstance(self.regression, Regression) else np.nan

    @property
    def complete_df(self) -> int:
        """The degrees of freedom that mice gives a Cox model."""
        return max(self.n_event - len(self.names), 1)

    def linear_predictor(self, columns: Array) -> Array:
        """From columns of shape (columns, rows). An aliased one counts for nothing, as in R."""
        return self.regression.beta @ columns[self.regression.fitted]

    def baselines(self) -> dict[int, Baseline]:
        """By stratum: Breslow's estimate, with Efron's steps if the fit had his method for ties."""
        if self.smooth_baseline is not None:
            return {0: self.smooth_baseline}
        fit = self.partial("Breslow's estimate")
        problem, times = fit.problem, fit.problem.data.sets.times
        steps = np.bincount(problem.data.event_positions, fit.likelihood.hazard, len(times))
        centre = self.linear_predictor(problem.centres.T) + problem.centres[:, -1]
        exits = np.unique(problem.data.sets.exit)
        by_stratum = enumerate(exits[rows] for rows in rows_by_code(problem.stratum_at[exits], len(centre)))
        return {code: Baseline(times[at], np.cumsum(steps[at]), centre[code]) for code, at in by_stratum if len(at)}

    def terms_and_all(self) -> list[tuple[str, Array]]:
        return [*self.terms.items(), ("GLOBAL", np.arange(len(self.names)))]

    def reference(self, term: str, column: int) -> str:
        """The level that a column is compared with, or the levels of an interaction; "" for a number."""
        return self.other_reference(term, column) or ":".join(self.references[term].values())

    def other_reference(self, term: str, column: int) -> str | None:
        """The aliased level that this one is in fact compared with, where it cannot be with the factor's first."""
        fit, columns = self.regression, self.terms[term]
        levels = {place: level for name, level, place in self.lines if name == term}
        if -1 not in levels or column not in fit.fitted:
            return None
        for aliased in columns[np.isclose(fit.aliases[fit.fitted == column][0, columns], -1)]:
            slopes = fit.aliases[np.isin(fit.fitted, columns), aliased]
            if np.allclose(slopes[slopes != 0], -1):
                return levels[aliased]
        return None


class CoxModels(Result):
    """A Cox model for each event or transition. Made by :func:`coxph`."""

    def __init__(
        self,
        models: dict[str, EventModel],
        title: str,
        ratio: str,
        notes: Sequence[str],
        conf_level: float,
        strata: Sequence[str],
        predict: Callable[..., pd.DataFrame],
        subgroups: Callable[..., Table],
    ) -> None:
        self._models, self._title, self._ratio, self._notes, self._level = models, title, ratio, notes, conf_level
        self._strata, self._predict, self._subgroups = strata, predict, subgroups

    def tidy(self) -> pd.DataFrame:
        """A row per event and coefficient, as ``broom::tidy``.

        The columns are event, term, estimate (the log hazard ratio), std_error, statistic (z), p_value, hazard_ratio,
        conf_low and conf_high of the ratio, and reference: the level that a factor's is compared with, or else "".
        An infinite or aliased coefficient has NaN in all of these but event and term.
        """
        return pd.concat([self._coefficients(event) for event in self._models], ignore_index=True)

    def _coefficients(self, event: str) -> pd.DataFrame:
        from scipy.special import ndtr

        model = self._models[event]
        fit = model.regression
        estimate, std_error = fit.per_column(fit.beta), np.sqrt(fit.per_column(np.diag(fit.variance)))
        z, reach = estimate / std_error, normal_quantile(self._level) * std_error
        with np.errstate(over="ignore"):  # a covariate in tiny units
            ratio, low, high = np.exp([estimate, estimate - reach, estimate + reach])
        logs = {"estimate": estimate, "std_error": std_error, "statistic": z, "p_value": 2 * ndtr(-np.abs(z))}
        ratios = {"hazard_ratio": ratio, "conf_low": low, "conf_high": high}
        references = [model.reference(term, column) for term, columns in model.terms.items() for column in columns]
        table = pd.DataFrame({"event": event, "term": model.names} | logs | ratios)
        return table.assign(reference=pd.Series(references).where(fit.flaws == ""))

    def predict(
        self, new: Any = None, *, type: str = "risk", times: Any = None, landmark: Any = None, history: Any = None
    ) -> pd.DataFrame:
        """Risk scores or probabilities, with the arguments and shapes of :meth:`Fit.predict`.

        They are those of ``fit(method="cox")``. The risk score is each event's linear predictor, less its mean.
        Probabilities are R's ``survfit(fit, newdata)``; where one event can follow another, they come from a Cox model
        per transition, as mstate's do. Fine and Gray's model gives the incidence only.

        As in R, a row with a missing covariate gets missing values, as does a level that no complete row had.
        Covariates are taken to stay as they are, and without `new` the model's own rows are predicted, in sample.
        A model with markers gives only the risk score, for a plain table of their current values.

        Examples
        --------
        >>> import ptmess
        >>> colon = ptmess.datasets.load_colon()
        >>> models = ptmess.coxph("Surv(dtime, death) ~ rx + age", colon)
        >>> models.predict(colon[:2], type="incidence", times=1826).shape
        (2, 1)
        """
        return self._predict(new, type, times, landmark, history)

    def subgroups(self, treatment: str, *, by: Any) -> Table:
        """The treatment's hazard ratios within subgroups, with tests of interaction: a trial's forest plot.

        Each ratio is that of the same model on the subgroup's rows. The test is Wald's, that all of a variable's levels
        share their ratios. A row with a missing `by` value is left out for that variable only.

        Parameters
        ----------
        treatment : str
            A factor or a 0/1 term of the model, outside any interaction. Each arm is compared with the first.
        by : str or list of str
            Columns of the data, in the formula or not, or expressions such as ``"age > 60"``. A model from a pickle
            has only the formula's columns.

        Returns
        -------
        Table
            ``tidy()`` has event, by, level, group (the arm) and reference; the subjects and events of those two, as
            n, n_event, n_reference and n_event_reference; estimate (the log hazard ratio), std_error, hazard_ratio,
            conf_low, conf_high and p_interaction. The rows in which by is "Overall" are the model's own.

        Examples
        --------
        >>> import ptmess
        >>> models = ptmess.coxph("Surv(dtime, death) ~ rx", ptmess.datasets.load_colon())
        >>> models.subgroups("rx", by="age > 60").tidy()["level"].tolist()
        ['', 'No', 'Yes', '', 'No', 'Yes']
        """
        model = f"{self._title}, on {', '.join(next(iter(self._models.values())).terms)}."
        return self._subgroups(treatment, by, self._heading, self._level, [model, *self._notes])

    def _estimates_table(self) -> Table:
        dfs = np.array([x.complete_df for x in self._models.values() for _ in x.names])
        return HazardRatios(self._title, self.tidy(), self._all_notes(), self._forest, self._cells, self._level, dfs)

    def baseline(self) -> Table:
        """The cumulative hazard where all columns of the model are 0, as R's ``basehaz(fit, centered = FALSE)``.

        Returns
        -------
        Table
            ``tidy()`` has event, stratum, time and cumulative_hazard, at each observed time.
        """
        parts = [
            {"event": event, "stratum": self._strata[code] if self._strata else "all", "time": x.times}
            | {"cumulative_hazard": x.at_zero()}
            for event, model in self._models.items()
            for code, x in model.baselines().items()
        ]

        def plot(table: pd.DataFrame, ax: Any = None) -> Any:
            table = table.rename(columns={"cumulative_hazard": "estimate"})
            return draw_lines(table, x="time", series="stratum", y_label="Cumulative baseline hazard", ax=ax)

        table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
        return Table("Cumulative baseline hazard", table, self._flaw_notes(), plot)

    def glance(self) -> Table:
        """A row per event, as ``broom::glance``.

        The columns are event, n, n_event, n_dropped (rows with a missing value), log_likelihood, and Wald's test that
        all coefficients are 0: statistic, df and p_value.
        """
        rows = [
            {"event": event, "n": x.n, "n_event": x.n_event, "n_dropped": x.n_dropped}
            | {"log_likelihood": x.log_likelihood}
            | _test_columns(tests.wald(x.regression, x.regression.fitted))
            for event, x in self._models.items()
        ]
        return Table("Models, with Wald's test of all terms", pd.DataFrame(rows), self._flaw_notes(), chi_squares)

    def vcov(self, event: str | None = None) -> pd.DataFrame:
        """The variance matrix of one event's coefficients, as R's ``vcov``. With one event, it needs no name."""
        event = next(iter(self._models)) if event is None and len(self._models) == 1 else event
        require_choice("event", event, self._models)
        model = self._models[str(event)]
        fit = model.regression
        sound, variance = fit.fitted[fit.is_sound], np.full((len(model.names),) * 2, np.nan)
        variance[np.ix_(sound, sound)] = fit.variance[np.ix_(fit.is_sound, fit.is_sound)]
        return pd.DataFrame(variance, model.names, model.names)

    def anova(self, *, test: str = "wald") -> Table:
        """A test of each term with all its levels, given the other terms, and a GLOBAL one of all terms.

        Parameters
        ----------
        test : {"wald", "lr"}
            "lr" is the likelihood-ratio test, as R's ``drop1(fit, test="Chisq")``. It also serves where a coefficient
            is infinite, but not under weights, clusters or Fine-Gray's model.

        Returns
        -------
        Table
            ``tidy()`` has event, term, statistic, df and p_value. As in ``drop1``, a term within an interaction has
            no row: its test would hold only where the other variable is 0 or at its reference level.
        """
        require_choice("test", test, ("wald", "lr"))
        if test == "lr" and any(x.regression.is_robust for x in self._models.values()):
            raise PtmessError(
                "A likelihood ratio is no chi-square under weights, clusters, recurrent events or Fine-Gray's model. "
                "Use test='wald', which takes the robust variance."
            )

        def tested(model: EventModel, columns: Array) -> tests.ChiSquare:
            if test == "wald":
                return tests.wald(model.regression, columns)
            fit = model.partial("test='lr'")
            return tests.likelihood_ratio(fit, tests.without(fit, columns))

        rows = [
            {"event": event, "term": term} | _test_columns(tested(model, columns))
            for event, model in self._models.items()
            for term, columns in model.terms_and_all()
            if term not in model.margins
        ]
        notes = [f"Not tested, being within an interaction: {listing(self._margins, 20)}."] if self._margins else []
        title = "Wald tests" if test == "wald" else "Likelihood-ratio tests"
        return Table(
            f"{title} of each term, given the others", pd.DataFrame(rows), notes + self._flaw_notes(), chi_squares
        )

    @property
    def _margins(self) -> list[str]:
        """All events share the formula's terms."""
        return next(iter(self._models.values())).margins

    def zph(self, *, transform: str = "km") -> Table:
        """The test of proportional hazards for each term and for all, as R's ``cox.zph``.

        Parameters
        ----------
        transform : {"km", "rank", "identity", "log"}
            The scale of time on which a coefficient is tested for a linear trend.

        Returns
        -------
        Table
            ``tidy()`` has event, term, statistic, df and p_value. Where the standard errors are robust, so is the
            test. Under weights, clusters or recurrent events, naive_statistic is that of ``cox.zph``, which takes the
            rows as independent and is no chi-square there. ``plot()`` shows each log hazard ratio over time.
        """
        require_choice("transform", transform, tests.TRANSFORMS)
        frame = pd.DataFrame([row for event in self._models for row in self._trend_rows(event, transform)])
        notes = ["A small p-value says that the hazard ratio changes with time.", *self._flaw_notes()]
        if "naive_statistic" in frame:
            notes.insert(1, "The test is robust. naive_statistic is cox.zph's, which takes the rows as independent.")

        def plot(_: pd.DataFrame, ax: Any = None) -> Any:
            return plots.effects_over_time(pd.concat(map(self._scaled_residuals, self._models)), ax=ax)

        return Table("Test of proportional hazards", frame, notes, plot)

    def _trend_rows(self, event: str, transform: str) -> Iterator[dict[str, Any]]:
        model = self._models[event]
        fit = model.partial("zph()")
        problem = fit.problem
        if transform == "log" and (problem.data.sets.times[problem.data.event_positions] <= 0).any():
            raise PtmessError(f"{event!r} happens at time 0, which has no logarithm. Use transform='km'.")
        trend, is_fine_gray = tests.TimeTrend(fit, transform), problem.subdistribution is not None
        for term, columns in model.terms_and_all():
            row = {"event": event, "term": term} | _test_columns(trend.test(columns, robust=problem.is_robust))
            if problem.is_robust and not is_fine_gray:
                row["naive_statistic"], _ = trend.test(columns)
            yield row

    def _scaled_residuals(self, event: str) -> pd.DataFrame:
        """Schoenfeld's residuals, scaled so that their mean at a time is the log hazard ratio then."""
        model = self._models[event]
        fit = model.partial("zph()")
        data, weight = fit.problem.data, fit.likelihood.case_weight
        scaled = fit.beta + len(weight) * weight[:, None] * fit.likelihood.schoenfeld_residuals() @ fit.model_variance
        wide = pd.DataFrame(scaled, data.sets.times[data.sets.exit[data.cases]]).loc[:, fit.is_sound]
        long = wide.rename_axis("time").reset_index().melt("time", var_name="column", value_name="residual")
        column = long["column"].to_numpy(int)
        return long.assign(event=event, term=np.array(model.names)[fit.fitted[column]], estimate=fit.beta[column])

    def plot(self, *, ax: Any = None) -> Any:
        """The forest plot, on `ax` (one per event) or on a new figure. Returns the axes.

        A new figure of more than six events or transitions has a row for each, and a panel per coefficient.
        """
        return self._forest(self.tidy(), ax=ax)

    def _forest(self, table: pd.DataFrame, *, ax: Any = None) -> Any:
        lines = self._lines(table, None)
        label = lines["term"].where(lines["level"] == "", lines["term"] + ": " + lines["level"])
        if ax is None and len(self._models) > _MOST_ACROSS:
            references = lines[lines["is_reference"]].groupby("term")["level"].unique()
            against = {term: f" against {levels[0]}" for term, levels in references.items() if len(levels) == 1}
            title = label + [against.get(term, "") for term in lines["term"]]
            turned = lines.assign(event=title, label=lines["event"])[~lines["is_reference"]]
            return plots.forest(turned, x_label=self._heading)
        return plots.forest(lines.assign(label=label), x_label=self._heading, ax=ax)

    @property
    def _heading(self) -> str:
        return f"{self._ratio} ({100 * self._level:g}% CI)"

    def _lines(self, table: pd.DataFrame, digits: int | None) -> pd.DataFrame:
        """The coefficients with the reference levels among them, each with its text."""
        rows = []
        for event, model in self._models.items():
            coefficients = table[table["event"] == event].to_dict("records")
            with_own_line = {x.term for x in model.lines if x.column < 0}
            for term, level, column in model.lines:
                row = dict.fromkeys(["hazard_ratio", "conf_low", "conf_high"], np.nan) | {"text": "Reference", "p": ""}
                if column >= 0 and np.isnan(coefficients[column]["estimate"]):
                    row["text"] = "Not estimable"
                elif column >= 0:
                    x = coefficients[column]
                    text = ratio_text(x["hazard_ratio"], x["conf_low"], x["conf_high"], digits)
                    if model.other_reference(term, column) or not with_own_line.issuperset(model.references[term]):
                        text += f" against {x['reference']}"
                    row = x | {"text": text, "p": p_text(x["p_value"])}
                rows.append(row | {"event": event, "term": term, "level": level, "is_reference": column < 0})
        return pd.DataFrame(rows)

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return [self._title, self._cells(self.tidy(), digits), *paragraph(self._all_notes())]

    def _cells(self, coefficients: pd.DataFrame, digits: int | None) -> pd.DataFrame:
        lines = self._lines(coefficients, digits)
        if len(self._models) > _MOST_ACROSS:
            headings = {"event": "Event", "term": "Variable", "level": "Level", "text": self._heading, "p": "P value"}
            table = lines[list(headings)].rename(columns=headings)
        else:
            table = self._side_by_side(lines)
        return table if table["Level"].any() else table.drop(columns="Level")

    def _side_by_side(self, lines: pd.DataFrame) -> pd.DataFrame:
        keys = pd.MultiIndex.from_frame(lines[["term", "level"]].drop_duplicates(), names=["Variable", "Level"])
        table = pd.DataFrame(index=keys)
        for event, rows in lines.groupby("event", sort=False):
            cells = rows.set_index(["term", "level"]).reindex(keys, fill_value=np.nan)
            prefix = f"{event}: " * (len(self._models) > 1)
            table[prefix + self._heading], table[prefix + "P value"] = cells["text"].fillna(""), cells["p"].fillna("")
        return table.reset_index()

    def _blocks(self) -> Sequence[Block]:
        table = self.tidy().fillna({"reference": ""})
        names = ["event", "term", "reference"] if table["reference"].any() else ["event", "term"]
        numbers = ["estimate", "std_error", "hazard_ratio", "conf_low", "conf_high", "p_value"]
        return [self._title, table[names + numbers], *paragraph(self._all_notes())]

    def _all_notes(self) -> list[str]:
        counts = [
            f"{event}: {x.n_event:,} event{'s' * (x.n_event != 1)} in {x.n:,} rows"
            + (f"; rows left out for a missing value: {x.n_dropped:,}." if x.n_dropped else ".")
            for event, x in self._models.items()
        ]
        within = (
            f"The ratios of {listing(self._margins, 20)} hold where the rest of their interaction is 0 or at its "
            "reference level."
        )
        return [*counts, *[within] * bool(self._margins), *self._flaw_notes(), *self._notes]

    def _flaw_notes(self) -> list[str]:
        flaws = [
            f"{event}: no estimate for {listing(names, 20)}: {reason}."
            for event, model in self._models.items()
            for flaw, reason in _FLAWS.items()
            if (names := np.array(model.names)[model.regression.flaws == flaw].tolist())
        ]
        return flaws + [
            f"{event}: the effect of {listing(np.array(x.names)[fit.aliases.any(axis=0)].tolist(), 20)} is part of the "
            f"estimate for {listing(np.array(x.names)[fit.fitted[fit.aliases.any(axis=1)]].tolist(), 20)}."
            for event, x in self._models.items()
            if (fit := x.regression).aliases.any()
        ]


def _test_columns(test: tests.ChiSquare) -> dict[str, Any]:
    from scipy.special import chdtrc

    statistic, df = test
    return {"statistic": statistic, "df": df, "p_value": float(chdtrc(df, statistic))}
