import pytest
from hypothesis import given
from hypothesis import strategies as st

from expander.errors import InputError
from expander.records.journal import expand_resuming, work_folder
from expander.records.note import Expansion, Note
from expander.records.splice import splice

GROUPS = [["a", "b"], ["c"], ["d", "e"]]


def shout(text):
    return splice(Note(text, (Expansion(0, 1, text, text.upper(), 1 / 3),)))


def run(folder, groups=GROUPS, signature="one"):
    """The notes that had to be expanded afresh."""
    asked = []

    def expand(texts):
        asked.extend(texts)
        return map(shout, asked)

    notes = list(expand_resuming(groups, expand, signature, folder, lambda count: None))
    assert notes == [shout(text) for group in groups for text in group]
    return asked


@given(st.floats(0, 1), st.binary(max_size=40))
def test_a_journal_cut_anywhere_resumes_at_a_group(tmp_path_factory, share, garbage):
    folder = tmp_path_factory.mktemp("work")
    run(folder)
    whole = (folder / "journal").read_bytes()
    (folder / "journal").write_bytes(whole[: int(share * len(whole))] + garbage)
    assert "".join(run(folder)) in ("abcde", "cde", "de", "")
    assert run(folder) == []


def test_another_model_or_setting_reuses_nothing(tmp_path):
    run(tmp_path)
    assert run(tmp_path, signature="two") == list("abcde")


def test_nothing_is_reused_from_the_first_changed_group_on(tmp_path):
    run(tmp_path)
    assert run(tmp_path, [["a", "b"], ["x"], ["d", "e"]]) == list("xde")


def test_the_folder_is_private_and_outlives_only_an_interruption(tmp_path):
    path = tmp_path / ".partial"
    with pytest.raises(KeyboardInterrupt), work_folder(path):
        run(path)
        (path / "half-written").touch()
        raise KeyboardInterrupt
    assert path.stat().st_mode & 0o077 == 0
    with work_folder(path):
        assert not (path / "half-written").exists()
        assert run(path) == []
    assert not path.exists()


def test_two_runs_cannot_share_an_output(tmp_path):
    path = tmp_path / ".partial"
    with work_folder(path):
        with pytest.raises(InputError, match="another run"), work_folder(path):
            pass
        assert path.exists()
