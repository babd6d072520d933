"""A patch changes a file's content, and nothing else about it."""

import errno
import os
import sys

import pytest

from jaxdoctor.frontends import files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="owners and modes are POSIX's")
BEFORE, AFTER = b"rate = 0.001\n", b"rate = 1\n"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "model.py").write_bytes(BEFORE)
    path.chmod(0o2754)
    return path


def write(path):
    files.write_all([files.FileChange(str(path), BEFORE, AFTER)])


def identity(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode


@pytest.fixture
def foreign(path):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 1234, 5678)
    path.chmod(0o664)
    return path


def test_the_mode_and_a_symbolic_link_are_kept_and_the_time_is_new(path):
    os.utime(path, (0, 0))
    before = identity(path)
    (link := path.with_name("link.py")).symlink_to(path)
    write(link)
    assert (path.read_bytes(), identity(path), link.is_symlink()) == (AFTER, before, True)
    assert path.stat().st_mtime > 0


def test_the_owner_is_kept(foreign):
    before = identity(foreign)
    write(foreign)
    assert (foreign.read_bytes(), identity(foreign)) == (AFTER, before)


def test_the_owner_is_kept_by_a_user_who_may_not_give_files_away(foreign, monkeypatch):
    def chown(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    before = identity(foreign)
    monkeypatch.setattr(os, "chown", chown)
    write(foreign)
    assert (foreign.read_bytes(), identity(foreign), list(foreign.parent.iterdir())) == (AFTER, before, [foreign])


def test_a_hard_link_gets_the_new_content(path):
    (other := path.with_name("other.py")).hardlink_to(path)
    write(path)
    assert other.read_bytes() == AFTER and other.samefile(path)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_full_disk_leaves_the_file_as_it_was(path, monkeypatch, is_linked):
    failures = [OSError(errno.ENOSPC, "No space left on device")]

    def fsync(_):
        if failures:
            raise failures.pop()

    if is_linked:
        path.with_name("other.py").hardlink_to(path)
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(files.FileError, match=r"model\.py cannot be written: No space left"):
        write(path)
    assert path.read_bytes() == BEFORE
    assert not list(path.parent.glob(".jaxdoctor-*"))
