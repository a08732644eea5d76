"""What the core shows of its signal, so that the waveforms behind a verdict can be kept."""
