import click

from ironsieve.cli.terminal import announcing_compilation


@click.command()
def demo() -> None:
    """Try it on the breast cancer data that ships with scikit-learn."""
    import pyarrow as pa
    from sklearn.datasets import load_breast_cancer

    import ironsieve as iv
    from ironsieve.report.text import selection_text

    data = load_breast_cancer()
    X = pa.table(dict(zip(data.feature_names.tolist(), data.data.T, strict=True)))
    with announcing_compilation():
        click.echo(selection_text(iv.select(X, data.target, k=6, cumulative=True), "Wisconsin breast cancer"))
