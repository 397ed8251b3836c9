"""The public names. `__init__.py` reads this file, and imports each on first use."""

from . import strategies as strategies
from . import tetrads as tetrads
from .algebra.formula import Formula as Formula
from .algebra.parametrization import Parametrization as Parametrization
from .algebra.parametrization import parametrize as parametrize
from .census.results import read_census as read_census
from .census.run import census as census
from .certificates.checker import check as check
from .criteria.injectivity import global_identifiability as global_identifiability
from .criteria.lfhtc import lfhtc as lfhtc
from .criteria.projection import latent_projection as latent_projection
from .criteria.triples import check_triple as check_triple
from .crosscheck.compare import crosscheck as crosscheck
from .decide.identify import identify as identify
from .decide.report import Report as Report
from .decide.report import Verdict as Verdict
from .display.picture import Picture as Picture
from .display.picture import draw as draw
from .errors import CertificateError as CertificateError
from .errors import ClaimError as ClaimError
from .errors import DataError as DataError
from .errors import EngineError as EngineError
from .errors import ModelError as ModelError
from .errors import OutOfTime as OutOfTime
from .errors import ParseError as ParseError
from .errors import SymidError as SymidError
from .errors import TooLarge as TooLarge
from .errors import UnknownName as UnknownName
from .errors import UsageError as UsageError
from .estimate.result import Estimate as Estimate
from .estimate.result import Estimates as Estimates
from .estimate.run import estimate as estimate
from .explain.explain import explain as explain
from .explain.result import Explanation as Explanation
from .formats.reader import parse as parse
from .formats.reader import read as read
from .model import Model as Model
from .model.verdicts import Evidence as Evidence
from .model.verdicts import Method as Method
from .model.verdicts import Status as Status
from .verify.proofs import check_proofs as check_proofs
from .verify.verify import verify as verify

__version__: str
