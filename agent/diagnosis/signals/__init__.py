"""The signal processing of one look. It measures, and decides nothing."""
