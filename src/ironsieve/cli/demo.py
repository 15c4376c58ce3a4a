"""The command `demo`."""

from pathlib import Path

import click

from ironsieve.cli.options import report_option
from ironsieve.cli.terminal import announcing_compilation, note

_PICKS = 10
_RATIO = 0.1


@click.command()
@report_option
def demo(report: Path | None) -> None:
    """Select, attack, measure the harm and defend, on the handwritten digits that ship with scikit-learn."""
    import pyarrow as pa
    from sklearn.datasets import load_digits

    import ironsieve as iv
    from ironsieve.io.write import check_output

    if report:
        check_output(report, (), (".html", ".htm"))
    digits = load_digits()
    X, y = pa.table(dict(zip(digits.feature_names, digits.data.T, strict=True))), digits.target
    with announcing_compilation():
        picked = iv.select(X, y, method="residual", k=_PICKS)
        click.echo(f"1. SELECT the {_PICKS} pixels that tell most about a handwritten digit.\n{picked}")
        poison = iv.attack(X, y, kind="harm", ratio=_RATIO, method="residual", k=_PICKS)
        click.echo(f"\n2. ATTACK: someone adds {_RATIO:.0%} more rows, and we select again.\n{poison}")
        study = iv.audit(
            X,
            y,
            methods="residual",
            k=_PICKS,
            attacks="harm",
            defences="update",
            ratios=_RATIO,
            repeats=4,
            bootstraps=3,
            certify=False,
            jobs=1,
        )
        click.echo(f"\n3. HARM, measured on rows that the attacker never saw.\n{study}")
        guarded = iv.attack(X, y, kind="harm", ratio=_RATIO, update=picked)
        click.echo(f"\n4. DEFEND: we update the saved picks instead, and the attacker knows it.\n{guarded}")
    if report:
        study.to_html(report)
        note(f"Wrote {report}.")
