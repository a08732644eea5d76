"""Experiments that measure how right the networks and the verdicts are."""
