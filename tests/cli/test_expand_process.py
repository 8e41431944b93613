"""What only a real process shows: pipes, terminals and being killed."""

import contextlib
import json
import os
import pty
import subprocess
import sys
import time
from pathlib import Path

from expander.inference.groups import GROUP_CHARACTERS

EXPAND = [str(Path(sys.executable).with_name("expander")), "expand"]


def lines_of_notes(groups):
    """Mostly padding, which fills groups at little cost to the model."""
    notes = ({"id": n, "text": f"pt with lbp for {n} days" + " " * (GROUP_CHARACTERS // 4)} for n in range(4 * groups))
    return "".join(json.dumps(note) + "\n" for note in notes).encode()


def run_on_terminal(*arguments):
    screen, terminal = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen([*EXPAND, *arguments], stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # how Linux reports that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    return shown.decode()


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path):
    notes = lines_of_notes(groups=10)
    (tmp_path / "notes.jsonl").write_bytes(notes)
    output = tmp_path / "out.jsonl.gz"
    subprocess.run([*EXPAND, tmp_path / "notes.jsonl", "-o", output], check=True)
    unbroken = output.read_bytes()
    output.write_bytes(b"old")

    # Standard input stays open and short of the end, so the run cannot finish before it is killed.
    journal = tmp_path / ".out.jsonl.gz.partial" / "journal"
    with subprocess.Popen([*EXPAND, "-", "-o", output], stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(notes[:-10])
        while process.poll() is None and not (journal.exists() and journal.stat().st_size):
            time.sleep(0.05)
        process.kill()
    assert output.read_bytes() == b"old"

    resumed = subprocess.run([*EXPAND, "-", "-o", output], input=notes, capture_output=True, check=True)
    assert b"Resumed" in resumed.stderr
    assert output.read_bytes() == unbroken
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.jsonl", "out.jsonl.gz"]


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    (tmp_path / "notes.jsonl").write_bytes(lines_of_notes(groups=3))
    command = [*EXPAND, tmp_path / "notes.jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_redirected_output_cannot_feed_an_input(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("pt")
    with notes.open("a") as appended:
        result = subprocess.run([*EXPAND, notes], stdout=appended, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, notes.read_text()) == (1, "pt")
    assert "would overwrite" in result.stderr


def test_a_terminal_gets_colours_and_obeys_nothing_in_the_note():
    assert "\x1b[32mlow back pain\x1b[0m ␛[31;" in run_on_terminal("--text", "has lbp \x1b[31;")


def test_a_terminal_gets_a_progress_bar_while_a_file_is_written(tmp_path):
    assert "Notes: 1" in run_on_terminal("--text", "has lbp", "-o", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "has low back pain\n"
