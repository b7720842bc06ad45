from w2h import kernels
from w2h.settings import Settings
from w2h.training import precompiling
from w2h.training.recipes import resolve
from w2h.training.trainer import Trainer


def test_the_kernel_that_is_compiled_ahead_is_the_one_that_training_needs(corpus):
    precompiling.compile_default_kernel()
    compiled = set(kernels.train_chunks.signatures)
    trainer = Trainer(corpus, resolve(Settings(), corpus.counts), threads=1)
    trainer.run_kernel(trainer.visits(0, 1))
    assert set(kernels.train_chunks.signatures) == compiled
