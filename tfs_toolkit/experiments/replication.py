"""The result of `replicate`: the paper's tables and figures, and the file that holds them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tfs_toolkit.display import Display, Displayed
from tfs_toolkit.experiments.claims import BASELINES, check_claims
from tfs_toolkit.experiments.comparison import JUDGE_NAMES, METRICS, Comparison
from tfs_toolkit.saving import written_whole
from tfs_toolkit.tables.messages import listing, show

# Users keep these files, so `Replication.load` must go on opening every format ever written.
FORMAT = 1

PAPER = {  # its Table 1: rows, features, classes, and the share of cells missing
    "breast_cancer": (569, 32, 2, 0.0),
    "satlog": (4435, 37, 6, 0.0),
    "nhanes_diabetes": (25474, 581, 2, 0.25),
    "nhanes_diabetes_screening": (None, None, None, None),  # our variant
    "nhanes_heart": (49346, 555, 5, 0.25),
}
TABLES = {2: list(PAPER)[:2], 3: list(PAPER)[2:]}
FIGURES = {
    1: ("breast_cancer", "confidence"),
    2: ("satlog", "confidence"),
    3: ("satlog", "errors"),
    4: ("nhanes_heart", "confidence"),
    5: ("nhanes_diabetes", "confidence"),
    6: ("nhanes_diabetes", "errors"),
}
# Each figure is drawn twice: as the paper did it, and as our defaults do.
SIDES = {"paper": ["paper", *BASELINES], "bayes": ["default", *BASELINES, "fastcan"]}


@dataclass(frozen=True, repr=False)
class Replication(Displayed):
    """Figures for each split. It holds nothing about any one row of a table.

    Attributes
    ----------
    runs : DataFrame
        As `Comparison.runs`, with a `dataset` column. `replication[name]` is one's `Comparison`.
    timing : DataFrame
        Seconds for a fit, against rows and against columns.
    record : dict
        The command, settings, versions and data hashes that made it.
    """

    runs: pd.DataFrame
    timing: pd.DataFrame
    record: dict[str, Any]

    @property
    def names(self) -> list[str]:
        return list(self.record["datasets"])

    def __getitem__(self, name: str) -> Comparison:
        if name not in self.names:
            raise ValueError(f"This replication has {listing(self.names)}, and not {show(name)}.")
        about = self.record["datasets"][name]
        runs = self.runs[self.runs["dataset"] == name].drop(columns="dataset")
        return Comparison(runs.reset_index(drop=True), about["focus"], 0.2, about["notes"])

    def table(self, number: int) -> pd.DataFrame:
        """The paper's Table 1 (the datasets), 2 (F1 on the small ones) or 3 (F1 on NHANES)."""
        if number == 1:
            ours = pd.DataFrame(self.record["datasets"]).T.drop(columns=["notes", "hash"])
            columns = [f"paper_{name}" for name in ("rows", "features", "classes", "missing")]
            theirs = pd.DataFrame(PAPER.values(), list(PAPER), columns).convert_dtypes()
            return ours.infer_objects().join(theirs).rename_axis("dataset")
        if number not in TABLES:
            raise ValueError(f"The paper has Tables 1 to 3, and no Table {number}.")
        if not (names := [name for name in TABLES[number] if name in self.names]):
            raise ValueError(f"Table {number} needs {listing(TABLES[number])}. Replicate those.")
        f1 = {(n, judge): self[n].table("f1", judge) for n in names for judge in JUDGE_NAMES}
        table = pd.concat(f1, names=["dataset", "judge"]).query("features % 5 == 0")
        return table[[*SIDES["bayes"][:1], *SIDES["paper"], "fastcan"]]

    def figure(self, number: int) -> Any:
        """The paper's Figure 1 to 6, as an Altair chart."""
        if number not in FIGURES:
            raise ValueError(f"The paper has Figures 1 to 6, and no Figure {number}.")
        return self.chart(*FIGURES[number])

    def chart(self, name: str | None = None, metric: str = "confidence") -> Any:
        """A metric, or "errors" for both error rates, under the paper's model and under ours."""
        from tfs_toolkit import charts  # Altair is slow to import

        name = self.names[0] if name is None else name
        if metric not in [*METRICS, "errors"]:
            raise ValueError(f"metric must be one of {listing([*METRICS, 'errors'], 10)}.")
        long = self[name].to_frame()
        long = pd.concat(
            long[(long["judge"] == judge) & long["method"].isin(methods)]
            for judge, methods in SIDES.items()
        ).assign(panel=lambda frame: "Judged by " + frame["judge"].map(JUDGE_NAMES))
        title = f"{name}: finding {self[name].focus}"
        if metric == "errors":
            shown = long["method"].isin(["paper", "default", "mrmr_miq", "lasso", "extra_trees"])
            return charts.errors_chart(long[shown], title)
        curves = long[long["metric"] == metric]
        band, about = curves["se"].to_numpy(), "one standard error over splits"
        if metric == "confidence":  # as in the paper
            band = long.loc[long["metric"] == "confidence_sd", "mean"].to_numpy()
            about = "one posterior sd of P(focus)"
        subtitle = f"Test rows. Bands are {about} each way."
        return charts.methods_chart(curves.assign(band=band), METRICS[metric], title, subtitle)

    def timing_chart(self) -> Any:
        """Running time against rows and against columns, as an Altair chart."""
        from tfs_toolkit.charts import timing_chart

        return timing_chart(self.timing, f"Running time on parts of {self.record['timed_on']}")

    def claims(self) -> pd.DataFrame:
        """The paper's claims, with a verdict and evidence for the preset and for the default."""
        return check_claims({name: self[name] for name in self.names}, self.timing)

    def export(self, folder: str | Path) -> list[Path]:
        """Write each table as CSV and each figure as PNG, beside the file that `save` writes."""
        from tfs_toolkit.charts import save

        folder, names = Path(folder).expanduser(), set(self.names)
        self.save(folder / "replication.parquet")
        numbers = [1, *(number for number, needed in TABLES.items() if names & set(needed))]
        tables = {f"table-{number}.csv": self.table(number).round(4) for number in numbers}
        tables["claims.csv"] = self.claims().set_index("dataset")
        tables["running-time.csv"] = self.timing.set_index("method").round(3)
        figures = {f"figure-{n}.png": self.figure(n) for n in FIGURES if FIGURES[n][0] in names}
        for name in self.names:
            figures[f"general-confidence-{name}.png"] = self.chart(name, "general_confidence")
        figures["running-time.png"] = self.timing_chart()
        for name, table in tables.items():
            table.to_csv(folder / name)
        for name, figure in figures.items():
            save(figure, folder / name)
        return [folder / name for name in ["replication.parquet", *tables, *figures]]

    def save(self, path: str | Path) -> None:
        """Write one Parquet file, which `Replication.load` opens."""
        runs = self.runs.round(5)
        runs.attrs = {
            "format": FORMAT,
            "record": self.record,
            "timing": self.timing.to_dict("list"),
        }
        with written_whole(path) as draft:
            runs.to_parquet(draft, compression="zstd")

    @staticmethod
    def load(path: str | Path) -> "Replication":
        """Open a file that `save` wrote."""
        runs = pd.read_parquet(path)
        about, runs.attrs = runs.attrs, {}
        if "format" not in about:
            raise ValueError(f"{path} was not written by Replication.save.")
        if about["format"] > FORMAT:
            raise ValueError(
                f"{path} is in format {about['format']}, from a later release. Upgrade."
            )
        return Replication(runs, pd.DataFrame(about["timing"]), about["record"])

    def summary(self) -> str:
        """The verdicts on the paper's claims, as text."""
        display = self._display()
        verdicts = display.table  # words, so they are set flush left
        widths = verdicts.map(len).max().clip(lower=7)
        rows = [verdicts.columns, *verdicts.to_numpy()]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*display.lines(), "", *lines])

    def _display(self) -> Display:
        settings, rehearsal = self.record["settings"], []
        if settings["most_rows"]:
            rehearsal = ["This is a quick run on few rows. Its verdicts are not to be quoted."]
        sentences = [
            f"The paper's claims, over {settings['splits']} splits and up to "
            f"{settings['max_features']} features, from `{self.record['command']}`.",
            *rehearsal,
            *(f"Note on {name}: {note}" for name in self.names for note in self[name].notes),
        ]
        verdicts = self.claims()[["dataset", "claim", "preset", "default"]]
        return Display(sentences, verdicts, self.chart)
