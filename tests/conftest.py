"""Hypothesis is derandomised. Pass --hypothesis-profile=explore to try many fresh examples."""

from hypothesis import HealthCheck, settings

COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}

settings.register_profile("fixed", derandomize=True, max_examples=60, **COMMON)
settings.register_profile("explore", derandomize=False, max_examples=400, **COMMON)
settings.load_profile("fixed")
