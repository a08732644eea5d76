"""The bearings under a sensor: how users name them, and the rates at which their defects are struck."""

from agent.diagnosis.bearings.designations import Estimate
from agent.diagnosis.bearings.geometry import Bearing
from agent.diagnosis.bearings.parse import parse_bearing, parse_bearings

__all__ = ["Bearing", "Estimate", "parse_bearing", "parse_bearings"]
