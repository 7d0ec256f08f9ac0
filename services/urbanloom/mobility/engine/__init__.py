"""The built-in engine: MATSim's rules, in numba.

run.py holds the loop of days. Each day, routing.py routes the plans, qsim.py moves the cars,
scoring.py scores the day, and replanning.py picks or makes the next day's plans. adaptation.py
works out how a settled day responds to changes of the streets.
"""
