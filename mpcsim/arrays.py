"""Array types shared by the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

# A structured array, or one row of it. Compiled code reads the fields as attributes.
Record: TypeAlias = Any

# A float, an array or a CasADi symbol: the physical laws take all three.
Value: TypeAlias = Any
