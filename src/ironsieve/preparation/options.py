"""The options that say how rows become codes."""

from dataclasses import dataclass
from typing import Any

from ironsieve.binning.rules import BinsOption
from ironsieve.errors import InputError, check_number
from ironsieve.preparation.data import Data, trusted_rows
from ironsieve.schema.names import Columns


@dataclass(frozen=True)
class Preparation:
    """How rows become codes, with columns given by position."""

    bins: BinsOption
    balance: bool | float
    include: tuple[int, ...]
    drop: tuple[int, ...]
    keep: tuple[int, ...]
    categorical: tuple[int, ...]
    seed: int
    cap: int | None
    robust: bool
    trusted: Data | None
    debias: bool = True
    identifiers: tuple[int, ...] | None = None
    """Given when rows are resampled or poisoned, which must not change what kind of column each is."""

    @staticmethod
    def of(
        data: Data,
        bins: BinsOption = "auto",
        balance: bool | float = False,
        include: Columns = (),
        drop: Columns = (),
        keep: Columns = (),
        categorical: Columns = (),
        seed: int = 0,
        cap: int | None = None,
        robust: bool = False,
        trusted: Any = None,
        debias: bool = True,
    ) -> "Preparation":
        check_number("seed", seed, 0, whole=True)
        if cap is not None:
            check_number("cap", cap, 1, whole=True)
            if data.sources is None:
                raise InputError("A cap needs groups, which say whose weight to cap.")
        find = data.features.find
        forced, dropped, kept = (
            find(include),
            find(drop),
            find(keep) + find(data.table.kept if data.table else ()),
        )
        if both := set(dropped) & {*forced, *kept}:
            raise InputError(f"Column {data.features.name(min(both))!r} is both dropped and asked for.")
        return Preparation(
            bins,
            balance,
            tuple(forced),
            tuple(dropped),
            tuple(kept),
            tuple(find(categorical)),
            seed,
            cap,
            bool(robust or trusted is not None),
            None if trusted is None else trusted_rows(trusted, data),
            debias,
        )
