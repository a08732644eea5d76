"""What every device's runner returns."""

from collections.abc import Callable

import numpy as np

from models.opinion import Opinion

Classify = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # raw windows to logits and embeddings
FormOpinion = Callable[[np.ndarray, np.ndarray, np.ndarray], Opinion]  # from a vote's windows, logits and embeddings
