"""NumPyro's NUTS in its default float32, one device a chain, compiled ahead of the clock."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.infer import MCMC, NUTS

from benches.case import Data, Trial
from benches.draws import summarise
from benches.priors import nuts_design

CHAINS = 4
numpyro.set_host_device_count(CHAINS)


def nuts(data: Data, unit_prior: bool = False) -> Trial:
    design = nuts_design(data.X, unit_prior)
    # XLA multiplies by the transposed layout about twice as fast.
    columns, y, precision = map(jnp.asarray, (design.X.T.copy(), data.y, design.precision))

    def potential(point: jax.Array) -> jax.Array:
        scores = point @ columns
        return jnp.sum(jax.nn.softplus(scores) - y * scores) + jnp.sum(precision * point**2) / 2

    def chain(key: jax.Array) -> jax.Array:
        # A dense mass matrix gave no more effective draws a second.
        kernel = NUTS(potential_fn=potential)
        sampler = MCMC(kernel, num_warmup=300, num_samples=1_000, progress_bar=False)
        sampler.run(key, init_params=jnp.zeros_like(precision))
        return sampler.get_samples()

    keys = jax.random.split(jax.random.PRNGKey(0), CHAINS)
    compiled = jax.pmap(chain).lower(keys).compile()
    return Trial(
        lambda: np.asarray(compiled(keys)), lambda draws: summarise(draws @ design.to_user)
    )
