"""How much has the user's model labelled?"""

from ...history.labels.reading import share_labelled
from ...history.sessions.scope import Scope
from .history import History


def labelled_part(history: History, scope: Scope) -> float:
    """The share of the prompts in a scope's sessions, from 0 to 1."""
    return share_labelled(history.cache, history.cache.catalog.select(scope))


def labelled_note(share: float) -> str:
    if not share:
        return "Estimated offline. `sondage label` has your own model judge instead."
    if share == 1:
        return "Every prompt is labelled by your model."
    return f"{min(max(share, 0.01), 0.99):.0%} of the prompts are labelled by your model, and the rest are estimated."
