"""A model that keeps a pilot's dependence: a fitted law for S, and the pilot's own rows for the rest."""

from dataclasses import replace

import numpy as np

from salexp._util.cores import cores
from salexp.analysis.decoded import Decoded
from salexp.analysis.decoding import decode_dataset
from salexp.analysis.donors import pilot_of
from salexp.analysis.effects import cautious_laws, cautious_signal
from salexp.analysis.iid_fit import LEVEL, noise_law, padded_model, say_what_is_salient, without_signal
from salexp.analysis.linkage import links_to
from salexp.analysis.measures import counts_of
from salexp.decoders.mld import Mld
from salexp.decoders.stepwise import Stepwise
from salexp.errors import InputError, notices
from salexp.models.model import MAX_TABLE_CELLS, Model, table_fits
from salexp.tables.dataset import Dataset
from salexp.tables.names import counted, listed

# The share of the columns that keep all their symbols in any case. A few wider ones would slow every trial.
KEPT_WHOLE = 0.95


def search(data: Dataset, k: int | None) -> Decoded:
    """What `decode` finds, with the columns labelled by their numbers in `data`."""
    labels, decoder = np.flatnonzero(data.observed > 1).tolist(), Mld() if k else Stepwise(alpha=LEVEL)
    return decode_dataset(data.varying(), k, decoder, labels=labels, top=1, jobs=cores())


def dependent_fit(data: Dataset, k: int | None) -> Model:
    """With no `k`, S has as many columns as the stepwise search finds."""
    best = search(data, k)
    p_values = {int(own.column): own.p_value for own in best.contributions}
    real = [column for column, p_value in p_values.items() if p_value <= LEVEL and column in best.supported]
    k = k or len(real) or 1
    say_what_is_salient([data.names[column] for column in real], k)
    noise, d = noise_law(data.varying(), best.columns), len(data.names)
    if len(real) < k:
        # No decoder can tell S from noise, so dependence would change nothing.
        return without_signal(noise, d, k)

    links = links_to(data, real)
    usual = int(np.quantile(data.observed, KEPT_WHOLE, method="lower"))
    alphabet = int(max(len(noise), usual, *data.observed[[*real, *links.linked]]))
    if not table_fits(alphabet, k):
        raise InputError(
            f"family=fitted would need a table of k={k} columns with {alphabet} symbols, past the limit of "
            f"{MAX_TABLE_CELLS} cells; give a lower k, or leave out the widest columns with family.exclude="
        )
    if wider := [data.names[column] for column in np.flatnonzero(data.observed > alphabet)]:
        notices.info(f"family=fitted merges the rarest symbols of {listed(wider)}, to leave {alphabet}")

    signals = [cautious_signal(data, real, column, p_values[column]) for column in real]
    laws = cautious_laws(counts_of(data, real), np.array(signals) / len(data.strata))
    model = padded_model(laws, np.pad(noise, (0, alphabet - len(noise))), d)
    if d == k:
        return model
    note = f"family=fitted finds {counted(len(links.linked), 'other column')} linked to the salient ones"
    if links.stands_for:
        note += (
            f", with {counted(len(links.stands_for), 'stand-in')}; family.stand_ins=true counts one as found"
        )
    notices.info(note)
    return replace(model, pilot=pilot_of(data, real, links, alphabet))
