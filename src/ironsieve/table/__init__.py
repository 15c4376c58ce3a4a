"""From any input to codes: a `Table` of chunks under a schema, and then a `Problem`."""
