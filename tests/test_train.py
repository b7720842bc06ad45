import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import DIM, ROOT, W2H, build, contents, refused, run, write

import w2h
from w2h.cli.generated import World
from w2h.io.folders import Folder
from w2h.io.outputs import claim
from w2h.settings import Settings
from w2h.train import Word2Hyp
from w2h.training.recipes import RECIPES, resolve
from w2h.training.trainer import Trainer

QUICK = {"dim": DIM, "epochs": 2, "threads": 1, "fit": False}
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def call_at(share, action):
    """Return a progress callback that calls `action` once this share of training is done."""

    def callback(progress):
        if progress.stage == "training" and progress.done >= share * progress.total:
            action()

    return callback


def crash():
    raise ZeroDivisionError


def leave_unfinished_run(corpus, **options):
    with pytest.raises(ZeroDivisionError):
        w2h.train_model(corpus, "model", **QUICK | options, checkpoint_every=0, progress=call_at(0.05, crash))


def trainer_for(corpus, threads=1, rows=0, **settings):
    return Trainer(corpus, resolve(Settings(**settings), corpus.counts), threads, rows)


@pytest.mark.parametrize(("arch", "vectors"), list(product(["skipgram", "cbow"], ["posterior", "evidence"])))
@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_every_model_learns(corpus, recipe, arch, vectors):
    model = w2h.train_model(
        corpus, "model", **QUICK | {"threads": 2}, recipe=recipe, arch=arch, vectors=vectors, sample=1e-3
    )
    summed_losses, pairs = model.arrays["losses"].T
    losses = summed_losses / pairs
    assert losses[-10:].mean() < min(losses[0], 0.42)  # guessing the share of positives gives 0.45
    assert np.array_equal(model.stored.vectors.matrix, model.arrays[vectors])
    assert np.array_equal(model.vectors(), model.stored.vectors.matrix) == (recipe == "paper")
    assert np.array_equal(w2h.load("model", raw=True).vectors(), model.stored.vectors.matrix)


def test_the_bare_training_loop_gives_the_models_vectors(corpus, model):
    settings = resolve(Settings(dim=DIM, sample=1e-3), corpus.counts)
    trained = Word2Hyp(corpus, settings, RECIPES["default"], threads=1).train()
    assert np.array_equal(trained.posterior.astype(np.float16), model.arrays["posterior"])
    assert np.array_equal(trained.evidence.astype(np.float16), model.arrays["evidence"])


def test_rare_hyponyms_are_less_abstract_than_their_hypernyms(model, corpus, world):
    def accuracy(model):
        abstractness = dict(model.abstractness(min_count=0))
        count = dict(zip(model.words, model.counts, strict=True))
        pairs = [
            (word, hypernym)
            for word in world.parent
            for hypernym in world.above(word)
            if 2 * count[word] < count[hypernym]
        ]
        assert len(pairs) > 100
        return np.mean([abstractness[word] < abstractness[hypernym] for word, hypernym in pairs])

    assert accuracy(model) > 0.8
    assert accuracy(w2h.train_model(corpus, "paper", **QUICK, recipe="paper")) < 0.5


def test_the_papers_recipe_starts_as_word2vec_does(corpus):
    settings = resolve(Settings(recipe="paper", dim=DIM), corpus.counts)
    assert settings.alpha == 0.025
    assert settings.sample == 1e-3
    assert settings.epochs == 5
    start = Trainer(corpus, settings, 1).trained()
    assert 0.49 / DIM < np.abs(start.posterior).max() <= 0.5 / DIM
    assert not start.evidence.any()


def test_a_seed_gives_the_same_bytes_in_any_process(model, corpus):
    run("train", "--corpus", corpus.path, "--out", "again", "--dim", DIM, "--sample", 1e-3, "--threads", 1)
    assert contents("again") == contents(model.path)
    other = w2h.train_model(corpus, "other", **QUICK | {"epochs": None}, sample=1e-3, seed=2)
    assert not np.array_equal(other.stored.vectors.matrix, model.stored.vectors.matrix)


def test_the_start_and_the_scale_of_the_loss_ignore_the_threads(corpus):
    serial = trainer_for(corpus, threads=1, dim=DIM)
    parallel = trainer_for(corpus, threads=2, dim=DIM)
    assert np.array_equal(serial.weights.inputs, parallel.weights.inputs)
    assert serial.step() == pytest.approx(parallel.step(), rel=0.1)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")  # forking after threads is the point
