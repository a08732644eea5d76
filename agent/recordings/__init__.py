"""Recordings in files, and the manifests that describe them."""
