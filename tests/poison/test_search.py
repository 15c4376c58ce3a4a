"""The compiled search over sets, against a plain one that tries every order."""

import numpy as np
import pytest

from ironsieve.poison.certificates.search import REACHED, SAFE, TOO_MANY, Rules, Terms, search

WIDTH = 7


def random_case(seed):
    random = np.random.default_rng(seed)
    middle = random.normal(size=WIDTH) + 0.5 * random.normal(size=(WIDTH + 1, WIDTH))
    spread = random.random(middle.shape) * random.choice([0.1, 0.6])
    shared = random.normal(size=WIDTH + 1) * 0.3
    gaps = (shared[:, None] - shared - 0.05) * (1 - np.eye(WIDTH + 1))
    copies = random.random(middle.shape) < 0.1
    terms = Terms(middle - spread, middle + spread, copies, np.arange(1, WIDTH + 1), gaps, shared)
    possibly = random.random(WIDTH) < random.choice([0.5, 1])
    surely = possibly & (random.random(WIDTH) < random.choice([0.5, 1]))
    combine = seed % 3
    options = combine == 0, combine == 1, bool(seed // 3 % 2), random.random(WIDTH) < 0.9, surely, possibly
    return terms, Rules(4, np.arange(int(seed % 5 == 0)), *options, 0.01, 0.02)


def beats(terms, rules, picks, judge, rival):
    low, high, rows = terms.low, terms.high, [pick + 1 for pick in picks]
    if not picks:
        return low[0, judge] > high[0, rival] + rules.first_margin
    if rules.is_min:
        rows += [0] * rules.with_relevance
        return all(
            any(low[a, judge] + terms.gaps[a, b] > high[b, rival] + rules.margin for b in rows) for a in rows
        )
    lead = (low[rows, judge] - high[rows, rival]).sum() / (len(rows) if rules.is_mean else 1)
    return lead + rules.with_relevance * (low[0, judge] - high[0, rival]) > rules.margin


def reachable(terms, rules, picks):
    if len(picks) == rules.k:
        yield set(picks)
        return
    open_ = [column for column in range(WIDTH) if column not in picks]
    judges = [c for c in open_ if rules.may_judge[c] and not any(terms.copies[s + 1, c] for s in picks)]
    first = [judge for judge in judges if rules.surely_first[judge] or not picks]
    for rival in open_:
        waits = bool(picks) and not rules.possibly_first[rival]
        rivals_judges = judges if waits else first
        if not (waits and first) and not any(beats(terms, rules, picks, j, rival) for j in rivals_judges):
            yield from reachable(terms, rules, [*picks, rival])


def test_the_search_agrees_with_trying_every_order():
    outcomes = []
    for seed in range(120):
        terms, rules = random_case(seed)
        sets = list(reachable(terms, rules, rules.forced.tolist()))
        for target in range(1, WIDTH):
            outcomes.append(search(terms, rules, target, 1000)[0])
            assert outcomes[-1] == (SAFE if all(target in each for each in sets) else REACHED)
    assert 0.1 < outcomes.count(SAFE) / len(outcomes) < 0.9


@pytest.mark.parametrize(("row_of", "most_sets", "outcome"), [(0, 1000, 0), (1, 0, TOO_MANY)])
def test_the_search_claims_nothing_when_it_cannot_go_on(row_of, most_sets, outcome):
    terms, rules = random_case(0)
    assert search(terms._replace(row_of=np.full(WIDTH, row_of)), rules, 3, most_sets)[0] == outcome
