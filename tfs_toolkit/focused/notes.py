"""What the user should know before trusting a selection."""

from tfs_toolkit.focused.path import Path, Thresholds
from tfs_toolkit.focused.problem import Problem
from tfs_toolkit.focused.splits import Outcome
from tfs_toolkit.tables.messages import listing
from tfs_toolkit.tables.quality import likely_leaks, measurement_leaks
from tfs_toolkit.tables.table import Table


def leaks(table: Table, outcome: Outcome, picked: list[int], unusable: dict[int, str]) -> list[str]:
    """Picks that give either kind of outcome away."""
    if outcome.values is None:
        return likely_leaks(table, outcome.codes == 0, picked, unusable)
    return measurement_leaks(table, outcome.values, picked, unusable)


def result_notes(
    problem: Problem, path: Path, thresholds: Thresholds, unusable: dict[int, str], by_absence: list
) -> list[str]:
    """Likely leaks, and other cautions."""
    notes = leaks(problem.table, problem.outcome, path.picked, unusable)
    if by_absence:
        notes.append(
            f"Works mainly through being missing: {listing(by_absence)}. Whether it was measured "
            "says more than its value, and may reflect the outcome or local habit."
        )
    if problem.inference.hidden_units and len(path.picked) > 1:
        notes.append(
            "With hidden layers, a pick's effect may depend on the others. Odds ratios hold the "
            "others at their averages, so they can miss an interaction."
        )
    if not path.picked:
        notes.append("Nothing was picked, so predictions ignore X.")
    if thresholds and not (path.picked and thresholds.met_by(path.figures.iloc[-1])):
        notes.append("The thresholds were not all met.")
    if (rows := (problem.outcome.codes == 0).sum()) < 20:
        kind = "focus rows" if problem.outcome.values is None else "rows"
        notes.append(f"With only {rows} {kind}, the picks and figures are rough.")
    return notes
