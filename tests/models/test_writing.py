import pytest

from models.errors import UserError
from models.file import load_model, save_model
from models.writing import replacing
from tests.support.disks import files_limited_to


def test_a_model_that_does_not_fit_leaves_the_old_one_and_nothing_else(tmp_path):
    (path := tmp_path / "pump.safetensors").write_bytes(b"the old model")
    model = load_model("tfrcnn-small")
    with pytest.raises(UserError, match=r"cannot write .*pump.safetensors: File too large"), files_limited_to(10_000):
        save_model(model, path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {path: b"the old model"}


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    (target := tmp_path / "served.html").touch(0o600)
    (link := tmp_path / "report.html").symlink_to(target)
    with replacing(link) as partial:
        partial.write_text("new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)
