"""What a model that averages over its prior's variances says when asked for its evidence."""


def missing_evidence(model: object) -> AttributeError:
    return AttributeError(
        f"This {type(model).__name__} has no log_evidence_: the integral over its prior's "
        "variances has no closed form, and draws give no reliable estimate of it. Compare models "
        "by loo(X, y) and bayesfast.compare."
    )


class WithoutEvidence:
    @property
    def log_evidence_(self) -> float:
        """Absent, since it has no closed form. Compare models by `loo`."""
        raise missing_evidence(self)