def test_a_forked_child_can_train(corpus, model):
    if "fork" not in multiprocessing.get_all_start_methods():
        pytest.skip("needs fork")
    options = QUICK | {"threads": 2}
    child = multiprocessing.get_context("fork").Process(
        target=w2h.train_model, args=(corpus, "model"), kwargs=options, daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert len(w2h.load("model")) == len(model)


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_that_resumes_to_the_same_bytes(corpus, number):
    w2h.train_model(corpus, "unbroken", **QUICK)
    before = signal.getsignal(number)
    with pytest.raises(w2h.Interrupted, match="`resume=`"):
        w2h.train_model(corpus, "model", **QUICK, progress=call_at(0.02, lambda: signal.raise_signal(number)))
    assert signal.getsignal(number) == before
    assert not Path("model").exists()

    command = ["train", "--corpus", corpus.path, "--out", "model"]
    assert "unfinished run" in refused(*command)
    assert "--dim 20, not 30" in refused(*command, "--resume", "--dim", 30)
    run(*command, "--resume", "--no-fit")
    assert contents("model") == contents("unbroken")
    assert not Path("model.checkpoint").exists()


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_fitting_keeps_the_old_model_and_the_checkpoint(corpus, model, number):
    def signal_while_fitting(progress):
        if progress.stage.startswith("fitting"):
            signal.raise_signal(number)

    shutil.copytree(model.path, "model")
    options = QUICK | {"fit": True, "force": True}
    with pytest.raises(w2h.Interrupted, match="`resume=`"):
        w2h.train_model(corpus, "model", **options, progress=signal_while_fitting)
    assert contents("model") == contents(model.path)
    assert w2h.train_model(corpus, "model", resume=True).scorers[0] == "calibrated"
    assert contents("model") == contents(w2h.train_model(corpus, "unbroken", **options).path)


def test_no_folder_is_renamed_while_its_files_are_mapped(corpus, model, labelled, monkeypatch):
    def rename(source, target, rename=Path.rename):
        mapped = [area.path for area in psutil.Process().memory_maps()]
        assert not [name for name in mapped if name.startswith(f"{source.resolve()}/")]
        return rename(source, target)

    shutil.copytree(model.path, "model")
    monkeypatch.setattr(Path, "rename", rename)
    leave_unfinished_run(corpus, base="model", force=True)
    w2h.train_model(corpus, "model", resume=True, checkpoint_every=0)
    w2h.fit_model("model")
    assert w2h.fit_map(labelled, "model", "model", force=True).scorers[0] == "mapped"


def test_the_last_checkpoint_outlives_a_forced_start_and_a_divergence(corpus):
    leave_unfinished_run(corpus)
    before = contents("model.checkpoint")
    with pytest.raises(ZeroDivisionError):
        w2h.train_model(corpus, "model", **QUICK, seed=2, force=True, progress=call_at(0, crash))
    with pytest.raises(w2h.DivergedError):
        w2h.train_model(corpus, "model", **QUICK, alpha=1000.0, force=True)
    assert contents("model.checkpoint") == before


def test_one_odd_chunk_is_no_divergence(corpus):
    trainer = trainer_for(corpus, dim=DIM, epochs=50)
    half = trainer.schedule.length // 2
    trainer.position = half
    trainer.losses[:50] = (40_000, 100_000)  # a loss of 0.4 a pair
    odd_totals = np.array([[3000.0, 1000.0]])
    trainer.train_slice = lambda: (trainer.visits(half, half + 1), odd_totals)
    assert trainer.step() == 3
    trainer.losses[:50, 0] *= 3
    with pytest.raises(w2h.DivergedError, match="guessing"):
        trainer.step()


def test_training_leaves_the_programs_own_numba_as_it_was(corpus, model):
    script = f"""
import numba, w2h
w2h.train_model({str(corpus.path)!r}, "model", **{QUICK})
assert numba.config.THREADING_LAYER == "default"
assert numba.get_num_threads() == numba.config.NUMBA_NUM_THREADS
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_asking_for_too_many_threads_gives_a_notice(corpus):
    options = ["--corpus", corpus.path, "--dim", DIM, "--epochs", 1, "--no-fit", "--threads", 1000]
    assert "of 1000 threads" in run("train", *options).stderr


@posix
def test_the_command_stops_on_sigterm_with_one_line(corpus):
    options = ["--corpus", corpus.path, "--out", "model", "--dim", str(DIM), "--epochs", "9999"]
    command = [*W2H, "train", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        shown = ""
        while "training" not in shown and process.poll() is None:
            shown += process.stderr.read(1)
        time.sleep(0.1)
        process.terminate()
        rest = process.stderr.read()
    assert process.returncode == 143
    assert "words/s" in rest
    assert rest.endswith("go on with --resume\n")
    assert Folder(Path("model.checkpoint"), "checkpoint").meta["position"] > 0


@posix
def test_kills_at_random_moments_lose_nothing(text):
    script = ROOT / "benchmarks" / "kills.py"
    command = [sys.executable, script, "work", text, "--kills", "4", "--dim", str(DIM)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "4 kills" in result.stdout
    assert "fitting" in result.stdout


def test_a_death_between_the_two_renames_leaves_the_old_model(model, corpus):
    shutil.copytree(model.path, ".model.old")
    Path(".model.w2h.new").mkdir()
    assert w2h.load("model").words == model.words
    with pytest.raises(w2h.OutputError, match="`force=`"):
        w2h.train_model(corpus, "model", **QUICK)
    assert contents("model") == contents(model.path)


@posix
def test_a_full_disk_leaves_the_last_model_and_checkpoint(model, corpus):
    import resource

    shutil.copytree(model.path, "model")
    leave_unfinished_run(corpus, force=True)
    model_before = contents("model")
    checkpoint_before = contents("model.checkpoint")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    command = ["train", "--corpus", corpus.path, "--out", "model", "--resume"]
    for options in (["--checkpoint-every", 0], []):
        result = run(*command, *options, status=1, preexec_fn=limit_file_size)
        assert "cannot write" in result.stderr.splitlines()[-1]
        assert contents("model") == model_before
        assert contents("model.checkpoint") == checkpoint_before


def test_resume_refuses_a_rebuilt_corpus_and_a_missing_checkpoint(world):
    corpus = build(world.lines(9000))
    with pytest.raises(w2h.InputError, match="no checkpoint"):
        w2h.train_model(corpus, "model", resume=True)
    leave_unfinished_run(corpus)
    with pytest.raises(w2h.InputError, match="not the corpus"):
        w2h.train_model(build(world.lines(9000)), "model", resume=True)


def test_outputs_are_replaced_only_with_force_and_only_if_w2h_wrote_them(model, corpus):
    shutil.copytree(model.path, "model")
    Path("papers").mkdir()
    write("papers/thesis.txt", "mine")
    for out, force, reason in [
        ("model", False, "`force=`"),
        ("papers", True, "not a w2h model"),
        (corpus.path, True, "not a w2h model"),
        ("papers/thesis.txt/model", True, "cannot write"),
    ]:
        with pytest.raises(w2h.OutputError, match=reason):
            w2h.train_model(corpus, out, **QUICK, force=force, progress=lambda _: crash())
    write("model/notes.txt", "mine")
    with pytest.raises(w2h.OutputError, match="notes.txt"):
        w2h.train_model(corpus, "model", **QUICK, force=True)
    Path("model/notes.txt").unlink()
    assert w2h.train_model(corpus, "model", **QUICK, force=True).scorers == ["entail"]
    assert contents("papers") == {"thesis.txt": b"mine"}


def test_two_runs_on_one_output_are_refused(corpus):
    with claim(Path("model"), "model", force=False):
        assert "another run" in refused("train", "--corpus", corpus.path, "--out", "model", "--force")


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_diverging_rate_saves_nothing(corpus, recipe):
    with pytest.raises(w2h.DivergedError, match="`alpha=`"):
        w2h.train_model(corpus, "model", **QUICK, recipe=recipe, alpha=1000.0)
    assert not list(Path().glob("model*"))


def test_a_loss_worse_than_guessing_stops_the_default_recipe_but_not_the_papers_slow_start(
    corpus, monkeypatch
):
    monkeypatch.setattr("w2h.training.trainer._WARM_UP_VISITS", 0)
    with pytest.raises(w2h.DivergedError, match="guessing"):
        w2h.train_model(corpus, "model", **QUICK, alpha=30.0)
    slow_model = w2h.train_model(corpus, "model", **QUICK, recipe="paper", alpha=1e-5)
    loss, pairs = slow_model.arrays["losses"].sum(axis=0)
    assert loss / pairs > 0.7


@pytest.mark.parametrize(
    "option",
    [
        "--dim=0",
        "--dim=5000",
        "--window=-1",
        "--negative=0",
        "--epochs=0",
        "--alpha=nan",
        "--sample=2",
        "--threads=0",
        "--seed=-1",
        "--arch=glove",
    ],
)
def test_a_nonsensical_setting_is_one_line(corpus, option):
    assert option.partition("=")[0] in refused("train", "--corpus", corpus.path, option)


def test_matrices_larger_than_memory_are_refused_with_the_estimate(corpus):
    with pytest.raises(w2h.SettingsError, match=r"need 32768\.0 GB"):
        trainer_for(corpus, rows=10**9, dim=4096)


def edit_manifest(**changes):
    manifest = json.loads(Path("model/model.json").read_text())
    write("model/model.json", json.dumps(manifest | changes))


def flip_a_bit():
    data = bytearray(Path("model/posterior.npy").read_bytes())
    data[1000] ^= 1
    write("model/posterior.npy", bytes(data))


class Trap:
    """Creates a file named "sprung" if it is ever unpickled."""

    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda: os.truncate("model/evidence.npy", 500), "damaged"),
        (lambda: os.truncate("model/vocab.txt", 500), "damaged"),
        (lambda: os.truncate("model/model.json", 50), "damaged"),
        (lambda: os.remove("model/counts.npy"), "damaged"),
        (lambda: write("model/model.json", '{"format_version": 1}'), "damaged"),
        (flip_a_bit, "posterior.npy has changed"),
        (lambda: edit_manifest(format_version=99), "upgrade w2h"),
        (lambda: edit_manifest(scorer="entail"), "model.json has changed"),
        (lambda: edit_manifest(format_version=1, scorer="entail"), "model.json has changed"),
        (lambda: write("model/posterior.npy", pickle.dumps(Trap())), "damaged"),
        (lambda: np.save("model/posterior.npy", np.array([Trap()])), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(model, damage, reason):
    shutil.copytree(model.path, "model")
    damage()
    with pytest.raises(w2h.InputError, match=reason):
        w2h.load("model").score("cat", "animal", "entail")
    assert not Path("sprung").exists()


def test_a_damaged_corpus_is_refused(corpus):
    shutil.copytree(corpus.path, "corpus")
    np.load("corpus/tokens.npy", "r+")[5] = 10**9
    assert "tokens.npy has changed" in refused("train", "--corpus", "corpus")


def test_continuing_adds_words_and_keeps_the_old(model, world):
    old_word = next(word for word in world.kinds["tree"] if model.stored.sentences.get(word, "tree"))
    lines = [line.replace(" cat ", " ocelot ") for line in World(1).lines(20_000)]
    lines += ["The ocelot is a kind of mammal."] * 3
    corpus = build([line for line in lines if old_word not in line], patterns="en")
    grown = w2h.train_model(corpus, "grown", base=model.path, threads=1, epochs=2)
    assert "ocelot" not in model
    assert set(grown.words) == {*model.words, *corpus.words}
    assert np.array_equal(
        grown.stored.vectors.matrix[grown.lexicon.row(old_word)],
        model.stored.vectors.matrix[model.lexicon.row(old_word)],
    )
    assert grown.counts.sum() == model.counts.sum() + corpus.counts.sum()

    sentences = grown.stored.sentences
    assert sentences.get(old_word, "tree") == model.stored.sentences.get(old_word, "tree")
    new_sentences = sentences.get("ocelot", "mammal") + sentences.get("ocelot", "animal")
    assert new_sentences
    assert all("ocelot" in sentence for sentence in new_sentences)
    for word in ("ocelot", old_word):
        assert grown.hypernyms(word, 1)[0].word in ("mammal", "animal", "tree", "plant")

    leave_unfinished_run(corpus, base=model.path)
    w2h.train_model(corpus, "model", resume=True)
    assert contents("model") == contents("grown")
    with pytest.raises(w2h.SettingsError, match="`dim=` 20, not 50"):
        w2h.train_model(corpus, "other", base=model.path, dim=50)
    with pytest.raises(w2h.InputError, match="`tokenizer=` words"):
        w2h.train_model(build(lines, tokenizer="whitespace"), "other", base=model.path)
