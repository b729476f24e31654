"""The fitted model that users hold. Its methods only coordinate."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from typing import Any

import pandas as pd

from ptmess._api.fitted.effects import dependence_table, importance_table
from ptmess._api.fitted.evaluation import evaluate_model
from ptmess._api.fitted.explain import explain_rows
from ptmess._api.fitted.intervals import with_refits
from ptmess._api.fitted.predict import Request, predict_table, subject_curves
from ptmess._api.fitted.predictor import Development, Predictor, state_names
from ptmess._api.fitted.reading.first_event import read_first_event
from ptmess._api.fitted.reading.measured import refuse_recurrent_history, require_landmark
from ptmess._api.fitted.reading.new_data import subjects_at
from ptmess._api.fitted.reading.request import read_request
from ptmess._api.fitted.recalibrate import recalibrate_record
from ptmess._api.fitted.risk_groups import risk_group_curves
from ptmess._api.fitted.standardize import standardize_risks
from ptmess._api.fitted.track import track_subjects
from ptmess._api.landmarks import read_windows
from ptmess._errors import PtmessError, require_choice, require_count
from ptmess._formula.formula import parse
from ptmess._hazards.hazards import CURVE_TYPES
from ptmess._report.accuracy.groups import GroupScores
from ptmess._report.accuracy.scores import Scores
from ptmess._report.fitted.explanation import Explanation
from ptmess._report.fitted.history import effects_table, transitions_table
from ptmess._report.fitted.standardized import Standardized
from ptmess._report.fitted.summary import Summary
from ptmess._report.fitted.track import Track
from ptmess._report.observed.curves import Curves
from ptmess._report.render import Block, Result, Table
from ptmess._storage.archive import record_bytes, write_record
from ptmess._storage.record import Record


class Fit(Result):
    """A fitted model. Made by :func:`fit` and :func:`load`.

    Where a method's data are left out, it uses the training rows, each scored as if the model had not seen it.
    The methods that judge the model do so too for training rows that they find among the data that they are given.
    """

    def __init__(self, record: Record, training: Development | None, n_jobs: int | None) -> None:
        self._record, self._training, self._n_jobs = record, training, n_jobs
        self._predictor = Predictor(record, training, n_jobs)

    @property
    def terminal(self) -> dict[str, list[str]]:
        """Each terminal event, with the events that it rules out."""
        return {event: list(ruled_out) for event, ruled_out in self._record.terminal.items()}

    @property
    def states(self) -> list[str]:
        """The states that a subject can be in, each named by the events that have happened."""
        return state_names(self._record.model.hazards, "fit.states")

    def summary(self) -> Summary:
        """The call, the rows used, and per event the follow-up, the out-of-sample C and the blend."""
        return self._record.summary

    def tidy(self) -> pd.DataFrame:
        """A row per event.

        The columns are event, n, n_event, concordance, std_error, conf_low, conf_high, n_censor, median_follow_up,
        median (of the Kaplan-Meier curve) and, for the hybrid, each member's weight.
        """
        return self._record.summary.tidy()

    def plot(self, *, ax: Any = None) -> Any:
        """Each event's out-of-sample C, with its interval. Returns the axes."""
        return self._record.summary.plot(ax=ax)

    def transitions(self) -> Table:
        """How many training rows moved from each state to each other, like mstate's ``events``.

        Events on one day make one move. A row counts for as long as its state is known, and weights are ignored.

        Returns
        -------
        Table
            ``tidy()`` has from, to and n_event, for each transition that was seen. ``plot()`` draws a diagram.

        Examples
        --------
        >>> import ptmess
        >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ 1", ptmess.datasets.load_colon())
        >>> fit.transitions().tidy().iloc[0].to_dict()
        {'from': 'event-free', 'to': 'recur', 'n_event': 463}
        """
        if any(x.interval_type for x in parse(self._record.formula).survs):
            raise PtmessError(
                "Transitions cannot be counted where an event is seen only at visits, as some go unseen. For the "
                "chance of each state, use survfit(..., type='state')."
            )
        return transitions_table(
            self._record.process, self._record.history("fit.transitions()"), self._record.recurrent
        )

    def history_effects(self) -> Table:
        """How many times higher each event's hazard is once another has happened, given the covariates.

        In R this is ``coxph`` with the earlier events as time-dependent covariates, here beside the out-of-sample
        risk scores. It is an association, averaged over follow-up. Two events on one day are a
        transition of their own, and count neither as before nor as after each other.

        Returns
        -------
        Table
            ``tidy()`` has event, after, estimate (the hazard ratio), conf_low, conf_high, std_error (of its log) and
            n_event (the cases after the earlier event). ``plot()`` draws a forest plot.

        Examples
        --------
        >>> import ptmess
        >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon())
        >>> effect = fit.history_effects().tidy().iloc[0]
        >>> effect["event"], effect["after"], bool(effect["conf_low"] > 10)
        ('death', 'recur', True)
        """
        return effects_table(
            self._record.process, self._record.history("fit.history_effects()"), self._record.recurrent
        )

    def predict(
        self,
        new: Any = None,
        *,
        type: str = "risk",
        times: Any = None,
        landmark: Any = None,
        history: Any = None,
        horizon: Any = None,
        states: Any = None,
    ) -> pd.DataFrame:
        """Risk scores or probabilities.

        Parameters
        ----------
        new : DataFrame or Longitudinal, optional
            The covariates. Every row gets a prediction, even with missing values. A model of repeated measurements
            uses those up to and including the landmark, or time 0, and its risk score takes a landmark too.
        type : {"risk", "incidence", "survival", "rmst", "state", "state-time", "median", "count"}
            ``"risk"`` ranks the cause-specific hazard; for the built-in methods it is a log hazard ratio against
            the average subject. ``"state"`` is the probability of each of :attr:`states`, and ``"state-time"`` the
            time expected in it. The others are sums over states. ``"incidence"`` is the probability that the event
            has happened. ``"survival"`` is the probability that neither it nor any that rules it out has, and
            ``"rmst"`` is the area under that curve. ``"median"`` is the time at which it falls to one half, and is
            missing if it does not get there. For a ``Recur()``, ``"count"`` is the number of events expected after
            the landmark, and the other types are about the next one.
        times : array of shape (times,)
            Not for risk or the median. They count from the origin, also with a landmark. Past the last follow-up the
            result is missing.
        landmark : float or str, optional
            Predict from this time, or from each row's time in this column, given what has happened by then. That
            history is read from the outcome columns of `new`, and nothing recorded later is used. A row whose state
            is then unknown gets missing values. ``"rmst"`` and ``"state-time"`` count from the landmark.
        history : dict, optional
            In place of the outcome columns: the time of each event that has happened, as a number or the name of a
            column that is blank for those without it. ``{}`` is no event so far.
        horizon : array of shape (horizons,), optional
            In place of `times`, which count from time 0: how far past each row's landmark to predict. The columns
            are then (event, horizon).
        states : dict, optional
            For ``"state"`` and ``"state-time"``: states to merge. Each new name has a list of :attr:`states`, or an
            event, for every state that holds it: ``{"relapsed": "recur", "dead": "death"}``. A state goes to the first
            entry that matches: lists come first, then the events after which fewest others can happen, and
            equals in the order given. So the dead are dead, whatever came before. Other states stay as they are.

        Returns
        -------
        DataFrame
            With the index of `new`, and a column per event, per (event, time) or per (state, time). Split rows give a
            row per subject.

        Examples
        --------
        >>> import ptmess
        >>> colon = ptmess.datasets.load_colon()
        >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", colon)
        >>> free, relapsed = (
        ...     fit.predict(colon[:1], type="incidence", times=1826, landmark=730, history=history)["death"]
        ...     for history in ({}, {"recur": 500})
        ... )
        >>> bool(free.iloc[0, 0] < 0.5 < relapsed.iloc[0, 0])
        True
        """
        return predict_table(self._predictor, new, Request(type, times, landmark, history, horizon, states))

    def curves(
        self,
        new: Any,
        *,
        type: str = "incidence",
        times: Any = None,
        landmark: Any = None,
        history: Any = None,
        horizon: Any = None,
        states: Any = None,
    ) -> Table:
        """The predicted curves of a few subjects, to plot or as a long table: subject, event or state, time, estimate.

        The arguments are those of :meth:`predict`. By default the times span the follow-up. After
        :meth:`with_intervals` the table has conf_low and conf_high too, and the plot has bands; but not for counts.
        """
        return subject_curves(self._predictor, new, Request(type, times, landmark, history, horizon, states))

    def track(self, new: Any, *, horizon: Any, history: Any = None) -> Track:
        """The risk as it would have been told at each visit, for a model of repeated measurements.

        Each estimate is that of ``predict(new, type="incidence", landmark=the visit's time, horizon=horizon)``. Visits
        count from time 0 or entry, while the subject is followed and some event can still happen.

        Parameters
        ----------
        new : Longitudinal or DataFrame
            The subjects and their visits, from :func:`longitudinal`, or split rows if the model was fitted to those.
        horizon : float or array of shape (horizons,)
            How far past each visit to predict. Where that passes the training follow-up, the estimate is missing.
        history : dict, optional
            In place of the outcome columns, as for :meth:`predict`. Each event counts from its time on. Neither is
            needed if there is one event, or if each rules out the others: a visit then shows that none has happened.

        Returns
        -------
        Track
            ``tidy()`` has subject (the id), time, event, horizon (if there are several) and estimate; and after
            :meth:`with_intervals`, conf_low and conf_high. ``plot()`` draws one subject's markers above the risks.

        Examples
        --------
        >>> import ptmess
        >>> data = ptmess.longitudinal(ptmess.datasets.load_pbcseq(), id="id", time="day")
        >>> fit = ptmess.fit("Surv(futime, status == 2) ~ age + log(bili)", data, method="cox")
        >>> fit.track(data, horizon=730).tidy().query("subject == 1")["time"].tolist()
        [0.0, 192.0]
        """
        return track_subjects(self._predictor, new, horizon, history)

    def with_intervals(self, *, progress: bool = True) -> "Fit":
        """A copy whose :meth:`curves`, :meth:`track` and :meth:`partial_dependence` have pointwise 95% limits.

        The model is refitted on pairs of complementary halves of the rows or clusters: 20 up to 2,000 rows, and else
        ten. A pair takes about as long as a fit. The limits allow for the halves' spread and for shrinkage, and a
        patient's are wider while the halves disagree on who is at risk. They cover the true risk on average over
        patients, not for each one. The estimates do not change. :meth:`save` keeps the refits, and :meth:`recalibrate`
        drops them. They run through joblib, so ``joblib.parallel_config(backend="dask")`` sends them to a cluster,
        with the same result. R's nearest equivalent is the limits of ``survfit(coxph(...), newdata)``.

        Parameters
        ----------
        progress : bool
            Whether refits that take over two seconds show a progress bar.

        Examples
        --------
        >>> import ptmess
        >>> colon = ptmess.datasets.load_colon()
        >>> fit = ptmess.fit("Surv(dtime, death) ~ age + nodes", colon).with_intervals()
        >>> fit.curves(colon[:1], times=1826).tidy().columns.tolist()
        ['subject', 'event', 'time', 'estimate', 'conf_low', 'conf_high']
        """
        return Fit(with_refits(self._predictor, progress=progress), self._training, self._n_jobs)

    def evaluate(
        self,
        new: Any = None,
        *,
        times: Any = None,
        landmark: Any = None,
        history: Any = None,
        horizon: Any = None,
        weights: Any = None,
        id: str | None = None,
        censoring: str = "auto",
        outcome: str | None = None,
        first_of: Any = None,
        by: str | None = None,
    ) -> Scores | GroupScores:
        """Validate the model on another cohort: C, AUC, Brier score, IPA and calibration.

        A ``Recur()`` gets these for its next event, and the squared error and calibration of its count. With
        ``First()`` or ``Recur()``, the default landmark is 0. An event that is seen only at visits gets C, observed
        over expected, calibration in groups and a log score, and takes no landmark.

        Parameters
        ----------
        new : DataFrame or Longitudinal, optional
            The outcomes and the covariates, coded as in training. If it records only some of the events, those are
            scored, unless a missing event rules them out. ``cluster()`` applies if it holds two or more clusters.
        times : array of shape (times,), optional
            The default is round numbers near the quartiles of the cohort's event times, or of those after the landmark.
        landmark : float, list or str, optional
            Score predictions from this time, or from each row's time in this column, given each subject's history.
            An event is scored among those then at risk of it in a known state, and the null model and censoring
            weights start there too. C ranks by the incidence predicted for the last of `times`, and counts the
            events between the landmark and then. Times count from the origin. Each landmark in a list is scored on its
            own, at the `times` after it, and the tables get a column landmark.
        history : dict, optional
            Score only those with this history: ``{}`` for no event by the landmark, ``{"recur": 500}`` for those
            with that event alone, each at their own time. A column's name supplies the event's times instead, and
            must agree with the outcomes. A history that did not happen is never scored.
        horizon : array of shape (horizons,), optional
            In place of `times`: how far past each landmark, or past time 0, to score. The tables get a column
            landmark, and their time is the landmark plus the horizon. Not for a column of landmarks.
        weights : str or array of shape (rows,), optional
            Sampling weights for `new`. The default is the column that weighted the fit, if `new` has it.
        id : str, optional
            The subject's column, if `new` has split rows. The default is that of the fit, if `new` has it.
        censoring : "auto", "marginal" or formula
            ``"auto"`` weights by a Cox model of censoring if the data show that it depends on the covariates or the
            predictions, and otherwise by Kaplan-Meier, as ``"marginal"`` always does. A formula such as
            ``"~ age + centre"`` always models it, on those terms alone. The print says which was used.
        outcome : str, optional
            For a cohort that records only the first of the model's events: its ``"Surv(time, status)"``. The prediction
            is one less the chance of having had none of them. C ranks by that at the last of `times`, and counts the
            events until then.
        first_of : list of str, optional
            The events that `outcome` is the first of, if not all. They must include any that rule them out, and
            cannot be scored from a landmark.
        by : str, optional
            A column, or an expression such as ``"age > 60"``. Each of its groups is scored as a cohort of its own, and
            the result is a :class:`GroupScores`, with a random-effects summary and a forest plot. Rows without a value
            are left out. Not for an event that is seen only at visits.
        """
        require_landmark(self._record, landmark)
        refuse_recurrent_history(self._record, history)
        if landmark is None and (self._record.table_events or self._record.recurrent):
            # An event before time 0 is part of the starting state.
            landmark = 0
        windows = read_windows(landmark, times, horizon)
        predictor = replace(self._predictor, first=read_first_event(self._record, outcome, first_of, new, history))
        return evaluate_model(predictor, new, windows, history, weights, id, censoring, by)

    def importance(
        self,
        new: Any = None,
        *,
        weights: Any = None,
        id: str | None = None,
        repeats: int = 1,
        random_state: int = 0,
        progress: bool = True,
    ) -> Table:
        """Permutation importance: the fall in each event's C when one column of the data is shuffled.

        A factor counts once, and all terms made from a column move together. `new`, `weights` and `id` are as for
        :meth:`evaluate`. More `repeats` narrow the intervals a little.

        Returns
        -------
        Table
            ``tidy()`` has event, term, estimate, std_error, conf_low and conf_high. ``plot()`` shows the top 20.
        """
        return importance_table(self._predictor, new, weights, id, repeats, random_state, progress)

    def partial_dependence(
        self, name: str, new: Any = None, *, type: str = "risk", times: Any = None, values: Sequence[Any] | None = None
    ) -> Table:
        """The mean prediction if everyone had the same value in the column `name`.

        The mean is over the rows of `new` or the training rows, or a fixed sample of 2,000 of them. `type` and
        `times` are as for :meth:`predict`. `values` defaults to a factor's levels, or up to 25 quantiles.
        ``"median"`` is that of the mean survival curve, since some subjects' own curves may never fall to one half.
        The model shrinks effects, so for the effect of a treatment use :meth:`standardize`.

        Returns
        -------
        Table
            ``tidy()`` has event or state, time (for probabilities), value and estimate; and after
            :meth:`with_intervals`, conf_low and conf_high, which take the rows averaged over as given.
        """
        return dependence_table(self._predictor, name, new, type, times, values)

    def standardize(
        self,
        name: str,
        new: Any = None,
        *,
        times: Any,
        weights: Any = None,
        id: str | None = None,
        censoring: str = "auto",
        conf_level: float = 0.95,
    ) -> Standardized:
        """The risk of each event if everyone had each level of a treatment, like riskRegression's ``ate``.

        The estimate is doubly robust: the mean out-of-sample prediction, corrected by its errors in those who had the
        level, each weighted by the inverse of its chance. It is an effect if the model's other covariates hold every
        confounder, and nothing that the treatment changed. Groups that do not overlap are an error.

        Parameters
        ----------
        name : str
            The treatment: a column of the model with 2 to 10 levels, which is set at entry.
        new : DataFrame, optional
            A cohort with its outcomes. The default is the training rows.
        times : float or array of shape (times,)
            When to give the cumulative incidence.
        weights, id, censoring
            As for :meth:`evaluate`. Censoring is modelled within each level.
        conf_level : float
            The coverage of the intervals.

        Returns
        -------
        Standardized
            ``tidy()`` has event, group, time, estimate, std_error, conf_low and conf_high, and ``contrast()`` the
            differences and ratios.

        Examples
        --------
        >>> import ptmess
        >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ .", ptmess.datasets.load_colon())
        >>> fit.standardize("rx", times=1826).contrast().tidy().shape
        (8, 10)
        """
        return standardize_risks(self._predictor, name, new, times, weights, id, censoring, conf_level)

    def explain(
        self,
        new: Any,
        *,
        type: str = "risk",
        times: Any = None,
        landmark: Any = None,
        history: Any = None,
        horizon: Any = None,
        background: Any = None,
        random_state: int = 0,
        progress: bool = True,
    ) -> Explanation:
        """Shapley values: how much each column of the data moves a subject's prediction from the mean.

        A factor counts once, and all terms made from a column move together. The values are estimated from sampled
        orders of the columns, like those of R's ``fastshap::explain``, and add up exactly.

        Parameters
        ----------
        new : DataFrame
            The covariates of the subjects to explain.
        type, times, landmark, history, horizon
            As for :meth:`predict`, but for ``"median"``. With a landmark, the background has the subject's history.
        background : DataFrame, optional
            Whom to compare with; the column that weighted the fit weights it too. The default is the training rows.
            A loaded or recalibrated model has none, and takes `new` if that has at least 50 rows.
        random_state : int
            The seed. Given the background, a subject's values do not depend on who else is explained.
        progress : bool
            Whether a call that takes over two seconds shows a progress bar.

        Returns
        -------
        Explanation
            ``tidy()`` has subject, event or state, time (for probabilities), term, value and estimate. ``plot()``
            draws a waterfall for one subject, and a summary for several.

        Examples
        --------
        >>> import ptmess
        >>> colon = ptmess.datasets.load_colon()
        >>> fit = ptmess.fit("Surv(dtime, death) ~ rx + age + nodes", colon, method="cox")
        >>> fit.explain(colon[:1], type="incidence", times=1826).tidy()["term"].tolist()
        ['rx', 'age', 'nodes']
        """
        require_choice("type", type, ("risk", *CURVE_TYPES, "count"))
        random_state = require_count("random_state", random_state, 0)
        at, frame = read_request(type, times, horizon), subjects_at(self._predictor.record, new, landmark)
        start = self._predictor.origin(new, frame, landmark, history, type, at, horizon)
        return explain_rows(self._predictor, frame, type, at, start, background, random_state, progress)

    def risk_groups(
        self,
        new: Any = None,
        *,
        groups: int | None = None,
        cuts: Any = None,
        times: Any = None,
        weights: Any = None,
        id: str | None = None,
    ) -> Curves:
        """Put subjects in groups by predicted risk, and give each group's observed incidence (Aalen-Johansen).

        Parameters
        ----------
        new, weights, id : optional
            As for :meth:`evaluate`.
        groups : int, optional
            How many groups, 3 by default, of equal size in the development data. `new` is cut at the same risk
            scores, so its groups may differ in size, or be empty.
        cuts : array of shape (cuts,), optional
            In place of `groups`, cut the incidence predicted at `times` at these probabilities.
        times : float
            The one time that `cuts` are for.

        Returns
        -------
        Curves
            It prints Gray's test, and has ``at``, ``contrast``, ``logrank`` and ``plot``.

        Examples
        --------
        >>> import ptmess
        >>> fit = ptmess.fit("Surv(dtime, death) ~ age + nodes", ptmess.datasets.load_colon())
        >>> fit.risk_groups(cuts=0.5, times=1826).at(1826).tidy()["group"].tolist()
        ['under 50%', '50% or more']
        """
        return risk_group_curves(self._predictor, new, groups, cuts, times, weights, id)

    def recalibrate(self, new: Any, *, slopes: bool = False, weights: Any = None, id: str | None = None) -> "Fit":
        """The same model with the baseline hazards of another cohort, for use in its setting.

        Risk scores stay as they are. Probabilities are known for as long as `new` was followed.

        Parameters
        ----------
        new : DataFrame
            All outcomes and covariates, coded as in training.
        slopes : bool
            Whether also to scale the covariates' effects, by one calibration slope per event.
        weights, id : optional
            As for :meth:`evaluate`.

        Returns
        -------
        Fit
            Its :meth:`transitions` and :meth:`history_effects` are those of `new`, and its C that of development. Like
            a loaded model, it has no training rows.

        Examples
        --------
        >>> import ptmess
        >>> data = ptmess.datasets.load_rotterdam()
        >>> early, late = data[data["year"] < 1990], data[data["year"] >= 1990]
        >>> fit = ptmess.fit("Surv(rtime, recur) + Surv(dtime, death) ~ age + size + nodes", early)
        >>> fit.recalibrate(late).predict(late).equals(fit.predict(late))
        True
        """
        if new is None:
            raise PtmessError("Give the cohort to recalibrate to: fit.recalibrate(new).")
        study, source = self._predictor.cohort(new, weights, id, "recalibrate(new)")
        record = recalibrate_record(self._predictor, study, source, slopes=bool(slopes))
        return Fit(record, self._training, self._n_jobs)

    def app(
        self, *, title: str | None = None, labels: Any = None, time_unit: str | None = None, horizon: Any = None
    ) -> Any:
        """A web calculator for one patient at a time, as a Shiny for Python app. It needs the extra ``app``.

        Its form has the model's columns, the events so far and any dated measurements. It loads nothing from the
        network, and stores and logs no entry. ``python -m ptmess app model.ptmess`` serves a saved model.

        Parameters
        ----------
        title : str, optional
            The page's heading.
        labels : dict, optional
            The text to show for columns and events, as in ``{"nodes": "Positive lymph nodes"}``.
        time_unit : str, optional
            The unit of the training data's times, in the plural, as in ``"years"``. Nothing is converted.
        horizon : float, optional
            How far the page first looks ahead.

        Returns
        -------
        shiny.App
            ``.run()`` serves it on 127.0.0.1, and any host of Shiny or ASGI apps takes it.
        """
        if find_spec("shiny") is None:
            raise PtmessError("The calculator needs Shiny. Install the extra app, as in: pip install '.[app]'")
        from ptmess._app.calculator import Calculator
        from ptmess._app.server import make_app

        return make_app(Calculator(self._predictor, title, labels, time_unit, horizon))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a ``"hybrid"``, ``"forest"`` or ``"cox"`` model to one file, for :func:`load`.

        The file holds arrays and JSON: no pickle, and no subject's row. A failed save leaves an older file whole.
        """
        write_record(self._predictor.described(), path)

    def to_bytes(self) -> bytes:
        """The file of :meth:`save` in memory and uncompressed, as for a database. Write it out to :func:`load` it."""
        return bytes(record_bytes(self._predictor.described()))

    def _blocks(self) -> Sequence[Block]:
        return self._record.summary._brief()

    def _journal(self, digits: int | None) -> Sequence[Block]:
        return self._record.summary._journal(digits)
