"""Bracket each pick between a proof and an attack."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack, get_args

from ironsieve.counting.weights import are_whole
from ironsieve.errors import InputError, check_number, unknown
from ironsieve.io.frames import collected
from ironsieve.parallel.memory import NeedsMemory
from ironsieve.parallel.threads import Workers
from ironsieve.poison.attacks.threat import Capability, LimitOptions, Threat, describe_threat, of_select
from ironsieve.poison.certificates.limits import why_no_proof
from ironsieve.poison.certificates.radii import Prover
from ironsieve.poison.certificates.result import Bracket, Certificate
from ironsieve.poison.certificates.witnesses import UserInput, find_witnesses
from ironsieve.selection.method import Method
from ironsieve.selection.options import takes_options
from ironsieve.selection.procedure import Procedure, prepare
from ironsieve.selection.size import Sizes
from ironsieve.table.loading import in_memory, label_apart
from ironsieve.table.problem import Problem

NEEDS_METHOD = (
    'certify needs a method, such as method="jmi" (--method jmi), and covers only a select with that same method. '
    "There is no proof for residual, which a plain select uses: guard those picks with check and update."
)
_THREATS = {
    "add": "The attacker appends {unit} with any values and labels.",
    "remove": "Any of the present {unit} may be poison: the feature is also picked without them.",
    "change": "The attacker takes out that many {unit} and appends that many, so may also rewrite them or flip labels.",
}
_BINS: dict[str | None, str] = {
    "frozen": "The bins stay frozen; missing values and unknown categories are covered.",
    "values": "Each distinct value is a category; new values are covered.",
    "quantile": "The bins are fitted again on the poisoned rows; new values, categories and ties are covered.",
}


@takes_options(LimitOptions)
def certify(
    X: Any,
    y: Any = None,
    *,
    method: str | Method | None = None,
    k: Sizes = None,
    threat: Threat = "add",
    budget: int | None = None,
    witnesses: bool | None = None,
    effort: float = 1,
    **shared: Unpack[LimitOptions],
) -> Certificate:
    """Prove how many hostile rows each pick withstands, and find an attack that evicts it.

    The certificate covers `select` with the same method, k and options. With `groups`, sizes count sources
    instead of rows, however many rows each sends. `columns`, `labels`, `box` and `real_rows` limit only the
    witnesses: the proof covers an attacker without them.

    Args:
        method: It must be named, since there is no proof for "residual", which a plain `select` uses.
        threat: "add", "remove" or "change".
        budget: A size to judge each column against, as safe, broken or undecided.
        witnesses: Also attack, which gives `evicted_by`. By default that is done only where there is a proof.
        effort: How long to search, against the default. With less, the brackets get wider.
        k: As for `select`.

    Returns:
        A `Certificate`, with the `selection` and, for each pick, both sizes.

    >>> import ironsieve as iv
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> iv.certify(X, y, method="mim", k=3, witnesses=False).selection.names[0]
    'flavanoids'
    """
    if method is None:
        raise InputError(NEEDS_METHOD)
    if threat not in get_args(Threat):
        raise unknown("threat", threat, get_args(Threat))
    check_number("budget", budget or 0, 0, whole=True)
    check_number("effort", effort, 0)
    (X, y), selecting = label_apart(collected(X), collected(y)), of_select(shared)

    def proved(X: Any) -> Certificate:
        with Workers(shared.get("jobs")) as workers:
            data, preparation, options = prepare(X, y, selecting, method, workers)
            procedure, problem = (
                Procedure.of(data, preparation, method, k, options),
                Problem(data, preparation, workers),
            )
            capability = replace(Capability.of(data, shared), threat=threat)
            user_input = X, y, {"method": method, "k": k, **selecting}
            return certificate(problem, procedure, capability, user_input, effort, budget, witnesses)

    if witnesses is not False:
        with suppress(NeedsMemory):
            X = in_memory(X, "Attacking")
    try:
        return proved(X)
    except NeedsMemory as past_the_limit_in_parts:
        try:
            X = in_memory(X, "This proof")
        except NeedsMemory:
            raise past_the_limit_in_parts from None
        return proved(X)


def certificate(
    problem: Problem,
    procedure: Procedure,
    capability: Capability,
    user_input: UserInput,
    effort: float,
    budget: int | None = None,
    witnesses: bool | None = None,
) -> Certificate:
    """Prove and attack a procedure's picks. The `user_input` is what the problem came from."""
    selection, threat, unit = (
        procedure.selection(problem),
        capability.threat,
        "sources" if problem.cap else "rows",
    )
    radii: list[int] | list[None] = [None] * len(selection)
    notes, found = [], {}
    if reason := why_no_proof(problem, procedure):
        notes.append(f"Nothing is proved: {reason}.")
    elif len(selection):
        prover = Prover(problem, procedure, threat, effort)
        radii = prover.radii(selection.indices, budget)
        notes += prover.notes(unit)
    obstacles = {
        "No attack was tried. Ask for one with witnesses=True (--witnesses).": reason and not witnesses,
        "No attack is tried, since that needs all the rows in memory.": problem.data.in_chunks,
        "No attack that takes out whole sources is tried.": problem.cap and threat == "remove",
    }
    if witnesses is not False and any(obstacles.values()):
        notes.append(next(note for note, applies in obstacles.items() if applies))
    elif witnesses is not False and len(selection):
        if not capability.columns.all() or capability.labels is not None or capability.box is not None:
            notes.append(f"For the evictions: {describe_threat(problem.data, 'perfect', capability)}")
        proved = dict(zip(selection.indices, radii, strict=True))
        found = find_witnesses(problem, procedure, capability, proved, effort, user_input)
    sizes = {column: math.ceil(poison.rows / (problem.cap or 1)) for column, poison in found.items()}
    brackets = tuple(
        Bracket(radius, sizes.get(column)) for column, radius in zip(selection.indices, radii, strict=True)
    )
    assumes = (_coverage(problem, procedure), *_assumptions(problem, threat, unit, is_proved=not reason))
    return Certificate(selection, threat, unit, brackets, assumes, tuple(notes), budget, found)


