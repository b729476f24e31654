"""Data sets from installed R packages."""

import re
from difflib import get_close_matches
from typing import Any

from r_bridge._convert import from_r
from r_bridge._session import RBridgeError, call, require_package, session


def load_dataset(name: str, package: str = "survival") -> Any:
    """Load a data set from an R package, as R's ``data(name, package=)``.

    Parameters
    ----------
    name : str
        The data set, which may be part of a bundle, as ``colon`` is of survival's ``cancer``.
    package : str
        An installed R package.

    Returns
    -------
    DataFrame
        Or whatever :func:`from_r` makes of another kind of object.
    """
    with session():
        require_package(package)
        items = [re.split(r" \(|\)", item) for item in call("data.R", "dataset_items", package)]
        bundles = {item[0]: item[1] if len(item) > 1 else item[0] for item in items}
        if name not in bundles:
            closest = get_close_matches(name, bundles, n=1)
            hint = f"Did you mean {closest[0]!r}?" if closest else f'In R, data(package = "{package}") lists them.'
            raise RBridgeError(f"The R package {package!r} has no data set {name!r}. {hint}")
        return from_r(call("data.R", "load_dataset", name, bundles[name], package))
