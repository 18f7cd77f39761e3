"""Swings up a pendulum by a real torque, with a circuit and with its classical twin."""

import libqrl as qrl

env = qrl.Env("Pendulum-v1")
policies = {
    "Circuit": qrl.Policy.for_env(env, seed=0),
    "Network": qrl.Policy.classical(env, seed=0),
}
for name, policy in policies.items():
    untrained = qrl.evaluate(policy, env).mean_return
    qrl.Trainer(policy, env, "sac", total_steps=8000, seed=0).train()
    trained = qrl.evaluate(policy, env).mean_return
    print(f"{name}, with {len(policy.params)} parameters: from {untrained:.0f} to {trained:.0f}")

hanging = [-1.0, 0.0, 0.5]  # the cosine and the sine of the angle, and its rate
(torque,) = policies["Circuit"].act(hanging)
print(f"Swinging through the bottom, the circuit applies {torque:.2f} N m")
