"""What is lost if a pick is swapped for another feature.

A fit keeps the encoded columns of the picks and of their stand-ins. The swaps are fitted only when
someone asks for them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfs_toolkit.bayes import newton
from tfs_toolkit.bayes.design import Design, total
from tfs_toolkit.bayes.likelihoods import Likelihood
from tfs_toolkit.bayes.predict import CPU
from tfs_toolkit.focused.evidence import occam_and_freedom
from tfs_toolkit.focused.search import Model, Search
from tfs_toolkit.focused.stand_ins import StandIn, stand_ins
from tfs_toolkit.metrics import auc
from tfs_toolkit.tables.encoding import ZEROS
from tfs_toolkit.threads import on_threads

NOTHING = -1  # as a substitute: going without the pick
_MOST_ROWS = 25_000
_MOST_CLIMBS = 10


class Swaps(NamedTuple):
    """For each pick, S models: the pick itself, then each stand-in, then nothing in its place."""

    table: pd.DataFrame  # a row for each model: step, substitute, overlap, by_absence and cost
    blocks: np.ndarray  # (picks, S, w) each model's own columns, among those kept
    owner: np.ndarray  # (D,) the pick behind each of the first columns, or -1 for the bias
    design: Design  # of all the columns kept
    mean: np.ndarray  # (K, D) the picks' model
    likelihood: Likelihood
    thinning: int  # one row of so many is kept

    @staticmethod
    def of(search: Search, model: Model) -> "Swaps":
        model, prices, blocks = model.linear or model, search.problem.prices, search.encoding.blocks
        owner = np.append(
            -1, np.nonzero(blocks[np.array(model.curved, int), model.picked] != ZEROS)[0]
        )
        rows, own = [], []
        for step, found in enumerate(stand_ins(search, model, owner)):
            pick = model.picked[step]
            others = [j for j in model.picked if j != pick]
            bills = np.append(prices.bills(others), prices.total(others))
            itself = StandIn(pick, model.curved[step], 1, False)
            for j, curved, *about in [itself, *found, StandIn(NOTHING, False, np.nan, False)]:
                rows.append((step, j, *about, bills[j] - bills[pick]))
                own.append(blocks[int(curved), j])
        kept = pd.Index(pd.unique(np.concatenate([model.columns, [ZEROS], *own])))
        places = kept.get_indexer(np.ravel(own)).reshape(len(model.picked), -1, blocks.shape[2])
        thinning = len(search.rows) // _MOST_ROWS + 1
        columns, weights = search.columns[kept, ::thinning], search.weights_for([model], [0])
        design = Design.of(
            columns[None], search.targets[:, ::thinning].copy(), weights[:, ::thinning]
        )
        table = pd.DataFrame(rows, columns=["step", "substitute", "overlap", "by_absence", "cost"])
        return Swaps(table, places, owner, design, model.q.mean, search.likelihood, thinning)

    def losses(self) -> pd.DataFrame:
        """`table`, with the `loss` in nats and in AUC, and the share of the pick's gain `kept`."""
        with CPU.fitting():
            nats, aucs = np.stack(on_threads(self._fit, range(len(self.blocks))), axis=1)
        loss = (nats[:, :1] - nats) * self.thinning  # (picks, S)
        found = {
            "loss": loss,
            "auc_loss": aucs[:, :1] - aucs,
            "kept": 1 - loss / np.where(loss[:, -1:] > 0, loss[:, -1:], np.nan),
        }
        table = self.table.assign(**{name: values.ravel() for name, values in found.items()})
        return table[table["step"].duplicated()].sort_values(["step", "loss"])

    def _fit(self, step: int) -> np.ndarray:
        """One pick's models: their log scores less a nat for each free weight, and AUCs. (2, S)."""
        [X], _, y, weights = self.design
        stays, blocks = np.flatnonzero(self.owner != step), self.blocks[step]
        width = np.count_nonzero(blocks != len(self.owner), axis=1).max()  # the zeros come next
        design = Design(X[stays][None], X[blocks[:, :width]][None], y, weights)
        without, start = design._replace(own=design.own[:, :1, :0]), self.mean[None, :, stays]
        for _ in range(_MOST_CLIMBS):  # the others make up for the pick, and all start from there
            fit = newton.find_mode(without, start, self.likelihood, tolerance=0.1)
            start = fit.q.mean[:, 0]
            if not fit.was_cut_short:
                break
        q, _ = newton.find_mode(design, start, self.likelihood, tolerance=0.02)
        p, _ = self.likelihood.expected(design.times(q.mean)[0])  # (S, K, n)
        prior_variance = self.likelihood.focus_prior_variance(len(y))
        _, freedom = occam_and_freedom(0, (q.scale[0, :, 0] ** -2 - 1).clip(0), prior_variance)
        nats = total(self.likelihood.focus_log_prob(p, y[0]) * weights) - total(freedom)
        aucs = [auc(risk, y[0], weights[0]) if len(y) > 1 else np.nan for risk in p[:, 0]]
        return np.array([nats, aucs])
