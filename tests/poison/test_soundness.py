"""A certificate that can be wrong is worse than none. These tests try every poison on tiny tables."""

from bisect import bisect_left
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from scipy.sparse import csr_array

import ironsieve as iv
from ironsieve.info.entropies import Entropies
from ironsieve.info.sums import n_log_n_of
from ironsieve.parallel.threads import Workers
from ironsieve.poison.certificates import atoms
from ironsieve.poison.certificates.bounds import _planes_below
from ironsieve.poison.certificates.candidates import Candidates
from ironsieve.poison.certificates.envelope import Envelope
from ironsieve.poison.certificates.limits import Limits
from ironsieve.poison.certificates.one_row import Slope
from ironsieve.poison.certificates.radii import Prover
from ironsieve.poison.certificates.ranges import Interval, Intervals
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.table.binning import cuts
from ironsieve.table.problem import Problem

PROVABLE = "mim mifs mrmr jmi cmim if cife icap jmim disr njmim".split()
THREATS = ["add", "remove", "change"]
BINNINGS = ["refitted", "frozen", "none"]


def problem_of(X, y, **options):
    data, preparation, _ = prepare(X, y, {"task": "classification", **options}, "jmi")
    return Problem(data, preparation, Workers(1))


def binning(kind, X, bins, categorical=()):
    frozen = iv.fit_bins(X, bins=bins, categorical=categorical)
    return {"bins": {"refitted": bins, "frozen": frozen, "none": None}[kind], "categorical": categorical}


def every_poison(X, y, domain, threat, size):
    """Each table that is at most `size` rows away. Equal rows are interchangeable, so one of each will do."""
    rows = np.column_stack([X, y])
    first = np.unique(rows, axis=0, return_index=True)[1]
    twins = [np.flatnonzero((rows == rows[row]).all(axis=1))[:size] for row in first]
    removals = {
        tuple(
            sorted(
                {
                    twins[kind][kinds[:place].count(kind) % len(twins[kind])]
                    for place, kind in enumerate(kinds)
                }
            )
        )
        for count in range(1 + size * (threat != "add"))
        for kinds in combinations_with_replacement(range(len(first)), count)
    }
    new_rows = list(product(*domain, np.unique(y)))
    new_rows += [
        (*(values[-place] for values in domain), 7 + place) for place in range(3)
    ]  # With new labels.
    additions = [
        more
        for count in range(1 + size * (threat != "remove"))
        for more in combinations_with_replacement(new_rows, count)
    ]
    for removed, added in product(removals, additions):
        poisoned = np.vstack([np.delete(rows, list(removed), axis=0), *added])
        yield poisoned[:, :-1], poisoned[:, -1]


def outside_their_bounds(ranges, poisoned):
    """Which conditional entropies of the poisoned problem break the clean problem's intervals."""
    sample, columns = poisoned.sample, ranges.envelope.candidates.columns
    entropies = Entropies(sample, columns, poisoned.workers)
    h_f, h_fy = entropies.alone * sample.total
    counted = Entropies(replace(sample, debias=False), columns, poisoned.workers).alone[1] * sample.total
    by_chance = h_fy - counted

    def less_shared(value, interval, shifts):
        return value - shifts * (value - interval.low).min(), interval

    labels = Interval(*map(np.append, ranges.label_given, ranges.label))
    pooled = ranges.envelope.sets_labels_apart
    is_whole = pooled or ranges.envelope.only_adds_counts
    checks = {
        "f": (h_f, ranges.own),
        "y|f, y": less_shared(np.append(counted - h_f, sample.label_entropy * sample.total), labels, pooled),
        "chance": (by_chance, ranges.label_by_chance),
    }
    if sample.debias:
        checks["plausible"] = (entropies.evidence.is_plausible(), ranges.plausible)
    if not hasattr(ranges, "pairs"):
        everyone = list(range(len(columns)))
        intervals = [ranges.label_given_pair(everyone)]
        intervals += [ranges.selected_given(everyone, centred) for centred in (False, True)]
        intervals += [ranges.relevance_less_redundancy(everyone) if is_whole else intervals[0]]
        ranges.pairs = [[Interval(low[s], high[s]) for low, high in intervals] for s in everyone]
    for s, (label_given_pair, selected_given, centred, whole_term) in enumerate(ranges.pairs):
        h_fs, h_fsy = entropies.given(sample.codes.column(columns[s])) * sample.total
        unexplained = h_fsy - h_fs - by_chance[s]
        with_alone = Interval(
            *(np.append(pair, alone[s]) for pair, alone in zip(label_given_pair, labels, strict=True))
        )
        checks |= {
            f"y|f{s}, y|{s}": less_shared(np.append(unexplained, counted[s] - h_f[s]), with_alone, pooled),
            f"{s}|f": (h_fs - h_f, selected_given),
            f"{s}|f centred": less_shared(h_fs - h_f, centred, True),
        }
        if is_whole:
            checks[f"relevance less redundancy with {s}"] = less_shared(h_fs - h_fy, whole_term, True)
    return [
        name
        for name, (value, (low, high)) in checks.items()
        if np.any((value < low - 1e-7) | (value > high + 1e-7))
    ]


