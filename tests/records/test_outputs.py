import gzip
import os
import stat

import pytest

from expander.errors import InputError
from expander.records.outputs import atomic_output, refuse_overwriting


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_the_partial_file_is_as_private_as_the_output(tmp_path):
    path = tmp_path / "out.txt"
    path.touch(mode=0o600)
    with atomic_output(path):
        assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600, 0o600]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to("real")
    with atomic_output(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_pipe_is_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with atomic_output(pipe) as file:
        file.write(b"new")
    assert os.read(reader, 10) == b"new"
    assert pipe.is_fifo()
    os.close(reader)


def test_gzip_holds_no_name_or_time(tmp_path):
    with atomic_output(tmp_path / "out.txt.gz") as file:
        file.write(b"new")
    packed = (tmp_path / "out.txt.gz").read_bytes()
    assert gzip.decompress(packed) == b"new"
    assert packed[3:8] == bytes(5)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_protected_under_any_name(tmp_path, link):
    (tmp_path / "notes").touch()
    link(tmp_path / "notes", tmp_path / "alias")
    with pytest.raises(InputError, match="would overwrite"):
        refuse_overwriting([tmp_path / "alias"], [None, tmp_path / "notes"])
    refuse_overwriting([tmp_path / "new"], [tmp_path / "notes", tmp_path / "missing"])
