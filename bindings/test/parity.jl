# Trains as parity.c does, and prints the same lines.
using LibQRL

function train(policy, env, algorithm)
    trainer = Trainer(policy, env; algorithm, seed = typemax(UInt64) - 1, gamma = 0.97)
    foreach(_ -> step!(trainer), 1:8)
    println(join(string.(reinterpret(UInt64, policy.params); base = 16, pad = 16)))
end

for algorithm in (:natural, :regqpg)
    env = Env("CartPole-v0"; noise = 0.1, start = (pole_velocity = (-0.5, 0.25),))
    train(Policy(env; seed = 3), env, algorithm)
end

env = bandit([0.1 0.8 0.3; 0.7 0.2 0.4])
train(photonic_policy(env; seed = 3), env, :bandit)
