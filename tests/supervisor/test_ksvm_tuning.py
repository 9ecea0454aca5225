import numpy as np
import pytest

from mpcsim.errors import InputError
from mpcsim.supervisor.tuning import PAPER, fit_ksvm, rolling_scores, tune_ksvm


def days_of_windows(days=12):
    features = np.random.default_rng(0).standard_normal((days * 24, 2)) * [1000, 0.01]
    return features, (features[:, 0] > 500).astype(int), 3600.0 * np.arange(days * 24)


def test_tuning_beats_the_papers_settings_on_a_finer_pattern():
    features = np.random.default_rng(0).random((700, 2))
    labels = np.sin(9 * features[:, 0]) * np.sin(9 * features[:, 1]) > 0
    settings, _ = tune_ksvm(features[:300], labels[:300], np.arange(300) // 30, trials=12, folds=3)
    tuned, paper = (
        np.mean((fit_ksvm(features[:300], labels[:300], chosen).scores(features[300:]) > 0) == labels[300:])
        for chosen in (settings, PAPER)
    )
    assert tuned > paper + 0.15


def test_near_copies_of_a_window_cannot_earn_a_score_across_folds():
    rng = np.random.default_rng(0)
    events = np.repeat(np.arange(40), 5)
    features = rng.standard_normal((40, 8))[events] + 0.01 * rng.standard_normal((200, 8))
    labels = events % 2
    assert tune_ksvm(features, labels, np.arange(200), trials=3)[1] > 0.95
    assert tune_ksvm(features, labels, events, trials=3)[1] < 0.75


def test_tuning_repeats_quietly_and_starts_from_the_paper(capfd):
    features, labels, time_s = days_of_windows(4)
    data = features, labels, time_s // 86_400
    assert tune_ksvm(*data, trials=1)[0] == PAPER
    assert tune_ksvm(*data, trials=4, seed=2**32) == tune_ksvm(*data, trials=4, seed=2**32)
    assert capfd.readouterr().err == ""


def test_rolling_scores_come_from_the_span_before_and_nothing_else():
    features, labels, time_s = days_of_windows()
    scores = rolling_scores(features, labels, time_s, train_days=4)
    assert np.isnan(scores[:96]).all()
    assert np.mean((scores[96:] > 0) == labels[96:]) > 0.9
    for start in range(96, 288, 48):
        model = fit_ksvm(features[start - 96 : start], labels[start - 96 : start])
        np.testing.assert_allclose(scores[start : start + 48], model.scores(features[start : start + 48]))


def test_a_label_is_not_used_before_it_is_known():
    features, labels, time_s = days_of_windows(6)
    scores = rolling_scores(features, labels, time_s, train_days=4, known_s=time_s + 86_400)
    np.testing.assert_allclose(scores[96:], fit_ksvm(features[:72], labels[:72]).scores(features[96:]))


def test_a_span_with_no_replacement_keeps_the_model_before():
    features, labels, time_s = days_of_windows(6)
    labels[48:] = 0
    scores = rolling_scores(features, labels, time_s, train_days=2)
    np.testing.assert_allclose(scores[48:], fit_ksvm(features[:48], labels[:48]).scores(features[48:]))


def test_unusable_training_data_is_refused():
    features, labels, time_s = days_of_windows(3)
    with pytest.raises(InputError, match=r"found \[0\]"):
        fit_ksvm(features, 0 * labels)
    with pytest.raises(InputError, match="single group"):
        tune_ksvm(features, labels, labels)
    with pytest.raises(InputError, match=r"spans 2\.96 days"):
        rolling_scores(features, labels, time_s)
