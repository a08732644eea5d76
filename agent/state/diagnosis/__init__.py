"""What is stored of a sensor's diagnosis: its machine, its axes' judges, its announced status and its trend."""

from agent.state.diagnosis.format1 import migrate
from agent.state.diagnosis.live import load, store
from agent.state.diagnosis.structs import StoredDiagnosis

__all__ = ["StoredDiagnosis", "load", "migrate", "store"]
