"""How much the readers take."""

from ironsieve.errors import InputError

MOST_LINE_BYTES = 2**26
MOST_UNPACKED_BYTES = 2**33
MOST_PACKING = 100
MOST_DENSE_BYTES = 2**31
MOST_TEXT_COLUMNS = 250_000
MOST_MATRIX_COLUMNS = 5_000_000
MOST_CLASSES = 2**16
MOST_NESTED_ARCHIVES = 3


def check_width(columns: int, most: int) -> None:
    if columns > most:
        raise InputError(f"It has {columns:,} columns, which is past the limit of {most:,}.")


def check_unpacked(size: int, packed: float) -> None:
    if size > max(MOST_UNPACKED_BYTES, MOST_PACKING * packed):
        raise InputError(
            f"It unpacks to more than the limit of {MOST_UNPACKED_BYTES >> 30} GiB, and to over {MOST_PACKING} "
            "times its size."
        )


def too_many_classes() -> InputError:
    return InputError(
        f"The label has more classes than the limit of {MOST_CLASSES:,}. Is this the right column?"
    )


def line_too_long(line: int) -> InputError:
    return InputError(f"Line {line:,} is longer than the limit of {MOST_LINE_BYTES >> 20} MiB.")
