"""Disjoint ranges of seeds, so that nothing is scored on a raise that it was tuned or trained on."""

SCORING_SEEDS = range(2**32)
TUNING_SEEDS = range(2**32, 2**33)
TRAINING_SEEDS = range(2**33, 2**34)
