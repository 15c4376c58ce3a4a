"""What `robust=True` wins back, what it costs, and how it fares against attacks that know of it."""

import statistics

import numpy as np
import pyarrow as pa
from common import print_header, print_row, real_sets

import ironsieve as iv


def robust():
    print_header(
        "Data",
        "Honest copies",
        "`lasso`",
        "With `robust`",
        "Informed `lasso`",
        "Clean rows lost",
        "Rows to evict",
    )
    for name, X, y, k in real_sets():
        options = {"method": "jmi", "k": k}
        clean = {on: iv.select(X, y, robust=on, **options) for on in (False, True)}
        similarities = []
        for kind, knows, on in (
            ("clean", False, False),
            ("lasso", False, False),
            ("lasso", False, True),
            ("lasso", True, True),
        ):
            poison = iv.attack(X, y, kind=kind, ratio=0.2, robust=knows, **options)
            after = iv.select(pa.concat_tables([X, poison.X]), np.append(y, poison.y), robust=on, **options)
            similarities.append(iv.stability.nogueira([clean[on], after], X.shape[1]))
        plain, defended = (
            statistics.median(
                iv.attack(X, y, target=index, robust=on, **options).rows for index in picks.indices[2:5]
            )
            for on, picks in clean.items()
        )
        lost = len(clean[True].distrusted) / len(y)
        print_row(name, *(f"{each:.2f}" for each in similarities), f"{lost:.1%}", f"{plain:,} / {defended:,}")
