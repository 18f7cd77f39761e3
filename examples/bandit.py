"""Trains a photonic circuit to find the best arm of a bandit in each of four contexts."""

import numpy as np

import libqrl as qrl

# The probability that an arm pays, a row a context.
payouts = np.array(
    [
        [0.1, 0.2, 0.8, 0.3],
        [0.8, 0.3, 0.1, 0.2],
        [0.2, 0.1, 0.3, 0.8],
        [0.3, 0.8, 0.2, 0.1],
    ]
)
env = qrl.Env.bandit(payouts)
policy = qrl.Policy.photonic(env, seed=0)
history = qrl.Trainer(policy, env, seed=0).train()
print(f"Regret {history.regret:.0f} after {history.episodes} pulls")

for context, one_hot in enumerate(np.eye(len(payouts))):
    best = payouts[context].argmax()
    print(f"Context {context}: pulls arm {policy.act(one_hot)}; the best is {best}")
