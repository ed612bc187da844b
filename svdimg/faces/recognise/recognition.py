"""TEMPORARY: the old home of `Evaluation`."""

from svdimg.faces.recognise.evaluate import Evaluation as Evaluation  # TEMPORARY
