from .api.estimator import HyponymyClassifier as HyponymyClassifier
from .api.model import Model as Model
from .api.model import compare as compare
from .api.model import info as info
from .api.model import load as load
from .api.stages import fit_map as fit_map
from .api.stages import fit_model as fit_model
from .api.stages import import_vectors as import_vectors
from .api.stages import train_model as train_model
from .api.stages import train_text as train_text
from .corpus.pattern_uses import pattern_uses as pattern_uses
from .corpus.stored import Corpus as Corpus
from .corpus.terms import propose_terms as propose_terms
from .errors import DivergedError as DivergedError
from .errors import InputError as InputError
from .errors import Interrupted as Interrupted
from .errors import MissingExtraError as MissingExtraError
from .errors import OutputError as OutputError
from .errors import SettingsError as SettingsError
from .errors import UnknownWordError as UnknownWordError
from .errors import W2HError as W2HError
from .hierarchy.taxonomy import Taxonomy as Taxonomy
from .hierarchy.taxonomy import read_taxonomy as read_taxonomy
from .settings import Progress as Progress
from .vocab import build_vocab as build_vocab

__version__: str
