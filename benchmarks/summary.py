"""The headline figures and the two charts. They measure nothing, so they run after every other benchmark."""

from textwrap import fill

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter, NullLocator
from measured import DOCS, column, held_out, row, speedups, table
from scipy.stats import gmean

OURS, THEIRS, RULE = "#0072b2", "#566172", "#d8dde4"
PAIRWISE = ("jmi", "mrmr", "disr")
# The white background keeps the charts legible on a dark page. The salt keeps a file the same between runs.
plt.rcParams |= {
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.w_pad": 0.12,
    "figure.constrained_layout.h_pad": 0.12,
    "svg.fonttype": "none",
    "svg.hashsalt": "ironsieve",
}


def _span(name):
    """Word the range of the mean speed-ups of JMI, mRMR and DISR."""
    means = speedups(row(name, "Geometric mean")[method] for method in PAIRWISE)
    return " to ".join(dict.fromkeys(f"{each:.0f}" for each in (min(means), max(means))))


def _fewer_errors(sets):
    return f"{1 - float(row('quality.summary', sets)['Elimination']):.0%}"


def headlines():
    """The README and the benchmark page both show these."""
    sets = len(table("quality.each_set"))
    sooner = float(row("quality.seconds", "Geometric mean")["Elimination / ours"])
    harm = row("harm.through_update", "Mean")
    for paragraph in (
        f"**Quality.** On {sets} real data sets, models make {_fewer_errors('sets in all')} fewer errors with the "
        "picks of the method `residual` than with those of LightGBM's recursive elimination "
        f"({_fewer_errors('sets held out')} fewer on the sets that were held out from tuning).",
        f"**Speed.** `residual` picks {sooner:.0f} times as fast as that elimination. On average over large "
        f"tables, JMI, mRMR and DISR run {_span('versus_praznik.codes')} times as fast as in the R package praznik "
        f"if the columns are already binned, and {_span('versus_praznik.floats')} times as fast from raw numbers. "
        "The lead is smaller with few columns, and on a tiny table praznik is faster.",
        "**Safety.** When an informed attacker adds 2% or 10% of poisoned rows, selecting again with `residual` "
        f"changes a detector's error by {harm['Selecting again']} percentage points on average. With `update`, the "
        f"change is {harm['`update`']} points, at the cost of a few more picks.",
    ):
        print(fill(paragraph, 125, initial_indent="- ", subsequent_indent="  "))


def _publish(figure, file, description):
    figure.savefig(DOCS / file, metadata={"Date": None, "Creator": None})
    print(f"![{description}]({file})")


def error_chart():
    figure, axes = plt.subplots(figsize=(5, 4.5))
    points = {name: (seconds, 100 * (error - 1)) for name, (seconds, error) in held_out().items()}
    # Peers that lie close together put their names on different sides.
    sides = {"residual": (-9, -4, "right"), "Elimination": (8, -4, "left"), "LightGBM gain": (0, 9, "right")}
    for name, point in points.items():
        is_ours = name in ("residual", "jmi")
        colour = OURS if is_ours else THEIRS
        right, up, alignment = sides.get(name, (0, 9, "center"))
        axes.plot(*point, "D" if is_ours else "o", color=colour, markersize=7)
        style = {"color": colour, "weight": "bold" if is_ours else "normal", "ha": alignment}
        axes.annotate(name, point, (right, up), textcoords="offset points", **style)
    axes.set(xscale="log", xlabel="Seconds to pick, on one core", ylabel="More errors than with residual")
    axes.margins(0.17, 0.12)
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:g}"), minor_locator=NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:.0f}%"))
    axes.grid()
    figure.suptitle("Error against time (lower left is best)", weight="bold")
    _publish(figure, "error-against-time.svg", "The error of each selector's picks, against its time")


def _contests():
    """Name each job and its peer, with our speed-up on every input."""

    def praznik(name, methods):
        return speedups(column(f"versus_praznik.{name}", *methods))

    def peer(title):
        return speedups(row("everything.peers", title).values())

    def numbers(name, heading):
        return list(map(float, column(name, heading)))

    cfs = speedups(column("methods.cfs", "ratio"))
    return {
        "JMI, mRMR, DISR: praznik, binned columns": praznik("codes", PAIRWISE),
        "JMI, mRMR, DISR: praznik, raw numbers": praznik("floats", PAIRWISE),
        "JMI, mRMR, DISR: praznik, other shapes": praznik("other_shapes", PAIRWISE),
        "CMIM, MIM: praznik, binned columns": praznik("codes", ("cmim", "mim")),
        "residual: LightGBM elimination": numbers("quality.seconds", "Elimination / ours"),
        "MIM: scikit-learn's mutual_info_classif": peer("mutual_info_classif"),
        "mRMR: mrmr-selection, fast-select": peer("mrmr-selection") + peer("fast-select mRMR"),
        "CFS: Weka, fast-select": cfs,
        "ReliefF: fast-select": numbers("attacks.relief", "Times faster") + peer("fast-select ReliefF"),
        "Fisher score, tree: scikit-learn": peer("f_classif") + peer("entropy tree"),
    }


def speed_chart():
    contests = _contests()
    figure, axes = plt.subplots(figsize=(5, 1.2 + 0.5 * len(contests)))
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for place, (title, ratios) in enumerate(contests.items()):
        mean = gmean(ratios)
        axes.plot(ratios, [place] * len(ratios), "o", color=OURS, alpha=0.3, markeredgewidth=0)
        axes.plot(mean, place, "|", color="black", markersize=13, markeredgewidth=2.5)
        heading = {"y": place - 0.3, "transform": axes.get_yaxis_transform(), "bbox": backing}
        axes.text(x=0, s=title, **heading)
        axes.text(x=1, s=f"{mean:,.{int(mean < 10)}f}x", ha="right", weight="bold", **heading)
    axes.axvline(1, color=THEIRS, zorder=1)
    axes.set(xscale="log", yticks=[], ylim=(len(contests) - 0.6, -0.8), xlabel="Times as fast as the peer")
    axes.xaxis.set(major_formatter=FuncFormatter(lambda x, _: f"{x:,g}"), minor_locator=NullLocator())
    axes.spines.left.set_visible(False)
    axes.grid()
    figure.suptitle("Speed beside the peers (right is faster)", weight="bold")
    _publish(figure, "speed-beside-peers.svg", "How many times as fast as its peer each method is")
