"""The outlook and `critical` on runs to failure."""
