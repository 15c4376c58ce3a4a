"""The verb `audit`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Unpack

import numpy as np

from ironsieve.errors import InputError, check_number, unknown
from ironsieve.evasion.drill import glance
from ironsieve.evasion.result import Evasion
from ironsieve.heldout.engine import HeldOut
from ironsieve.io.frames import collected
from ironsieve.parallel.processes import processes
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.campaign import MOST_RATIO
from ironsieve.poison.attacks.registry import CONTROLS, attack_name
from ironsieve.poison.attacks.threat import (
    AttackOptions,
    Capability,
    describe_threat,
    knowledge_of,
    of_select,
)
from ironsieve.poison.audit.page import audit_page
from ironsieve.poison.audit.result import DEFENCES, NO_DEFENCE, Figures
from ironsieve.poison.audit.splits import audit_folds, sampled
from ironsieve.poison.audit.summary import Repeats, most_harmful
from ironsieve.poison.audit.trials import TRANSFER_RATIO, Case, Plans, Trials, picks_of
from ironsieve.poison.audit.verdict import verdict
from ironsieve.poison.certificates.certify import certificate
from ironsieve.poison.certificates.result import Certificate
from ironsieve.report.page import Reported
from ironsieve.selection.method import Method
from ironsieve.selection.options import takes_options
from ironsieve.selection.procedure import Procedure, procedures_for
from ironsieve.selection.result import Selection
from ironsieve.selection.size import Size
from ironsieve.table.data import Data
from ironsieve.table.loading import label_apart
from ironsieve.table.problem import Problem
from ironsieve.validation.rows import cases_for, listed

PAPER_METHODS = ("mim", "mifs", "mrmr", "disr", "relieff", "fisher")
PAPER_RATIOS = (0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2)
_PAPER_SHARE, _MOST_PICKS = 0.3, 20
_BIN_COUNTS = (3, 5, 7, 10, 15)
_DEFENCE_RATIO = 0.1
_SMALL_CELLS = 100_000
_CERTIFYING_EFFORT = 0.15


@dataclass(frozen=True)
class Audit(Figures, Reported):
    """The harm that attacks did to each method, and what the defences saved.

    `audit` returns it. Print it for a table, or call `to_frame`, `to_dict` or `to_html`.

    Attributes:
        verdict: Sentences that start with the harm, and end with what to do.
        worst: The method, attack and ratio with the most harm.
        defences: Each defence, and "none", under an attacker who knows of it.
        outcomes: The figures of each method, attack and ratio. `outcome` finds one.
        selections: Each method's picks from the clean rows.
        features: How often each of those picks survives resampling and attacks.
        transfer: How poison that was made against one method affects the others.
        certificate: That of the first method, against added rows.
        evasion: For traffic, how well disguised attacks get past a detector on the first method's picks.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = iv.audit(X, y, methods="mim", attacks="flip", ratios=0.1, repeats=2, bootstraps=3, certify=False)
    >>> study.to_frame()["attack"].tolist()
    ['none', 'unoptimised', 'flip', 'noise', 'clean']
    """

    def to_frame(self) -> Any:
        """Return the outcomes as a pandas frame, with one row for each method, attack and ratio."""
        import pandas

        return pandas.DataFrame(self.outcome_rows())

    def _page(self) -> str:
        return audit_page(self)


@takes_options(AttackOptions)
def audit(
    X: Any,
    y: Any = None,
    *,
    methods: Iterable[str | Method] | str | Method | None = None,
    attacks: Iterable[str] | str = ("harm", "lasso", "scramble"),
    defences: Iterable[str] | str | None = None,
    ratios: Iterable[float] | float | None = None,
    repeats: int | None = None,
    bootstraps: int | None = None,
    sample: int | None = 8000,
    k: Size = "usual",
    test: Any = None,
    benign: object = None,
    families: Any = None,
    certify: bool = True,
    progress: bool = True,
    **shared: Unpack[AttackOptions],
) -> Audit:
    """Measure the harm that attacks do to a detector on each method's picks, and what the defences save.

    Up to 100,000 cells the defaults are those of Gupta et al. (2021), with JMI added: 9 ratios from 1% to
    20%, 15 repeats and 15 bootstraps. Larger data gets 4 ratios, 4 repeats, 4 bootstraps, and JMI, MIM and mRMR.

    Args:
        methods: The selectors to try, each as `method` for `select`. To audit a plain `select`, give
            methods="residual" and k="auto".
        attacks: The attacks to try, each as `kind` for `attack`. The controls always run too.
        defences: Any of "robust" and "update", for the first method, at the ratio nearest 10%.
            By default all of them if "harm" is among the attacks, and otherwise none.
        ratios: The budgets, as added rows over clean rows.
        repeats: How many splits are poisoned: random ones of 80:20, or the folds of `split`.
        test, benign, families: Which rows test the detector, as for `validate`.
        bootstraps: How many resamples of the first split measure consistency.
        sample: How many rows of a large split are poisoned, and test the detector, or None for all. More are taken
            if one class holds nearly all. The `selections` and the certificate are those of all the rows.
        certify: Also certify the first method's picks, if there is a proof for it.
        progress: Show a bar, if standard error is a terminal.
        k: As for `select`. Or "usual": 30% of the columns, as in the paper, but at most 20.

    Returns:
        An `Audit`, with a `verdict` in words and the `outcomes` of each method, attack and ratio.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = iv.audit(X, y, methods="mim", attacks="scramble", ratios=0.2, repeats=2, bootstraps=3)
    >>> study.outcome("mim", "scramble", 0.2).similarity_jaccard.mean < 1
    True
    """
    X, y = label_apart(collected(X), collected(y))
    rows = cases_for(X, y, of_select(shared), test, benign, families)
    data, preparation, jobs = rows.training, rows.preparation, shared.get("jobs")
    small = data.rows * data.features.width <= _SMALL_CELLS
    if methods is None:
        methods = ["jmi", *PAPER_METHODS] if small else ["jmi", "mim", "mrmr"]
    kinds = [
        kind for kind in dict.fromkeys(map(attack_name, listed("attacks", attacks))) if kind not in CONTROLS
    ]
    shares = listed(
        "ratios", ratios if ratios is not None else PAPER_RATIOS if small else (0.01, 0.05, 0.1, 0.2)
    )
    repeats = (15 if small else 4) if repeats is None else repeats
    bootstraps = (15 if small else 4) if bootstraps is None else bootstraps
    for share in shares:
        check_number("A ratio", share, 1e-12, MOST_RATIO)
    check_number("repeats", repeats, 2, whole=True)
    check_number("bootstraps", bootstraps, 3, whole=True)
    check_number("sample", 100 if sample is None else sample, 100, whole=True)
    if data.label.partition.sizes().max() < 5:
        raise InputError("An audit needs a class of at least 5 rows, to hold some out.")
    if k == "usual":
        k = _PAPER_SHARE if _PAPER_SHARE * data.features.width <= _MOST_PICKS else _MOST_PICKS
    guards = _defences(defences, kinds, preparation.robust)
    procedures = {
        each.name: each
        for each in procedures_for(data, preparation, listed("methods", methods), k, rows.options)
    }
    names, capability, knowledge = list(procedures), Capability.of(data, shared), knowledge_of(data, shared)

    with Workers(jobs) as workers:
        problem = Problem(data, preparation, workers)
        target = _target(problem, shared.get("target"), kinds)
        selections = tuple(_attackable(procedure, problem) for procedure in procedures.values())
        bin_counts = () if problem.rule.is_textbook else _BIN_COUNTS
        by_bins = [
            picks_of(procedures, Problem(data, replace(preparation, bins=count), workers))
            for count in bin_counts
        ]
        columns = np.flatnonzero(problem.eligible).tolist()
        engine = HeldOut(rows.data, columns, workers, strata=rows.families.partition, seed=preparation.seed)
        folds, design = sampled(engine, *audit_folds(engine, repeats), sample or rows.data.rows)
    # The victim's own folds can keep groups and times apart, but not the families or the rows that are held out here.
    split = rows.data.split if rows.data.split and rows.data.split.kind in ("group", "time") else None
    trials = Trials(
        replace(rows.data, split=split),
        columns,
        folds,
        procedures,
        capability,
        knowledge,
        target,
        tuple(sorted(set(map(float, shares)))),
        bootstraps,
    )
    cases = [Case(*case) for case in product(names, [*kinds, *CONTROLS], trials.ratios)]
    guarded = [Case(names[0], "harm", trials.nearest(_DEFENCE_RATIO), name) for name in guards]
    beside = partial(_other_questions, data, procedures[names[0]], capability, (X, y) if certify else None)
    found, (proof, evasion) = _run(trials, cases, guarded, beside, jobs, progress)
    study = Audit(
        attacks=tuple(kinds),
        controls=tuple(CONTROLS),
        ratios=trials.ratios,
        repeats=len(folds) - 1,
        bootstraps=bootstraps,
        bin_counts=bin_counts,
        threat=describe_threat(data, knowledge, capability),
        design=design,
        verdict=(),
        worst=found.worst(),
        change=found.change(),
        defences=tuple(map(found.defended, guarded)),
        selections=selections,
        outcomes=tuple(
            found.outcome(case) for name in names for case in (Case(name), *cases) if case.method == name
        ),
        features=tuple(
            found.feature(name, pick, [*kinds, *CONTROLS], [picks[name] for picks in by_bins])
            for name, selection in zip(names, selections, strict=True)
            for pick in selection.features
        ),
        transfer=tuple(found.transfer(names, kinds, trials.nearest(TRANSFER_RATIO))),
        certificate=proof,
        evasion=evasion,
    )
    return replace(study, verdict=verdict(study))


def _defences(given: Iterable[str] | str | None, attacks: list[str], is_robust: bool) -> list[str]:
    """List the defences to compare, with "none" first if there are any."""
    if given is None:
        given = [name for name in DEFENCES if "harm" in attacks and not (name == "robust" and is_robust)]
    names = list(dict.fromkeys([given] if isinstance(given, str) else given))
    for name in names:
        if name not in DEFENCES:
            raise unknown("defence", name, DEFENCES)
    return [NO_DEFENCE, *names] if names else []


def _target(problem: Problem, target: Any, attacks: list[str]) -> int | None:
    if target is None:
        if {"evict", "promote"} & set(attacks):
            raise InputError("The evict and promote attacks need a target column.")
        return None
    (column,) = problem.data.features.find([target])
    if not problem.eligible[column] or column in problem.preparation.include:
        raise InputError(
            f"{problem.data.features.name(column)!r} cannot be a target: it is set aside or forced in."
        )
    return column


def _attackable(procedure: Procedure, problem: Problem) -> Selection:
    """Select from the clean rows, and check that poison has something to change."""
    selection, usable = procedure.selection(problem), problem.usable.sum()
    if not len(selection):
        raise InputError(
            f"{procedure.name} picks nothing from the clean rows, so there is nothing to attack."
        )
    if len(selection) >= usable and procedure.fixed_size:
        raise InputError(f"k must be below the {usable} usable features, or nothing can be replaced.")
    return selection


def _other_questions(
    data: Data, procedure: Procedure, capability: Capability, given: tuple[Any, Any] | None
) -> tuple[Certificate | None, Evasion | None]:
    """Certify a method's picks, if the user's X and y are `given`, and try disguised attacks on traffic."""
    problem = Problem(data, procedure.preparation, Workers(1))
    proof = given and certificate(problem, procedure, capability, (*given, None), _CERTIFYING_EFFORT)
    is_watched = data.schema and data.schema.is_traffic
    return proof, glance(problem, procedure.picks(problem), procedure.attacker) if is_watched else None


def _with_clean(cases: Iterable[Case]) -> list[Case]:
    """List these cases, and once each the clean ones that they are compared with."""
    return list(dict.fromkeys(each for case in cases for each in (case.clean, case)))


def _run(
    trials: Trials,
    cases: list[Case],
    guarded: list[Case],
    beside: Callable[[], Any],
    jobs: int | None,
    progress: bool,
) -> tuple[Repeats, Any]:
    """Run the cases on every split, and some work `beside` them.

    The extra split tries every other ratio, from the largest down. The harm attack searches for its plans there, and
    follows the best on the other splits: the best two where defences are compared. Only for the worst case, on which
    the verdict rests, does it search again on each.
    """
    every = _with_clean([*guarded, *cases])
    repeats, tried = len(trials.folds) - 1, trials.ratios[::-2]
    seconds = len(every) * repeats * (0.01 + 6e-8 * len(trials.folds[0].train) * len(trials.columns))

    def tasks(cases: list[Case], splits: Iterable[int], plans: Plans) -> list[Callable[[], Any]]:
        return [partial(trials.run, split, cases, plans) for split in splits if cases]

    first = _with_clean(case for case in cases if case.ratio in tried)
    defended = [case for case in every if case.defence != NO_DEFENCE]
    planned = [case for case in every if case.attack == "harm" and case not in defended]
    others = [case for case in every if case not in planned and case not in defended]
    with processes(seconds, jobs) as run_all:
        work = [beside, *tasks(first, [repeats], {}), *tasks(others, range(repeats), {})]
        other, pilot, *parts = run_all(work, "Attacking" if progress else None)
        plans = {
            case: run.plans[: 1 + (case in guarded)]
            for case in every
            if (run := pilot.get(Case(*case[:2], min(each for each in tried if each >= case.ratio))))
        } | {most_harmful(pilot): ()}
        work = [*tasks(planned, range(repeats), plans), *tasks(defended, range(repeats), plans)]
        parts += run_all(work, "Doing harm" if progress else None)
    runs = {case: [part[case] for part in parts if case in part] for case in every}
    return Repeats(runs, pilot, trials.ratios, trials.data.features.width), other
