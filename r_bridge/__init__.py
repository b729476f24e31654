"""Load R's data sets, and check ptmess against R's survival package. R starts at the first call."""

from r_bridge._cibmtr import load_cibmtr
from r_bridge._convert import from_r, to_r
from r_bridge._datasets import load_dataset
from r_bridge._session import RBridgeError
from r_bridge._validate import Validation, validate

__all__ = ["RBridgeError", "Validation", "from_r", "load_cibmtr", "load_dataset", "to_r", "validate"]
