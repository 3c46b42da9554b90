"""Output of the Santa Cruz semi-analytic model (Somerville et al. 2008, 2015)."""
