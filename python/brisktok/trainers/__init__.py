"""Trainers, which say what kind of model to learn from a corpus and how large to make it."""

from ._parity import ParityBpeTrainer
from ._trainers import BpeTrainer, Trainer, UnigramTrainer, WordLevelTrainer, WordPieceTrainer

__all__ = [
    "BpeTrainer",
    "ParityBpeTrainer",
    "Trainer",
    "UnigramTrainer",
    "WordLevelTrainer",
    "WordPieceTrainer",
]

# Pickles name a class by its module, so that has to be the public one.
for _name in __all__:
    globals()[_name].__module__ = __name__
