import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace
from tensorboardX.proto.event_pb2 import Event
from typer.testing import CliRunner

from expander import Expander
from expander.cli.main import app
from expander.dictionary.senses import Dictionary
from expander.errors import InputError
from expander.t5.model import Format, load_model, save_model
from expander.training.deck import lay_out
from expander.training.folder import claim
from expander.training.recipe import Card, Data, Loss, Start, load_recipe
from expander.training.run import train
from expander.training.tokens import prune

CONFIGS = Path(__file__).parents[2] / "configs"
COMMANDS = Path(sys.executable).parent


def start(recipe_file, data, output, *options, devices=1):
    command = [COMMANDS / "expander", "train", recipe_file, "--data", data, "--output", output, *options]
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
    if "--shards" in options:  # these are compared only up to rounding, and compile sooner so
        environment["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def finish(*processes):
    try:
        for process in processes:
            errors = process.communicate(timeout=600)[1]
            assert process.returncode == 0, errors
    finally:
        for process in processes:
            process.kill()


def assert_same_weights(folder, other, tolerance=0.0):
    expected = load_model(other).weights
    for name, array in load_model(folder).weights.items():
        np.testing.assert_allclose(array, expected[name], rtol=0, atol=tolerance, err_msg=name)


def with_optimizer(recipe, **changes):
    return replace(recipe, optimizer=replace(recipe.optimizer, **changes))


def test_from_text_to_a_model_that_tells_two_senses_apart(tmp_path):
    rng = Random(0)
    lines = [
        f"{rng.choice(['Today', 'Overall', 'Again', 'Now'])} {phrase} {rng.randrange(1000)}."
        for _ in range(150)
        for phrase in ("the patient feels sleepy in bed", "we ordered physical therapy sessions number")
    ]
    (tmp_path / "text.txt").write_text("\n".join(lines))
    (tmp_path / "wsrs.toml").write_text('[balance]\nbase = 60\n[[sources]]\nformat = "lines"')
    options = ["--input", tmp_path / "text.txt", "--config", tmp_path / "wsrs.toml", "--output", tmp_path / "pairs"]
    subprocess.run([COMMANDS / "wsrs", *options], check=True)
    options = ["--data", str(tmp_path / "pairs"), "--output", str(tmp_path / "model"), "--steps", "150"]
    result = CliRunner().invoke(app, ["train", str(CONFIGS / "smoke.toml"), *options], catch_exceptions=False)
    assert "150/150" in result.stderr

    expander = Expander(tmp_path / "model")
    assert expander.expand("the pt feels sleepy").expanded_text == "the patient feels sleepy"
    assert expander.expand("we ordered pt sessions").expanded_text == "we ordered physical therapy sessions"
    assert load_model(tmp_path / "model").formats == (Format.MARKED, Format.REWRITE)


def test_a_killed_run_resumes_to_the_same_weights(recipe, recipe_file, data, tmp_path):
    process = start(recipe_file, data, tmp_path / "broken", "--steps", "100000")
    checkpoints = tmp_path / "broken/training/checkpoints"
    while process.poll() is None and not any(path.name.isdigit() for path in checkpoints.glob("*")):
        time.sleep(0.01)
    process.kill()
    process.communicate()
    reached = max(int(path.name) for path in checkpoints.iterdir() if path.name.isdigit())
    # The rate starts to fall only after the point at which the first run was killed.
    whole = with_optimizer(recipe, steps=2 * reached + 2)

    assert train(whole, data, tmp_path / "broken", finish=True).step == reached
    assert "stopped before" in (tmp_path / "broken/README.md").read_text()
    assert train(whole, data, tmp_path / "broken").examples == train(whole, data, tmp_path / "unbroken").examples
    assert_same_weights(tmp_path / "broken", tmp_path / "unbroken")
    assert not list((tmp_path / "broken/training").glob("scratch*"))


def test_four_devices_with_split_parameters_match_one(recipe_file, data, trained, tmp_path):
    finish(start(recipe_file, data, tmp_path, "--shards", "2", devices=4))
    assert_same_weights(tmp_path, trained, 1e-4)
    assert "4 × cpu" in (tmp_path / "README.md").read_text()


def test_two_hosts_match_one_device(recipe_file, data, trained, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        options = "--coordinator", f"127.0.0.1:{probe.getsockname()[1]}", "--hosts", "2", "--shards", "2"
    finish(*(start(recipe_file, data, tmp_path, *options, "--host", host) for host in "01"))
    assert_same_weights(tmp_path, trained, 1e-4)


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_its_checkpoint(recipe, data, tmp_path):
    wild = replace(with_optimizer(recipe, learning_rate=1e15), progress=replace(recipe.progress, checkpoint_every=1))
    with pytest.raises(InputError, match="no longer finite at step"):
        train(wild, data, tmp_path)
    assert not (tmp_path / "config.json").exists()
    assert train(wild, data, tmp_path, finish=True).step >= 1
    load_model(tmp_path)  # which refuses weights that are not finite


def test_a_changed_recipe_or_other_data_leaves_the_run_alone(recipe, data, trained, tmp_path):
    stored = {path: path.read_bytes() for path in trained.glob("training/checkpoints/**/*") if path.is_file()}
    with pytest.raises(InputError, match=r"differs in optimizer\.dropout"):
        train(with_optimizer(recipe, dropout=0.3), data, trained)
    newer = shutil.copytree(data, tmp_path / "newer")
    (newer / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        train(recipe, newer, trained)
    with claim(trained, 0), pytest.raises(InputError, match="another run"):
        train(recipe, data, trained)
    assert stored and all(path.read_bytes() == content for path, content in stored.items())


def test_a_run_of_an_earlier_release_is_finished(recipe, data, trained, tmp_path):
    earlier = shutil.copytree(trained, tmp_path / "earlier")
    record = json.loads((earlier / "training/run.json").read_text())
    for name in ("loss.abstention", "starting model", "data.dictionary"):
        del record[name]
    record |= {"model.start": "0123456789ab", "dictionary": "ba9876543210"}
    (earlier / "training/run.json").write_text(json.dumps(record))
    (earlier / "model.safetensors").unlink()
    train(recipe, data, earlier, finish=True)
    assert load_model(earlier).digest == load_model(trained).digest


def test_slips_are_refused_before_training(recipe, data, tmp_path):
    (tmp_path / "typo.toml").write_text("[optimizer]\nlearning_rat = 0.1")
    with pytest.raises(InputError, match="did you mean `learning_rate`"):
        load_recipe(tmp_path / "typo.toml")
    with pytest.raises(InputError, match="not empty"):
        train(recipe, data, tmp_path)
    with pytest.raises(InputError, match="no such source"):
        train(replace(recipe, data=replace(recipe.data, weights={"c": 2})), data, tmp_path / "out")
    with pytest.raises(InputError, match="other tokens"):
        train(
            replace(recipe, loss=Loss(teacher=str(CONFIGS.parent / "expander/bundled_model"))), data, tmp_path / "out"
        )


def test_tensorboard_gets_the_loss_and_the_validation_accuracy(trained):
    (log,) = (trained / "training/logs").iterdir()
    content, logged = log.read_bytes(), set()
    while content:  # a record is its length, a checksum, an event and a checksum
        end = 12 + int.from_bytes(content[:8], "little")
        event, content = Event.FromString(content[12:end]), content[end + 4 :]
        logged |= {(value.tag, event.step) for value in event.summary.value}
    assert {("loss", 6), ("validation/site_accuracy", 0), ("validation/site_accuracy", 6)} <= logged


def test_the_card_of_a_distilled_descendant(recipe, data, trained, tmp_path):
    (tmp_path / "gold.txt").write_text("the {pt|patient} feels well\n")
    child = replace(
        recipe,
        model=Start(str(trained), int8=True),
        loss=Loss(teacher=str(trained)),
        card=Card(gold=(str(tmp_path / "gold.txt"),)),
    )
    train(child, data, tmp_path / "child")
    card = (tmp_path / "child/README.md").read_text()
    assert f"Fine-tuned from `{trained.name}` (weights `{load_model(trained).digest}`)" in card
    assert "> Trained from random weights for 6 steps" in card
    assert "distilled from" in card
    assert "| gold.txt | none |" in card
    assert r"| Ward \| notes | Model-written | Apache-2.0 |" in card
    assert "CC BY 4.0 **(unconfirmed)**" in card
    assert str(tmp_path.parent) not in card
    (tmp_path / "again.toml").write_text(card.split("```toml")[1].removesuffix("```\n"))
    again = load_recipe(tmp_path / "again.toml")
    assert (again.optimizer, again.batches, again.model.int8) == (child.optimizer, child.batches, True)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("train/*.toml")), ids=lambda path: path.name)
def test_shipped_recipes_are_valid(path):
    favoured = load_recipe(path).data.favoured_senses
    assert not favoured or Path(favoured).is_file()


@pytest.mark.parametrize("recorded", [True, False], ids=["vocabulary recorded", "vocabulary not recorded"])
def test_a_run_outlives_a_bundled_model_with_other_tokens(recipe, data, trained, tmp_path, monkeypatch, recorded):
    output, upgrade = tmp_path / "run", tmp_path / "upgrade"
    from_bundled = replace(recipe, model=Start("bundled"), optimizer=replace(recipe.optimizer, steps=2))
    monkeypatch.setattr("expander.t5.model.BUNDLED", trained)
    train(from_bundled, data, output)
    digest = load_model(output).digest
    if not recorded:
        path = output / "training" / "run.json"
        path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if "'s vocab" not in k}))

    upgrade.mkdir()
    deck = lay_out(data, "train", Data(), tmp_path / "deck")
    save_model(prune(load_model(trained), 100, deck, Dictionary([])), upgrade)
    monkeypatch.setattr("expander.t5.model.BUNDLED", upgrade)
    with pytest.raises(InputError, match="starting model's vocabulary" if recorded else "pass that one as --model"):
        train(from_bundled, data, output, finish=True)
    train(replace(from_bundled, model=Start(str(trained))), data, output, finish=True)
    assert load_model(output).digest == digest
