"""Describe the picks of a selection: their scores, leads and joint information, and whether they beat chance."""

import math
from collections.abc import Collection, Sequence

from ironsieve.info.joint import gains
from ironsieve.report.view import in_words
from ironsieve.selection.chance import beat_chance, is_too_small, level_for_each
from ironsieve.selection.greedy import TIE, Step
from ironsieve.selection.result import Pick
from ironsieve.table.problem import Problem


def describe_picks(
    problem: Problem, steps: list[Step], cumulative: bool, method: object = None, proven: Collection[int] = ()
) -> tuple[tuple[Pick, ...], tuple[str, ...]]:
    """Return the picks, and any notes about them. Those that are `proven` beat chance in another test."""
    columns = [step.column for step in steps]
    table = problem.data.table
    unknown = [None] * len(steps)
    judged = bool(steps) and problem.sample.debias and problem.sample.label.levels > 1
    verdicts: Sequence[bool | None] = beat_chance(problem, columns, method) if judged else unknown
    joint = _joint_information(problem, columns, verdicts) if cumulative else unknown
    picks = tuple(
        Pick(
            name=problem.data.features.name(column),
            index=column,
            score=0.0 if -1e-12 < score < 1e-12 else score,
            relevance=max(0.0, relevance),
            lead=None if rival == -math.inf else 0.0 if -TIE <= score - rival <= TIE else score - rival,
            cumulative=so_far,
            file_column=table.file_columns[column] if table else None,
            beats_chance=column in proven or verdict,
        )
        for (column, score, rival), relevance, so_far, verdict in zip(
            steps, problem.entropies.relevance[columns].tolist(), joint, verdicts, strict=True
        )
    )
    return picks, _notes_on_chance(problem, picks)


def _notes_on_chance(problem: Problem, picks: tuple[Pick, ...]) -> tuple[str, ...]:
    names = [str(pick.name) for pick in picks if pick.beats_chance is False]
    if not names:
        return ()
    note = f"{len(names):,} of the {len(picks):,} picks did not beat chance, and may be noise: {in_words(names)}."
    if not is_too_small(problem):
        return (note,)
    return note, (
        f"The table is too small to judge: with {problem.data.rows:,} rows and {problem.usable.sum():,} columns, "
        "even a useful column may not stand out from chance."
    )


def _joint_information(
    problem: Problem, columns: list[int], verdicts: Sequence[bool | None]
) -> list[float | None]:
    """Add up what each pick tells beyond the earlier ones, less the share of it that chance explains."""
    sample, partitions = problem.sample.jointly(columns)
    joint: list[float | None] = []
    total = best = 0.0
    for (gain, evidence), verdict in zip(gains(sample, partitions), verdicts, strict=False):
        if evidence is None:
            total += gain
        # The best of many noise columns lies above the mean of chance, so a doubtful pick must earn its gain.
        elif evidence.found > 1e-9 and (verdict or evidence.beats_chance(level_for_each(problem))):
            total += gain * (1 - evidence.expected / evidence.found)
        best = max(best, min(total, sample.label_entropy))
        joint.append(best)
    return joint + [None] * (len(columns) - len(joint))
