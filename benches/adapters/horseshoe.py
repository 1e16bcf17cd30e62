"""The same horseshoe by NumPyro's NUTS: non-centred, from XᵀX, one device a chain, compiled."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro.infer import MCMC, NUTS

from benches.case import Answer, Array, Data, Trial
from benches.draws import summarise

CHAINS = 4
numpyro.set_host_device_count(CHAINS)


def nuts(data: Data) -> Trial:
    (rows, columns), means, scales = data.X.shape, data.X.mean(axis=0), data.X.std(axis=0)
    X, y = (data.X - means) / scales, data.y - data.y.mean()
    # About the least-squares fit, the sum of squares does not cancel in float32.
    fitted, residual = np.linalg.lstsq(X, y)[:2]
    gram, width = jnp.asarray(X.T @ X), 5 / ((columns - 5) * np.sqrt(rows - 1))

    def coefficients(point: jax.Array) -> jax.Array:
        """A point is log σ, log(τ/τ₀), each log λ and each standard normal."""
        return width * jnp.exp(point[0] + point[1] + point[2 : 2 + columns]) * point[2 + columns :]

    def potential(point: jax.Array) -> jax.Array:
        gap, logs = coefficients(point) - fitted, point[1 : 2 + columns]
        squares = (residual[0] + gap @ gram @ gap) * jnp.exp(-2 * point[0])
        priors = jnp.sum(jax.nn.softplus(2 * logs) - logs) + jnp.sum(point[2 + columns :] ** 2) / 2
        return (rows - 1) * point[0] + squares / 2 + priors

    def chain(key: jax.Array) -> tuple[jax.Array, jax.Array]:
        # At the default acceptance of 0.8, chains diverge and stick.
        kernel = NUTS(potential_fn=potential, target_accept_prob=0.95)
        sampler = MCMC(kernel, num_warmup=400, num_samples=600, progress_bar=False)
        sampler.run(key, init_params=jnp.zeros(2 + 2 * columns))
        points = sampler.get_samples()
        return jax.vmap(coefficients)(points), jnp.exp(points[:, 0])

    def read(result: tuple[Array, Array]) -> Answer:
        slopes, noise = np.asarray(result[0]) / scales, np.asarray(result[1])
        at_centre = np.random.default_rng(0).normal(data.y.mean(), noise / np.sqrt(rows))
        return summarise(np.dstack([at_centre - slopes @ means, slopes]))

    keys = jax.random.split(jax.random.PRNGKey(0), CHAINS)
    compiled = jax.pmap(chain).lower(keys).compile()
    return Trial(lambda: jax.block_until_ready(compiled(keys)), read)
