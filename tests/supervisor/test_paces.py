import numpy as np
import pytest

from mpcsim.plant.constants import constants, layer_table
from mpcsim.supervisor.paces import Paces

WEAR = np.arange(101.0)[None]


@pytest.fixture
def paces(column):
    scenario = column(("granite", 50), ("gneiss", 50))
    return Paces(constants(scenario), 99.5 - np.arange(100), layer_table(scenario))


def test_before_any_wear_the_tables_stand_and_two_layers_halve_the_variance(paces):
    wear, doubt = paces.applied(WEAR, 0)
    assert wear == pytest.approx(WEAR)
    assert doubt == pytest.approx(1.8 * 0.15 / np.sqrt(2))


def test_the_paces_are_a_normal_distributions_conditional_means(paces):
    paces.record(10, met=30, planned=20, length_m=20)
    site, layer, noise = 0.15**2, (1.8 * 0.15) ** 2, (1.8 * 0.1) ** 2 * 4 / 20
    same, other = 1.5 ** (np.array([site + layer, site]) / (site + layer + noise))
    wear, doubt = paces.applied(WEAR, 20)
    assert np.diff(wear[0]) == pytest.approx(np.repeat([same, other], 50))
    assert doubt < 1.8 * 0.15 * 50 / 80
