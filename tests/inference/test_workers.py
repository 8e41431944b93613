"""Long runs that are spread over real worker processes."""

import multiprocessing
import os
import subprocess
import sys
import time
from functools import partial
from itertools import count, islice
from pathlib import Path

import psutil
import pytest

from expander import Expander, InputError, cores
from expander.inference.groups import GROUP_CHARACTERS
from expander.inference.spreading import expand_groups
from expander.records.note import ExpandedNote

PADDING = " " * GROUP_CHARACTERS  # makes a group of each note, at little cost to the model


def signed(texts):
    time.sleep(0.01)
    return [ExpandedNote(text, expanded_text=f"{os.getpid()} {cores.usable_cores()}") for text in texts]


def load_signed():
    return signed


def spread(load=load_signed):
    """An endless run whose notes are numbers, and whose results say who made them. Workers import this file."""
    return (note for group in expand_groups(([str(n)] for n in count()), signed, load, 2) for note in group)


def until_a_worker_answers(notes):
    seen = []
    for note in islice(notes, 20_000):
        seen.append(note)
        if int(note.expanded_text.split()[0]) != os.getpid():
            return seen
    raise AssertionError("no worker answered")


def test_workers_take_over_in_order_with_their_share_of_the_cores_and_end_with_the_run():
    notes = spread()
    seen = [*until_a_worker_answers(notes), *islice(notes, 20)]
    assert [note.text for note in seen] == [str(n) for n in range(len(seen))]
    assert seen[0].expanded_text.split()[0] == str(os.getpid())
    assert seen[-1].expanded_text.split()[1] == str(max(1, cores.usable_cores() // 2))
    notes.close()
    assert not multiprocessing.active_children()


def test_no_note_is_lost_with_a_worker():
    notes = spread()
    seen = until_a_worker_answers(notes)
    with pytest.warns(UserWarning, match="a worker died"):
        psutil.Process(int(seen[-1].expanded_text.split()[0])).kill()
        seen += islice(notes, 50)
    assert [note.text for note in seen] == [str(n) for n in range(len(seen))]
    assert seen[-1].expanded_text.split()[0] == str(os.getpid())


def test_a_run_does_not_wait_for_workers_that_are_still_loading():
    groups = [["note"]] * 20
    assert len(list(expand_groups(groups, signed, partial(time.sleep, 3600), 2))) == 20
    assert not multiprocessing.active_children()


def test_workers_have_the_same_dictionary_and_settings(tmp_path, monkeypatch):
    (tmp_path / "own.csv").write_text("abbreviation,expansion\nzqx,zebra quiz\n")
    expander = Expander(dictionary=tmp_path / "own.csv", min_confidence=0.3, method="standard")
    text = "pt c/o ms after zqx" + PADDING
    expected, expand, own_groups = expander.expand(text), expander._expand_group, []
    monkeypatch.setattr(expander, "_expand_group", lambda texts: own_groups.append(texts) or expand(texts))
    for number, note in enumerate(expander.expand_many((text for _ in range(20_000)), workers=2)):
        assert note == expected
        if number > len(own_groups) + 4:
            break
    assert number > len(own_groups)
    assert "zebra quiz" in expected.expanded_text


def test_the_workers_of_a_killed_command_end():
    command = [Path(sys.executable).with_name("expander"), "expand", "-", "--lines", "--workers", "2"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0) as process:
        while len(children := process.children()) < 3:  # the third tracks semaphores
            process.stdin.write(f"pt{PADDING}\n".encode())
        process.kill()
    _, left = psutil.wait_procs(children, timeout=20)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)


@pytest.mark.parametrize("workers", [0, -1, 100_000])
def test_a_senseless_number_of_workers_is_refused(expander, workers):
    with pytest.raises(InputError, match="workers must be from 1"):
        expander.expand_many([], workers=workers)


@pytest.mark.parametrize(("limit", "expected"), [("max 100000", 64), ("250000 100000", 3), ("9000000 100000", 64)])
def test_a_containers_quota_limits_the_cores(limit, expected, tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text(limit + "\n")
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert cores.usable_cores() == expected
