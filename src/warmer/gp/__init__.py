"""Gaussian processes: the one that diffusion is, ordinary ones, and those on deformed inputs.

Equation numbers are those of Girdziušas and Laaksonen, "Gaussian processes of nonlinear diffusion
filtering" (IJCNN 2005).
"""
