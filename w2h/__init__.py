"""Learn which words are kinds of which from raw text, with Word2Hyp (Henderson 2017). See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2h.api import Model as Model
    from w2h.api import compare as compare
    from w2h.api import fit_map as fit_map
    from w2h.api import fit_model as fit_model
    from w2h.api import import_vectors as import_vectors
    from w2h.api import info as info
    from w2h.api import load as load
    from w2h.api import train_model as train_model
    from w2h.api import train_text as train_text
    from w2h.corpus import Corpus as Corpus
    from w2h.estimator import HyponymyClassifier as HyponymyClassifier
    from w2h.hierarchy import Taxonomy as Taxonomy
    from w2h.settings import Progress as Progress
    from w2h.terms import propose_terms as propose_terms
    from w2h.vocab import build_vocab as build_vocab

from w2h.errors import DivergedError as DivergedError
from w2h.errors import InputError as InputError
from w2h.errors import Interrupted as Interrupted
from w2h.errors import MissingExtraError as MissingExtraError
from w2h.errors import OutputError as OutputError
from w2h.errors import SettingsError as SettingsError
from w2h.errors import UnknownWordError as UnknownWordError
from w2h.errors import W2HError as W2HError

__version__ = "0.1.0"

# Imported on first use, since `w2h --help` must not wait for NumPy.
_HOMES = {
    **dict.fromkeys(["Model", "load", "train_model", "train_text", "fit_model", "fit_map"], "api"),
    **dict.fromkeys(["import_vectors", "compare", "info"], "api"),
    "Corpus": "corpus",
    "HyponymyClassifier": "estimator",
    "Progress": "settings",
    "Taxonomy": "hierarchy",
    "build_vocab": "vocab",
    "propose_terms": "terms",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'w2h' has no attribute {name!r}")
    return getattr(import_module(f"w2h.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
