"""Saved waveforms: which are kept, what the operator said of them, and where they lie on the evidence topic."""
