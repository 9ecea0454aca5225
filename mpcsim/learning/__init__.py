"""Extreme learning machines and kernel machines as scikit-learn estimators.

The estimators load on first use, so that the filter, the activations and `KernelExpansion` need no scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mpcsim.learning.elm import ELMClassifier, ELMRegressor
    from mpcsim.learning.expansion import KernelExpansion
    from mpcsim.learning.kelm import KELMClassifier, KELMRegressor
    from mpcsim.learning.ksvm import KSVMClassifier
    from mpcsim.learning.online import OnlineELMRegressor

__all__ = [
    "ELMClassifier",
    "ELMRegressor",
    "KELMClassifier",
    "KELMRegressor",
    "KSVMClassifier",
    "KernelExpansion",
    "OnlineELMRegressor",
]

_MODULES = {
    "ELMClassifier": "elm",
    "ELMRegressor": "elm",
    "KELMClassifier": "kelm",
    "KELMRegressor": "kelm",
    "KSVMClassifier": "ksvm",
    "KernelExpansion": "expansion",
    "OnlineELMRegressor": "online",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
