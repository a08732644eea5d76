"""Sensors' checkpoints on the compacted state topic."""
