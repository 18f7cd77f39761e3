"""Trains a 4-qubit policy to balance a pole, then saves, reloads and evaluates it."""

import libqrl as qrl

env = qrl.Env("CartPole-v0")
policy = qrl.Policy.for_env(env, seed=0)
history = qrl.Trainer(policy, env, seed=0).train()
if not history.solved:
    raise SystemExit(history.summary)
print(history.summary)

policy.save("cartpole.json")
controller = qrl.Policy.load("cartpole.json")
result = qrl.evaluate(controller, env, episodes=1000, seed=1)
print(f"Mean return {result.mean_return:.1f}; {result.attraction_rate:.1%} kept the pole up")

leaning = [0.0, 0.0, 0.05, 0.0]
print("With the pole leaning right, it pushes", ["left", "right"][controller.act(leaning)])
