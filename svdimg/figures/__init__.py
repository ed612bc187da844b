"""Everything that touches matplotlib. Commands import it only when they draw."""

import logging
import os

# Jupyter passes its own backend on to the commands that it starts, and importing matplotlib
# fails where that backend is not installed. Figures here need none.
_backend = os.environ.pop("MPLBACKEND", None)
logging.getLogger("matplotlib").setLevel(logging.ERROR)
import matplotlib  # noqa: E402, F401

if _backend is not None:
    os.environ["MPLBACKEND"] = _backend
