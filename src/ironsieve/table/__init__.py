"""From any input to codes, in three steps.

1. `read` (files) and `loading` (arrays and frames) survey the cells and make a `Table`: chunks under a schema.
2. `checking` makes `Data`: the rows that count, with their labels and weights, in memory or left in their chunks.
3. `problem` has `samples` bin the columns, and sets aside constants and copies.
"""
