from pathlib import Path

import click

from ironsieve.cli.options import report_option
from ironsieve.cli.terminal import announcing_compilation, note


@click.command()
@report_option
def demo(report: Path | None) -> None:
    """Select, certify and audit on the breast cancer data that ships with scikit-learn."""
    import pyarrow as pa
    from sklearn.datasets import load_breast_cancer

    import ironsieve as iv
    from ironsieve.io.write import check_output
    from ironsieve.report.text import bracket_chart

    if report:
        check_output(report, (), (".html", ".htm"))
    data = load_breast_cancer()
    X, y = pa.table(dict(zip(data.feature_names.tolist(), data.data.T, strict=True))), data.target
    with announcing_compilation():
        picked = iv.select(X, y, method="mim", k=6, cumulative=True)
        click.echo(f"SELECT, from the Wisconsin breast cancer data\n{picked}")
        proof = iv.certify(X, y, method="mim", k=6)
        click.echo(f"\nCERTIFY\n{proof}\n\n{bracket_chart(proof)}")
        study = iv.audit(
            X, y, methods=["mim", "jmi"], k=6, ratios=[0.01, 0.05, 0.2], repeats=5, bootstraps=8, jobs=1
        )
        click.echo(f"\nAUDIT\n{study}")
    if report:
        study.to_html(report)
        note(f"Wrote {report}.")
