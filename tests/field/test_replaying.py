import numpy as np
import pytest
from sklearn.metrics import r2_score

import mpcsim
from mpcsim.field.bank import predict_rows
from mpcsim.field.log import Log


def another_law(rows=400):
    """Gehring's linear law in drifting rock, with 2% noise: not the law that the ELM was prepared on."""
    rng = np.random.default_rng(0)
    force, speed = 900 * np.exp(0.15 * rng.normal(size=rows)), 5 * np.exp(0.1 * rng.normal(size=rows))
    cut = force / 200 / np.exp(np.cumsum(0.01 * rng.normal(size=rows)))
    noise = 1 + 0.02 * rng.normal(size=(2, rows))
    return Log(speed, force, 0.03 * force * np.sqrt(cut) * noise[0], 0.06 * cut * speed * noise[1])


def test_a_row_is_predicted_before_it_is_learned():
    log = another_law(80)
    inputs, outputs = np.c_[log.speed_rpm, log.force_kn], np.c_[log.rate_m_h, log.torque_knm]
    before = predict_rows(inputs, outputs)
    outputs[50:] *= 1.1
    inputs[51:] *= 0.7
    after = predict_rows(inputs, outputs)
    np.testing.assert_array_equal(before[:51], after[:51])
    assert (before[51] != after[51]).all()


def test_units_do_not_matter():
    log = another_law(80)
    inputs, outputs = np.c_[log.speed_rpm, log.force_kn], np.c_[log.rate_m_h, log.torque_knm]
    np.testing.assert_allclose(predict_rows(inputs * [20, 0.1], outputs * 37), 37 * predict_rows(inputs, outputs), 1e-6)


def test_it_learns_another_law_down_to_the_noise():
    log = another_law()
    result = mpcsim.replay(log)
    for name, column in (("torque", "torque_knm"), ("rate", "rate_m_h")):
        logged, predicted = getattr(log, column), result.table[f"predicted_{column}"].to_numpy()
        assert np.std(predicted[200:] / logged[200:]) < 0.035
        assert result.summary[name]["r2"] == pytest.approx(r2_score(logged[200:], predicted[200:]))
        assert result.summary[name]["persistence_r2"] == pytest.approx(r2_score(logged[200:], logged[199:-1]))


def test_a_channel_that_stands_still_has_no_r2():
    summary = mpcsim.replay(Log(*np.full((4, 60), 3.0))).summary
    assert summary["torque"]["r2"] is None
    assert summary["torque"]["rmse"] < 0.05


@pytest.mark.parametrize(("value", "rows", "message"), [(0.0, 60, "no row with"), (3.0, 5, "at least 20")])
def test_a_log_with_too_little_cutting_is_refused(value, rows, message):
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.replay(Log(*np.full((4, rows), value)))


@pytest.mark.parametrize("name", ["tbm-plc-log", "forge-drilling", "jilin-cycles"])
def test_it_beats_the_last_value_on_measured_logs(measured, name):
    summary = mpcsim.replay(measured(name)).summary
    for output in ("torque", "rate"):
        assert summary[output]["r2"] > summary[output]["persistence_r2"]
    if name == "jilin-cycles":
        assert summary["torque"]["r2"] > 0.86
        assert summary["rate"]["r2"] > 0.42
