import numpy as np
import pytest

from sparring import SparringError
from sparring.adapters.exported import spaces
from sparring.core.actions import Compound, Discrete
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32"])
def test_an_observation_of_any_type_is_in_its_space(dtype):
    assert np.array([[0, 1]] * 3, dtype) in spaces.box(Field((2,), dtype), 3)


def test_a_compound_action_is_not_passed_off_as_a_box():
    action = Compound((Discrete(2), Discrete(3)), None, ())
    with pytest.raises(SparringError, match="action of crew is several choices"):
        spaces.action_space(GroupSpec("crew", ("a",), (Field((2,)),), action))
