"""Thompson sampling: choose the offer that is best under one draw from each posterior."""

import numpy as np

import bayesfast as bf

ROUNDS, OFFERS, TRAITS = 4000, 4, 5
NOISE_SD = 0.5


def new_model() -> bf.BayesianRidge:
    """A prior that is given in full can be drawn from before any data."""
    model = bf.BayesianRidge(prior_precision=1.0, noise_precision=NOISE_SD**-2, fit_intercept=False)
    return model.partial_fit(np.empty((0, TRAITS)), np.empty(0))


def main() -> None:
    rng = np.random.default_rng(0)
    effects = rng.normal(size=(OFFERS, TRAITS))
    models = [new_model() for _ in range(OFFERS)]
    regrets = np.empty((ROUNDS, 2))
    for visit in range(ROUNDS):
        visitor = np.append(1.0, rng.normal(size=TRAITS - 1))  # the 1 stands for the intercept
        offer = np.argmax([model.posterior_.sample(1, rng)[0] @ visitor for model in models])
        rewards = effects @ visitor
        models[offer].partial_fit([visitor], [rng.normal(rewards[offer], NOISE_SD)])
        regrets[visit] = rewards.max() - rewards[offer], rewards.max() - rewards.mean()

    print("Reward lost per visit, against always making the best offer\n")
    print(f"{'visits':>12}  {'Thompson':>8}  {'at random':>9}")
    for start, end in [(0, 40), (40, 400), (400, ROUNDS)]:
        thompson, at_random = regrets[start:end].mean(axis=0)
        print(f"{f'{start + 1} to {end}':>12}  {thompson:8.3f}  {at_random:9.3f}")


if __name__ == "__main__":
    main()
