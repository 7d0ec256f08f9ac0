"""The model and the operators of Delgado-Enales et al., for reproducing their results."""
