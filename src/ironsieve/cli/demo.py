"""The command `demo`."""

from pathlib import Path

import click

from ironsieve.cli.compile import compiling_beside
from ironsieve.cli.options import check_reporting, report_option, write_report
from ironsieve.cli.terminal import say, showing_progress

_PICKS = 8
_RATIO = 0.1


@click.command()
@report_option
def demo(report: Path | None) -> None:
    """Select, attack, measure the harm and defend, on the handwritten digits that ship with scikit-learn."""
    import numpy as np
    import pyarrow as pa
    from sklearn.datasets import load_digits

    import ironsieve as iv

    check_reporting(report, ())
    digits = load_digits()
    X = pa.table(dict(zip(digits.feature_names, digits.data.T, strict=True)))
    y = np.where(digits.target % 2, "odd", "even")
    with showing_progress(), compiling_beside():
        picked = iv.select(X, y, method="residual", k=_PICKS)
        say(
            f"1. SELECT the {_PICKS} pixels that tell best whether a handwritten digit is odd or even.\n{picked}"
        )
        poison = iv.attack(X, y, kind="harm", ratio=_RATIO, method="residual", k=_PICKS)
        say(f"\n2. ATTACK: someone adds {_RATIO:.0%} more rows, and we select again.\n{poison}")
        before, after = poison.mistakes_before, poison.mistakes_after
        assert before and after
        say(
            f"\n3. HARM: a classifier on the poisoned picks makes {after.error / before.error:.1f} times as "
            "many mistakes, although it was trained on honest rows alone."
        )
        poisoned = pa.concat_tables([X, poison.X]), np.append(y, poison.y)
        guarded = iv.update(picked, *poisoned, hostile=poison.rows)
        kept = len(set(picked.names) & set(guarded.names))
        say(
            f"\n4. DEFEND: we update the saved picks from the same poisoned rows. {kept} of the {_PICKS} stay, where "
            f"selecting again kept {_PICKS - len(poison.evicted)}.\n{guarded}"
        )
        if report:
            study = iv.audit(
                X, y, methods="residual", k=_PICKS, attacks="harm", defences="update", ratios=_RATIO, repeats=4,
                bootstraps=3, certify=False, jobs=1,  # Starting processes would take longer than they save.
            )  # fmt: skip
            write_report(study, report)
