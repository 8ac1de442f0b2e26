import os
import signal

import pytest

from regretless._errors import InputError
from regretless._storage.atomic import write_text


def test_a_new_file_has_ordinary_permissions(tmp_path):
    (tmp_path / "plain").write_text("")
    write_text(tmp_path / "page", "café")
    assert (tmp_path / "page").read_bytes() == "café".encode()
    assert (tmp_path / "page").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_link_and_its_target_s_permissions_survive(tmp_path):
    page, link = tmp_path / "page", tmp_path / "link"
    page.touch(0o600)
    link.symlink_to(page)
    write_text(link, "new")
    assert (page.read_text(), page.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_failure_leaves_the_old_text_and_no_litter(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "page").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        write_text(tmp_path / "page", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_sigterm_leaves_the_old_text_and_no_litter(tmp_path, monkeypatch):
    (tmp_path / "page").write_text("old")
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        write_text(tmp_path / "page", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("name", [".", "absent/page"])
def test_an_unusable_path(tmp_path, name):
    with pytest.raises(InputError, match="cannot write"):
        write_text(tmp_path / name, "text")
