"""What every device's runner returns."""

from collections.abc import Callable

import numpy as np

Classify = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # raw windows to logits and embeddings
