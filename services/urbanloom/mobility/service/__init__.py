"""The mobility service's RPCs."""

from urbanloom.mobility.service.population import build_network, fit, synthesise
from urbanloom.mobility.service.simulation import analyse, simulate
from urbanloom.mobility.service.sweeps import sweep, trial

__all__ = ["analyse", "build_network", "fit", "simulate", "sweep", "synthesise", "trial"]
