"""The headline cases again, as on a machine without AVX-512 and on one without a second core."""

from dataclasses import replace

from benches.case import Group
from benches.cases import linear, logistic, mcmc
from benches.cases.common import LINEAR, MILLION, NEWTON_CHOLESKY
from benches.isolation import Conditions

AVX2 = Conditions(
    {
        "BAYESFAST_SIMD": "avx2",
        "OPENBLAS_CORETYPE": "Haswell",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    }
)
ONE_THREAD = Conditions({"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}, one_core=True)

# Peers that are far behind on the whole machine are left out.
LINEAR_PEERS = (linear.INTELEX_RIDGE, linear.GRAM)
LOGISTIC_PEERS = (*logistic.LOGISTIC_PEERS[:2], NEWTON_CHOLESKY)
SHAPES = [(MILLION, 50), (MILLION, 10), (200_000, 200)]

HEADLINES = {
    "": [linear.linear(LINEAR, *shape, LINEAR_PEERS) for shape in SHAPES],
    "logistic ": [replace(logistic.logistic(*shape, 1), peers=LOGISTIC_PEERS) for shape in SHAPES],
    "random walk ": [replace(mcmc.random_walk(100_000, 20, steps=2_000, target=1), reference=None)],
    "MCMC ": [mcmc.against_point_estimate(50)],
}
CASES = tuple(
    replace(case, name=job + case.name, target=1, work=None, memory_share=None)
    for job, cases in HEADLINES.items()
    for case in cases
)

GROUPS = (
    Group("avx2", "Held to AVX2; intelex keeps its own AVX-512 kernels", CASES, AVX2),
    Group("one-thread", "Held to one thread", CASES, ONE_THREAD),
)
