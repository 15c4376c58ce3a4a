"""The verb `audit`."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from operator import call
from typing import Any, Unpack

import numpy as np

from ironsieve.errors import InputError, check_number
from ironsieve.parallel.processes import run_all
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.attack import MOST_RATIO
from ironsieve.poison.attacks.registry import CONTROLS, attack_name
from ironsieve.poison.attacks.threat import Capability, describe_threat, view_of
from ironsieve.poison.audit.defences import defence_name
from ironsieve.poison.audit.page import audit_page
from ironsieve.poison.audit.result import DEFENCES, NO_ATTACK, NO_DEFENCE, Findings
from ironsieve.poison.audit.splitting import splits_of
from ironsieve.poison.audit.summary import Summary
from ironsieve.poison.audit.trials import Trials
from ironsieve.poison.audit.verdict import verdict
from ironsieve.poison.certificates.certify import certificate
from ironsieve.poison.certificates.result import Certificate
from ironsieve.report.page import Reported
from ironsieve.schema.names import Columns
from ironsieve.selection.method import Method
from ironsieve.selection.options import Options, takes_options
from ironsieve.selection.procedure import Procedure, Size, prepare, procedures_for
from ironsieve.table.data import Data
from ironsieve.table.loading import more_rows
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table
from ironsieve.validation.cases import listed

PAPER_METHODS = ("mim", "mifs", "mrmr", "disr", "relieff", "fisher")
PAPER_RATIOS = (0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2)
_BIN_COUNTS = (3, 5, 7, 10, 15)
_SMALL_CELLS = 100_000


@dataclass(frozen=True)
class Audit(Findings, Reported):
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


@takes_options(Options)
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
    k: Size = 0.3,
    test: Any = None,
    benign: object = None,
    families: Any = None,
    target: Hashable = None,
    knowledge: Any = "perfect",
    columns: Columns = None,
    labels: Any = None,
    box: float | None = None,
    real_rows: bool = False,
    certify: bool = True,
    progress: bool = True,
    **shared: Unpack[Options],
) -> Audit:
    """Measure the harm that attacks do to a detector on each method's picks, and what the defences save.

    Up to 100,000 cells the defaults are those of Gupta et al. (2021), with JMI added: 9 ratios from 1% to
    20%, 15 repeats and 15 bootstraps. Larger data gets 4 ratios, 4 repeats, 6 bootstraps and no ReliefF.

    Args:
        methods: The selectors to try, each as `method` for `select`.
        attacks: The attacks to try, each as `kind` for `attack`. The controls always run too.
        defences: Any of "robust" and "update", for the first method, at the ratio nearest 10%.
            By default all of them if "harm" is among the attacks, and otherwise none.
        ratios: The budgets, as added rows over clean rows.
        repeats: How many splits are poisoned: random ones of 80:20, or the folds of `split`.
        test, benign, families: Which rows test the detector, as for `validate`.
        bootstraps: How many resamples of the first split measure consistency.
        certify: Also certify the first method's picks, against an attacker who knows and can set everything.
        progress: Show a bar, if standard error is a terminal.
        target, knowledge, columns, labels, box, real_rows: As for `attack`.
        k: As for `select`.

    Returns:
        An `Audit`, with a `verdict` in words and the `outcomes` of each method, attack and ratio.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = iv.audit(X, y, methods="mim", attacks="scramble", ratios=0.2, repeats=2, bootstraps=3)
    >>> study.outcome("mim", "scramble", 0.2).similarity_jaccard.mean < 1
    True
    """
    split: Any = shared.pop("split", "stratified")
    by = shared.pop("by", None)
    data, preparation, options = prepare(X, y, shared)
    jobs = options["jobs"]
    small = data.rows * data.features.width <= _SMALL_CELLS
    if methods is None:
        methods = ["jmi", *(method for method in PAPER_METHODS if small or method != "relieff")]
    kinds = [
        kind for kind in dict.fromkeys(map(attack_name, listed("attacks", attacks))) if kind not in CONTROLS
    ]
    shares = listed(
        "ratios", ratios if ratios is not None else PAPER_RATIOS if small else (0.01, 0.05, 0.1, 0.2)
    )
    repeats = (15 if small else 4) if repeats is None else repeats
    bootstraps = (15 if small else 6) if bootstraps is None else bootstraps
    for share in shares:
        check_number("A ratio", share, 1e-12, MOST_RATIO)
    check_number("repeats", repeats, 2, whole=True)
    check_number("bootstraps", bootstraps, 3, whole=True)
    if target is None and {"evict", "promote"} & set(kinds):
        raise InputError("The evict and promote attacks need a target column.")
    if data.label.partition.sizes().max() < 5:
        raise InputError("An audit needs a class of at least 5 rows, to hold some out.")
    if defences is None:
        defences = [
            name for name in DEFENCES if "harm" in kinds and not (name == "robust" and preparation.robust)
        ]
    guards = list(dict.fromkeys(map(defence_name, [defences] if isinstance(defences, str) else defences)))
    guards = [NO_DEFENCE, *guards] if guards else []
    by = shared.get("groups") if by is None and split == "group" else by
    data, preparation, splits = splits_of(data, preparation, repeats, test, split, by, benign, families)
    repeats = splits.repeats
    procedures = procedures_for(data, preparation, listed("methods", methods), k, options)
    capability = Capability.of(data, columns, labels, box, real_rows)
    if isinstance(knowledge, Table | tuple):
        knowledge = replace(more_rows(knowledge, data, "attacker's"), origin=None)
    else:  # Only to refuse a wrong value before any work is done.
        view_of(data, knowledge, capability, np.random.default_rng(0))

    with Workers(jobs) as workers:
        problem = Problem(data, preparation, workers)
        selections = tuple(procedure.selection(problem) for procedure in procedures)
        for procedure, selection in zip(procedures, selections, strict=True):
            if not len(selection):
                raise InputError(
                    f"{procedure.name} picks nothing from the clean rows, so there is nothing to attack."
                )
            if len(selection) >= problem.usable.sum():
                raise InputError(
                    f"k must be below the {problem.usable.sum()} usable features, or nothing can be replaced."
                )
        aim = None if target is None else data.features.find([target])[0]
        if aim is not None and (not problem.eligible[aim] or aim in preparation.include):
            raise InputError(f"{data.features.name(aim)!r} cannot be a target: it is set aside or forced in.")
        shares = sorted(set(map(float, shares)))
        trials = Trials(
            splits,
            procedures,
            tuple(shares),
            bootstraps,
            capability,
            knowledge,
            aim,
            _nearest(shares, 0.05),
            _nearest(shares, 0.1),
            options,
        )
        bin_counts = () if problem.rule.is_textbook else _BIN_COUNTS
        by_bins = trials.by_bin_count(data, bin_counts, workers)

    # Trials that share most work share a process. The longest come first.
    with_harm = [kind for kind in kinds if kind == "harm"]
    others = [kind for kind in (*kinds, *CONTROLS, NO_ATTACK) if kind != "harm"]
    on_same_rows = [name for name in guards if name != "robust"]
    groups = [(with_harm, on_same_rows), (others, []), ([], [name for name in guards if name == "robust"])]
    work: dict[Hashable, Callable[[], Any]] = {}
    for group, (own_attacks, own_defences) in enumerate(groups):
        for repeat in range(repeats + 1):  # One more split chooses the worst case, and needs no defences.
            if own_attacks or (own_defences and repeat < repeats):
                work[repeat, group] = partial(
                    trials.run, repeat, own_attacks, own_defences * (repeat < repeats)
                )
    if certify:
        work["certificate"] = partial(_certificate, data, procedures[0], (X, y), capability)
    selecting = len(procedures) * len(shares) * (0.005 + 3e-8 * data.rows * data.features.width)
    seconds = (repeats + 1) * (selecting * (len(others) + 10 * len(with_harm)) + len(guards))
    found = run_all(call, list(work.values()), seconds, jobs, "Auditing" if progress else None)
    done: dict[Any, Any] = dict(zip(work, found, strict=True))
    proof = done.pop("certificate", None)
    attacked = {
        (repeat, name): runs for (repeat, _), each in done.items() for name, runs in each.attacks.items()
    }
    defended = {
        (repeat, name): runs for (repeat, _), each in done.items() for name, runs in each.defences.items()
    }
    summary = Summary(trials, attacked, repeats)
    cases = [(NO_ATTACK, 0.0), *product([*kinds, *CONTROLS], shares)]
    study = Audit(
        attacks=tuple(kinds),
        controls=tuple(CONTROLS),
        ratios=tuple(shares),
        repeats=repeats,
        bootstraps=bootstraps,
        bin_counts=bin_counts,
        threat=describe_threat(data, knowledge, capability),
        design=splits.design,
        verdict=(),
        worst=summary.worst(kinds),
        change=summary.change(kinds),
        defences=tuple(summary.defended(name, defended) for name in guards),
        selections=selections,
        outcomes=tuple(summary.outcome(procedure.name, *case) for procedure in procedures for case in cases),
        features=tuple(
            summary.feature(selection.method, pick, [*kinds, *CONTROLS], by_bins)
            for selection in selections
            for pick in selection.features
        ),
        transfer=tuple(summary.transfer(kinds)),
        certificate=proof,
    )
    return replace(study, verdict=verdict(study))


def _nearest(ratios: list[float], wanted: float) -> float:
    return min(ratios, key=lambda ratio: abs(ratio - wanted))


def _certificate(
    data: Data, procedure: Procedure, user_input: tuple[Any, Any], capability: Capability
) -> Certificate:
    return certificate(
        Problem(data, procedure.preparation, Workers(1)),
        procedure,
        "add",
        None,
        0.5,
        (*user_input, None),
        capability,
    )