def _coverage(problem: Problem, procedure: Procedure) -> str:
    """Name the call of `select` that the certificate is about."""
    options, unsaved = procedure.settings
    given = {"method": procedure.name, **options} | ({"k": procedure.count} if procedure.fixed_size else {})
    table = problem.data.origin
    others = [name for name in unsaved if name != "method"] + ["like"] * bool(table and table.roles is None)
    arguments = [f"{name}={value!r}" for name, value in given.items() if value is not None]
    return (
        f"This is about select({', '.join(arguments + [f'{name}=...' for name in others])}) on these rows, "
        "read in the same way, and about no other selection."
    )


def _assumptions(problem: Problem, threat: Threat, unit: str, is_proved: bool) -> tuple[str, ...]:
    assumes = [_THREATS[threat].format(unit=unit), *([_BINS[problem.rule.proof]] if is_proved else [])]
    if problem.cap:
        assumes.append(f"No source weighs more than {problem.cap} rows, and a row's source cannot be forged.")
        if threat == "add":
            assumes.append(
                "Hostile sources are new ones. One that is already present and floods is the threat 'change'."
            )
    elif (weights := problem.data.weights) is not None and threat != "remove" and are_whole(weights):
        # Equal fractions have been scaled to 1, so only the second wording is sure to be in the user's units.
        assumes.append(
            f"An added row has {'a weight of 1' if weights.max() > 1 else 'the weight of the others'}."
        )
    if problem.data.table and threat != "add":
        assumes.append("A text file's encoding, header and layout stay as its first lines show them.")
    return (
        *assumes,
        "This concerns which features are selected, not whether a trained detector can be evaded.",
    )
