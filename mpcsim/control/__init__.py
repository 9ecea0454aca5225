"""The controllers and the surrogate."""

from mpcsim.control.base import Controller
from mpcsim.control.loading import make_controller

__all__ = ["Controller", "make_controller"]
