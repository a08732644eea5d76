"""What the networks are taught: a user's recordings, or the data of the bundled models."""
