"""The verb `evade`."""

from dataclasses import replace
from functools import partial
from typing import Any

from ironsieve.errors import InputError, check_number
from ironsieve.evasion.containers import hardening_rows, own_scores
from ironsieve.evasion.drill import MOST_PICKS, REWRITES, Drill
from ironsieve.evasion.result import Evasion
from ironsieve.heldout.forgeable import Attacker
from ironsieve.heldout.scores import FALSE_ALARMS, false_alarm_rate
from ironsieve.io.frames import collected
from ironsieve.parallel.threads import Workers
from ironsieve.production.loading import NewRows
from ironsieve.progress import working
from ironsieve.schema.names import Columns
from ironsieve.selection.options import Options
from ironsieve.selection.result import Selection
from ironsieve.table.loading import in_memory, label_apart
from ironsieve.table.problem import Problem
from ironsieve.table.table import Table


def evade(
    selection: Selection,
    X: Any,
    y: Any = None,
    *,
    rewrites: int | None = None,
    forgeable: Columns = None,
    false_alarms: float | None = None,
    families: Any = None,
    model: Any = None,
    encode: bool = False,
    most_attacks: int = 2000,
    seed: int | None = None,
    jobs: int | None = None,
) -> Evasion:
    """Measure how many attacks a detector on the picks still detects when cells of their rows are rewritten.

    This is a measurement against a stated attacker who edits columns, and no proof about packets.

    Args:
        selection: From `select`, `update` or `load`. Its schema is applied to the rows, by column name.
        X, y: As for `select`. One class must be harmless, and all others count as attacks.
        rewrites: How many cells of each attack row the attacker sets. By default as saved, or else two.
        forgeable: The columns that the attacker can set, as for `select`. By default as saved, or else all. Given
            without `rewrites`, it means all of those at once.
        false_alarms: The share of harmless rows that may raise an alarm. By default that of the saved `scoring`,
            or else 0.01.
        families: The column, or the values, that give each row's kind of attack. By default the label as written.
        model: Your own detector, to attack in the place of a plain one: a classifier that was fitted on
            `selection.transform` of other rows, or a function that gives such rows a higher score if suspect.
        encode: Give `model` the rows as `transform` does with `encode=True`.
        most_attacks: A sample of so many attack rows is tried, in which rare families have their share.
        seed: For the folds and the draws. By default the selection's.
        jobs: Threads. By default one for each core.

    Returns:
        An `Evasion`, with the shares `detected` and `detected_if_hardened`, the `weakest` picks, and disguised
        `rows` with which to harden a detector.

    >>> import ironsieve as iv, numpy as np
    >>> y = np.arange(900) % 2
    >>> X = np.random.default_rng(0).normal(size=(900, 5)) + 6 * y[:, None]
    >>> study = iv.evade(iv.select(X, y, k=5, rewrites=1), X, y)
    >>> study.counts, study.detected_if_hardened[1] > 0.95
    ((0, 1), True)
    """
    check_number("most_attacks", most_attacks, 1, whole=True)
    X, y = label_apart(in_memory(collected(X), "Judging a detector"), y)
    X = X.X if isinstance(X, Table) and y is not None else X
    given = Options() if seed is None else Options(seed=seed)
    if rewrites is not None:
        given["rewrites"] = rewrites
    if forgeable is not None:
        given |= Options(rewrites=rewrites, forgeable=forgeable)
    new = NewRows.of(selection, X, y, families, given)
    data, options = new.data, new.options
    is_stated = options["rewrites"] is not None or options["forgeable"] is not None
    attacker = Attacker.of(data, options["rewrites"] if is_stated else REWRITES, options["forgeable"])
    if not (attacker and 0 < len(new.picks) <= MOST_PICKS):
        raise InputError(f"evade needs 1 to {MOST_PICKS} picks, but the selection has {len(new.picks):,}.")
    if false_alarms is None:
        false_alarms = false_alarm_rate(options["scoring"]) or FALSE_ALARMS
    check_number("false_alarms", false_alarms, 0, 1)
    own = None if model is None else own_scores(model, selection.transform(X, encode), data)
    with Workers(jobs) as workers, working("Evading"):
        drill = Drill(Problem(data, new.preparation, workers), new.picks, attacker, new.families)
        study = drill.run(false_alarms, most_attacks, own)
    return replace(study, _export=partial(hardening_rows, drill.forger, data, data.table or X))
