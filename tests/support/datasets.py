"""Small datasets, built by the real `bearing-datasets` package from files that a test generates."""

from pathlib import Path

import pytest
import yaml


def build_dataset(name, raw, monkeypatch):
    """Makes the folder `raw`, laid out as the publisher's download, the source `dataset:NAME`."""
    package, spec = pytest.importorskip("bearing_datasets"), raw.parent / "spec"
    spec.mkdir()
    (spec / "builder.py").write_text(f"from bearing_datasets.datasets.{name}.builder import *")
    published = yaml.safe_load((Path(package.__file__).parent / "datasets" / name / "dataset.yaml").read_text())
    published.pop("files", None)
    (spec / "dataset.yaml").write_text(yaml.safe_dump(published | {"sources": [{"type": "local", "path": str(raw)}]}))
    monkeypatch.setenv("BEARING_DATASETS_ROOT", str(raw.parent / "built"))
    package.build(spec)
