"""The smallest subset that reaches a goal, without trying them all.

Where more columns never score less, a set that falls short rules out all its subsets: every answer holds a
column outside it. Those outside columns are a conflict, and the search branches on conflicts alone.
"""

from ironsieve.selection.subset_search.space import Space, Subset


def proves_smallest(space: Space, seconds: float) -> bool:
    """Shrink the best subset, which reaches the goal, for about so long. Say whether no smaller one can be left."""
    measure, weakest_first = space.measure, space.with_start(space.candidates)[len(space.start) :][::-1]
    deadline = measure.seconds_spent + seconds

    def conflict_outside(subset: Subset) -> int:
        conflict = 0
        for column in weakest_first:
            if column not in subset and measure.seconds_spent < deadline:
                if space.reached(space.score((*subset, column))):
                    conflict |= 1 << column
                else:
                    subset += (column,)
        return conflict

    # Sets of columns are the bits of an integer. A branch has its subset, as both, and the columns that it bans.
    conflicts: list[int] = []
    branches = [(space.start, 0, 0)]
    while branches and measure.seconds_spent < deadline:
        subset, chosen, banned = branch = branches.pop()
        measure.seconds_spent += 1e-5 + 1e-7 * len(conflicts)
        unmet = sorted((each & ~banned for each in conflicts if not each & chosen), key=int.bit_count)
        if len(subset) + _count_disjoint(unmet) >= len(space.best):
            continue
        if unmet:
            left = unmet[0]
            while left:
                left ^= (bit := 1 << left.bit_length() - 1)
                branches.append(((*subset, bit.bit_length() - 1), chosen | bit, banned | left))
        elif not space.reached(space.score(subset)):
            conflicts.append(conflict_outside(subset))
            branches.append(branch)
    return not branches


def _count_disjoint(conflicts: list[int]) -> int:
    """Count conflicts that share no column, since each of them needs a column of its own."""
    used = count = 0
    for conflict in conflicts:
        if not conflict & used:
            used, count = used | conflict, count + 1
    return count
