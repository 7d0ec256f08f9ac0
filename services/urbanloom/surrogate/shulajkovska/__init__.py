"""The inverse model of Shulajkovska, Smerkol, Dovgan and Gams (2023), and its scores.

"A machine-learning approach to a mobility policy proposal" goes from the wanted changes of the
KPIs to a start hour and a duration, and from all three to the areas to close.
"""
