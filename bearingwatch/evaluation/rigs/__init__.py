"""The scorecard on real rigs: the verdicts, beside a plain rule and the network alone."""
