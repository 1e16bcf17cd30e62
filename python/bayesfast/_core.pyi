from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar, TypeAlias, final

from ._arguments import Floats
from ._input import Matrix, Schema
from ._input.matrix import Array

_Prior: TypeAlias = float | Floats
_Gamma: TypeAlias = tuple[float, float]
# Columns, intercept, forgetting and prior mean.
_Common: TypeAlias = tuple[int, bool, float, _Prior]
# X, the class indices, the weights and the offsets.
_Rows: TypeAlias = tuple[Matrix, Array, Array | None, Array | None]

__version__: str

def instruction_set() -> str: ...
def class_probabilities(posterior: Gaussian, x: Matrix, averaged: bool) -> Floats: ...
def class_probabilities_of_draws(values: Floats, classes: int, x: Matrix) -> Floats: ...
def diagnose(draws: Floats) -> dict[str, Floats]: ...
def metropolis_hastings(
    log_density: object,
    starts: Floats,
    proposal: Callable[[int, Floats], tuple[Floats, float]] | None,
    request: SimpleNamespace,
) -> dict[str, Any]: ...
def predict_draws(values: Floats, x: Matrix) -> Floats: ...
def probabilities(log_odds: Floats) -> Floats: ...
def quantiles_of_draws(values: Floats, x: Matrix, tail: float) -> Floats: ...

def fit_ard(
    summary: Summary,
    least_gain: float | None,
    hyperpriors: tuple[_Gamma, _Gamma],
    search: tuple[bool, float, int],
) -> dict[str, Any]: ...
def fit_relevance_vectors(
    data: tuple[Matrix, Array, Array | None],
    kernel: Kernel | None,
    classify: bool,
    search: tuple[bool, float, int],
) -> dict[str, Any]: ...
def take_transposed(x: Matrix, rows: list[int] | None, columns: list[int] | None) -> Floats: ...

@final
class Kernel:
    def __new__(
        cls,
        data: tuple[Matrix, Array, Array | None],
        name: str,
        gamma: float | str,
        degree: int,
        constant: float,
    ) -> Kernel: ...
    def evaluate(self, z: Matrix, x: Matrix) -> Floats: ...
    def to_state(self) -> dict[str, Any]: ...
    @staticmethod
    def from_state(state: dict[str, Any]) -> Kernel: ...

@final
class Gaussian:
    @property
    def parameters(self) -> int: ...
    def mean(self) -> Floats: ...
    def deviations(self) -> Floats: ...
    def covariance(self) -> Floats: ...
    def colour(self, normals: Floats) -> None: ...
    def predict(self, x: Matrix) -> Floats: ...
    def predict_with_scale(
        self, x: Matrix, added_variance: float, factor: float
    ) -> list[Floats]: ...
    def joint(self, x: Matrix) -> Floats: ...
    def to_state(self) -> dict[str, Any]: ...
    @staticmethod
    def from_state(state: dict[str, Any]) -> Gaussian: ...

@final
class LinearSettings:
    @staticmethod
    def normal_gamma(
        common: _Common, prior_strength: _Prior | None, noise_prior: _Gamma, /
    ) -> LinearSettings: ...
    @staticmethod
    def ridge(
        common: _Common,
        prior: tuple[_Prior | None, _Gamma],
        noise: tuple[float | None, _Gamma],
        standardize: bool,
        search: tuple[str, float, int],
        /,
    ) -> LinearSettings: ...

@final
class Summary:
    rows: int
    weight: float
    def __new__(cls, x: Matrix, y: Array, weights: Array | None, forgetting: float) -> Summary: ...
    def moments(self) -> tuple[Floats, Floats]: ...
    def merged(self, later: Summary) -> Summary: ...
    def rearranged(self, sources: list[int | None]) -> Summary: ...
    def to_state(self) -> dict[str, Any]: ...
    @staticmethod
    def from_state(state: dict[str, Any]) -> Summary: ...

@final
class LinearModel:
    def __new__(cls, settings: LinearSettings, summary: Summary) -> LinearModel: ...
    def with_settings(self, settings: LinearSettings) -> LinearModel: ...
    def update(self, x: Matrix, y: Array, weights: Array | None) -> None: ...
    def posterior(self, schema: Schema) -> LinearPosterior: ...
    def to_state(self) -> dict[str, Any]: ...
    @staticmethod
    def from_state(state: dict[str, Any]) -> LinearModel: ...

@final
class LinearPosterior:
    coefficients: Gaussian
    noise_scale: float
    noise_precision: float
    degrees_of_freedom: float
    noise_gamma: _Gamma | None
    log_evidence: float
    iterations: int
    converged: bool
    prior_precision: Floats

@final
class Family:
    LOGIT: ClassVar[Family]
    PROBIT: ClassVar[Family]
    @staticmethod
    def softmax(classes: int) -> Family: ...
    def log_odds(
        self, posterior: Gaussian, x: Matrix, offset: Array | None, approximation: str
    ) -> Floats: ...
    def log_odds_of_draws(
        self, values: Floats, x: Matrix, offset: Array | None, approximation: str
    ) -> Floats: ...

@final
class Classifier:
    def __new__(
        cls,
        family: Family,
        design: tuple[Schema, bool, bool],
        prior: tuple[_Prior, _Prior | None, bool],
        search: tuple[str, float, int],
        /,
    ) -> Classifier: ...
    def fit(self, rows: _Rows, request: SimpleNamespace | None) -> dict[str, Any]: ...
    def fit_remote(
        self, ask: Callable[[Question], Answer], request: SimpleNamespace | None
    ) -> dict[str, Any]: ...
    def update(self, previous: Gaussian | None, rows: _Rows) -> dict[str, Any]: ...

@final
class Question:
    def answer(self, rows: _Rows) -> Answer: ...

@final
class Answer:
    def __add__(self, other: Answer) -> Answer: ...
