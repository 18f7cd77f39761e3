"""Trains a 4-qubit policy to catch a leaning pole, then saves, reloads and tests it."""

import libqrl as qrl


def test(label: str, policy: qrl.Policy) -> None:
    result = qrl.evaluate(policy, env)
    print(f"{label}: mean return {result.mean_return:.0f}; {result.attraction_rate:.0%} stay up")


env = qrl.Env("CartPole-v1", start={"pole_angle": (-0.15, 0.15), "cart_position": (-1, 1)})
policy = qrl.Policy.for_env(env, seed=0)
test("Untrained", policy)
history = qrl.Trainer(policy, env, total_steps=100_000, seed=0).train()
if not history.solved:
    raise SystemExit(history.summary)
print(history.summary)

policy.save("cartpole.json")
controller = qrl.Policy.load("cartpole.json")
test("Trained", controller)

leaning = [0.0, 0.0, 0.05, 0.0]
print("With the pole leaning right, it pushes", ["left", "right"][controller.act(leaning)])
