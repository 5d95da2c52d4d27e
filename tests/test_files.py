import os

import pytest

from kernelproof import files
from kernelproof.errors import InputError


def test_makes_folders_and_keeps_mode_and_links(tmp_path):
    target = tmp_path / "new" / "report.txt"
    files.write(target, "λ")
    target.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(target)
    files.write(link, "ξ")
    assert link.is_symlink()
    assert target.read_bytes() == "ξ".encode()
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError("full"), InputError)]
)
def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path, monkeypatch, fault, raised):
    target = tmp_path / "baseline.json"
    target.write_text("old")

    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        files.write(target, "new")
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_folder_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="cannot write"):
        files.write(tmp_path, "text")