def ranges_for(problem, threat, size, sets_labels_apart=True, outer=0, **changes):
    """The intervals for one size, as read off the envelope for an `outer` one."""
    limits = Limits(problem, threat)
    envelope = Envelope(
        Candidates(problem, np.inf), limits.budget(max(size, outer))._replace(**changes), sets_labels_apart
    )
    return Intervals(envelope, limits.budget(size)._replace(**changes))


def broken_bounds(seed, threat, kind):
    random = np.random.default_rng(seed)
    classes, categorical = 2 + seed % 2, [1] * (seed % 3 == 0)
    X, y = random.integers(0, [4, 3], (12, 2)) * 2.0, np.arange(12) % classes
    size = 1 if threat == "change" else 2
    options, domain = binning(kind, X, 2 + seed // 2 % 2, categorical), [[-1, 3, 6, np.nan], [0, 4, 7]]
    both = [ranges_for(problem_of(X, y, **options), threat, size, outer=outer) for outer in (size, 3)]
    poisoned = (problem_of(*table, **options) for table in every_poison(X, y, domain, threat, size))
    return (name for problem in poisoned for ranges in both for name in outside_their_bounds(ranges, problem))


@pytest.mark.parametrize(("threat", "kind", "seed"), list(product(THREATS, BINNINGS, range(2))))
def test_no_poison_breaks_a_bound(threat, kind, seed):
    assert next(broken_bounds(3 * seed + THREATS.index(threat), threat, kind), None) is None


@pytest.mark.parametrize("seed", range(40))
def test_large_poisons_that_move_the_bins_break_no_bound(seed, monkeypatch):
    monkeypatch.setattr(atoms, "_MOST_TIGHT", [2, 96][seed % 2])
    random = np.random.default_rng(seed)
    rows, size, threat = random.choice([40, 300]), random.choice([1, 3, 12]), THREATS[seed % 3]
    y = random.integers(0, 2 + seed % 4 // 3, rows)
    noisy = random.standard_normal((rows, 5)) + 2 * y[:, None]
    X = np.column_stack(
        [
            noisy[:, 0],
            noisy[:, 1].round(),
            noisy[:, 2].clip(2.2).round(1),
            noisy[:, 3] > 1,
            (noisy[:, 4] * 2).round(),
        ]
    )
    X[random.random(rows) < 0.05, 1] = np.nan
    weights = random.integers(1, 4, rows) if seed % 5 == 0 else np.ones(rows)
    options = {"bins": int(random.choice([2, 3, 6, 9])), "categorical": 4}
    clean = problem_of(X, y, sample_weight=weights, **options)
    ranges = ranges_for(clean, threat, size, seed % 7 > 1, size + 3 * (seed % 4 == 1))
    for _ in range(25):
        order = (
            random.permutation(rows)
            if random.random() < 0.3
            else np.lexsort([X[:, random.integers(5)], y * random.integers(-1, 2)])
        )
        kept = np.roll(order, random.choice([0, size, random.integers(rows)]))[size * (threat != "add") :]
        count = size * (threat != "remove")
        added = X[random.integers(rows, size=5), range(5)] + random.choice([0, 0, 0.01, -99, 99, np.nan], 5)
        added = added + np.arange(count)[:, None] * random.choice([0, 1e-3], 5)
        labels = random.choice(y, count) if random.random() < 0.3 else np.full(count, random.choice(y))
        if random.random() < 0.4:
            # New labels, which the poison's own values may tell apart.
            labels = 7 + np.arange(count) % random.choice([1, 3, 12])
            added = np.where(random.random(5) < 0.5, added, 50.0 + labels[:, None])
        poisoned = problem_of(
            np.vstack([X[kept], added]),
            np.append(y[kept], labels),
            sample_weight=np.append(weights[kept], np.ones(count)),
            **options,
        )
        assert outside_their_bounds(ranges, poisoned) == []


@pytest.mark.parametrize("seed", range(12))
def test_floods_from_capped_sources_break_no_bound(seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 2 + seed % 2, 300)
    X = (random.standard_normal((300, 3)) + y[:, None]) * [9, 1, 0.5]
    X, hosts = X.round(), random.geometric(0.03, 300)
    options = {"bins": 5, "categorical": 2, "cap": 4}
    threat, size = THREATS[seed % 3], 1 + seed // 6
    ranges = ranges_for(problem_of(X, y, groups=hosts, **options), threat, size)
    for count in random.choice([3, 40, 900], 8) * (threat != "remove"):
        kept = ~np.isin(hosts, random.choice(hosts, size * (threat != "add")))
        kinds = np.arange(count) % random.choice([1, 4, 900])
        added = X[random.integers(300)] + kinds[:, None] * random.choice([0, 1, 99], 3)
        poisoned = problem_of(
            np.vstack([X[kept], added]),
            np.append(y[kept], kinds + random.choice([0, 7])),
            groups=np.append(hosts[kept], -1 - np.arange(count) % size),
            **options,
        )
        assert outside_their_bounds(ranges, poisoned) == []


def broken_under_closed_classes(seed):
    """Try every single kind of row, many times over, and mixtures, where frozen bins only gain counts."""
    random = np.random.default_rng(seed)
    rows, size = [30, 600][seed % 2], [2, 1, 5, 40][seed % 4]
    y = random.integers(0, 2 + seed % 3 // 2, rows)
    X = np.column_stack(
        [y + (random.random(rows) < 0.1), random.integers(0, 3, rows) * y, random.random(rows) < 0.05]
    )
    options = binning("frozen", X, 4, [1]) | {"debias": seed < 4}
    ranges = ranges_for(problem_of(X, y, **options), "add", size, outer=size + seed % 3, new_classes=0.0)
    assert ranges.envelope.only_adds_counts
    kinds = np.array(list(product([0, 1, 2, np.nan], [0, 2, 9, np.nan], [0, 1, np.nan], np.unique(y))))
    mixtures = [random.choice(kinds, random.integers(1, size + 1)) for _ in range(40)]
    for added in [*kinds[:, None].repeat(size, axis=1), *mixtures]:
        poisoned = problem_of(np.vstack([X, added[:, :3]]), np.append(y, added[:, 3]), **options)
        yield from outside_their_bounds(ranges, poisoned)


@pytest.mark.parametrize("seed", range(8))
def test_rows_with_known_labels_break_no_bound_under_frozen_bins(seed):
    assert next(broken_under_closed_classes(seed), None) is None


def test_that_test_notices_a_shared_bound_that_is_loosened(monkeypatch):
    monkeypatch.setattr(Slope, "at", lambda slope, added: slope.start + 0.4 * added * slope.rate)
    assert any(name.startswith("relevance less") for name in broken_under_closed_classes(7))


def broken_by_crafted_labels(kind, debias, outer=0, classes=2):
    """Try the poisons that come nearest to the bounds for new labels: rows that only some columns tell apart."""
    random, size = np.random.default_rng(0), 12
    y = random.integers(0, 2, 3000)
    X = np.column_stack(
        [random.integers(0, 2, 3000) * (1 + y), random.random(3000) < 0.01, random.integers(0, 2, 3000)]
    )
    options = binning(kind, X, 6) | {"debias": debias}
    y[-classes:] = -np.arange(classes) if classes > 2 else y[-classes:]
    ranges = ranges_for(problem_of(X, y, **options), "add", size, outer=outer)
    assert ranges.envelope.toll
    rows = np.arange(size)
    labels = [
        -(rows % classes) * (classes > 2),
        7 + 0 * rows,
        7 + rows % 4,
        7 + rows,
        (7 + rows) * (rows % 2),
    ]
    spread = np.array([np.nan, 3, 4, 5])[rows % 4]
    for *columns, label in product(
        *([X[:size, f], 0 * rows, np.nan * rows, spread] for f in range(3)), labels
    ):
        poisoned = problem_of(np.vstack([X, np.column_stack(columns)]), np.append(y, label), **options)
        yield from outside_their_bounds(ranges, poisoned)


@pytest.mark.parametrize(
    "case",
    [
        ("refitted", True),
        ("refitted", False, 16),
        ("frozen", True, 16),
        ("none", False),
        ("refitted", False, 16, 30),
    ],
)
def test_crafted_labels_break_no_bound(case):
    assert next(broken_by_crafted_labels(*case), None) is None


@pytest.mark.parametrize(
    ("bound", "fields"), [("y|f", ["gain_by_new"]), ("relevance less redundancy", ["gain_by_new", "rise"])]
)
def test_that_test_notices_a_gain_that_is_loosened(bound, fields, monkeypatch):
    loosen(monkeypatch, 0.5, *fields)
    assert any(name.startswith(bound) for name in broken_by_crafted_labels("refitted", False))


@pytest.mark.parametrize("seed", range(20))
def test_the_planes_lie_below_g_between_the_certain_and_the_largest_counts(seed):
    random = np.random.default_rng(seed)
    shape = (1, 2 + seed % 3)
    certain = random.choice([0.0, 1, 4, 50], shape)
    most = certain + random.choice([0, 1, 3, 20], shape)
    costs, constant, _ = _planes_below(np.array([certain, (certain + most) / 2, most]))
    counts = np.array(list(product(*np.linspace(certain[0], most[0], 5).T)))
    slack = n_log_n_of(counts.sum(axis=1)) - n_log_n_of(counts).sum(axis=1) - counts @ costs - constant
    # A plane that was raised by a twentieth of a bit for each uncertain row would cross G.
    assert -1e-9 <= slack.min() <= 0.05 * (most - certain).sum() + 1e-9


def evicts_a_certified_feature(method, threat, kind, seed):
    """Grows a table row by row until its first two picks are only just certified, and tries every poison."""
    random = np.random.default_rng(seed)
    all_y = np.arange(8000) % (2 + seed % 2)
    strengths = random.permutation([0.85, 0.6, 0.3])
    all_X = np.where(
        random.random((8000, 3)) < strengths, all_y[:, None] % 2, random.integers(0, 2, (8000, 3))
    )
    all_X[:, 0] += 2 * (random.random(8000) < 0.15)
    options, size = binning(kind, all_X, 3), 2 if threat == "remove" else 1

    def claim(rows):
        clean = problem_of(all_X[:rows], all_y[:rows], **options)
        procedure = Procedure.of(clean.data, clean.preparation, method, 2, {})
        picks = procedure.picks(clean)
        # Labels are set apart only in envelopes for three rows or more.
        is_safe = partial(Prover(clean, procedure, threat).is_safe, size=size, outer=3 * seed)
        return len(picks) == 2 and all(map(is_safe, picks)) and (procedure, picks)

    rows = bisect_left(range(8000), True, 9, key=lambda rows: bool(claim(rows)))
    procedure, picks = claim(rows)
    domain = [[-1, 0, 1, 2, 3, np.nan], [0, 1, 0.5], [0, 1, np.nan]]
    domain = [[0, 1, 9], [0, 1], [0, 1]] if threat == "change" else domain
    tables = every_poison(all_X[:rows], all_y[:rows], domain, threat, size)
    return any(set(procedure.picks(problem_of(*table, **options))) != set(picks) for table in tables)


@pytest.mark.parametrize(("method", "threat"), list(product(PROVABLE, THREATS)))
def test_no_poison_evicts_a_certified_feature(method, threat):
    kind = BINNINGS[(PROVABLE.index(method) + THREATS.index(threat)) % 3]
    assert not any(evicts_a_certified_feature(method, threat, kind, seed) for seed in range(2))


def loosen(monkeypatch, factor, *fields):
    """Scale some parts of every bound, so that it claims more than was proved."""
    sound = Envelope._lines

    def loosened(*arguments, **options):
        lines = sound(*arguments, **options)
        return lines._replace(**{field: factor * getattr(lines, field) for field in fields})

    monkeypatch.setattr(Envelope, "_lines", loosened)


@pytest.mark.parametrize(("field", "threat"), [("rise", "add"), ("fall", "remove")])
def test_these_tests_notice_a_bound_that_is_loosened(field, threat, monkeypatch):
    loosen(monkeypatch, 0.01, field)
    assert next(broken_bounds(0, threat, "frozen"), None) is not None
    assert any(evicts_a_certified_feature(method, threat, "frozen", 0) for method in PROVABLE)


@pytest.mark.parametrize(("part", "threat"), [("added", "add"), ("removed", "remove")])
def test_these_tests_notice_bounds_for_a_quarter_of_the_poison(part, threat, monkeypatch):
    def quartered(budget):
        return budget._replace(**{part: getattr(budget, part) / 4})

    for bounds in (Envelope, Intervals):
        sound = bounds.__init__
        monkeypatch.setattr(
            bounds,
            "__init__",
            lambda self, first, budget, *rest, sound=sound: sound(self, first, quartered(budget), *rest),
        )
    assert next(broken_bounds(0, threat, "frozen"), None) is not None
    assert any(evicts_a_certified_feature(method, threat, "frozen", 0) for method in PROVABLE)


def test_these_tests_notice_bins_that_are_assumed_not_to_move(monkeypatch):
    sound = atoms.quantile_atoms
    monkeypatch.setattr(
        "ironsieve.poison.certificates.candidates.quantile_atoms",
        lambda counts, bins, _: sound(counts, bins, atoms.Dose(0, 0, 0)),
    )
    assert any(next(broken_bounds(seed, "add", "refitted"), None) for seed in range(4))


@pytest.mark.parametrize("seed", range(6))
def test_sparse_rows_get_the_bounds_of_dense_ones(seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 3, 2000)
    X = (random.normal(y[:, None], 2, (2000, 6)) * (random.random((2000, 6)) < 0.008)).round(seed % 2)
    X[:2, 1], X[:, 4] = np.nan, 0
    options = {"bins": [4, None][seed // 4], "drop": 2}
    options |= [{}, {"sample_weight": 1 + y}, {"groups": random.geometric(0.05, 2000), "cap": 7}][seed % 3]
    dense, sparse = (ranges_for(problem_of(each, y, **options), "change", 3) for each in (X, csr_array(X)))
    assert sparse.envelope.candidates.is_sparse and not dense.envelope.candidates.is_sparse
    for bound in (Intervals.label_given_pair, Intervals.relevance_less_redundancy):
        np.testing.assert_allclose(bound(sparse, [0, 1, 3]), bound(dense, [0, 1, 3]), atol=1e-6)


def test_categories_that_compete_for_the_last_places_stay_within_their_atoms(monkeypatch):
    monkeypatch.setattr(cuts, "MOST_CATEGORIES", 5)
    random = np.random.default_rng(0)
    for _ in range(2000):
        counts, (added, removed) = random.integers(1, 40, 9), random.integers(0, 12, 2)
        found = atoms.category_atoms(counts * 1.0, counts.sum(), 3, atoms.Dose(added, removed, added))
        poisoned = np.append(counts, [0, 0]) + random.multinomial(added, random.dirichlet([0.1] * 11))
        taken = random.integers(9)
        poisoned[taken] -= min(removed, poisoned[taken])
        is_kept = np.zeros(11, bool)
        is_kept[poisoned > 0] = cuts.common_categories(poisoned[poisoned > 0] * 1.0, poisoned.sum(), 3)
        pool = len(found.options) - 2
        for value in np.flatnonzero(poisoned[:9]):
            atom = found.of_value[value]
            assert atom != pool if is_kept[value] else found.options[atom, pool]
        assert is_kept[9:].sum() <= found.new_cells
