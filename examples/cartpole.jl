# Trains a 4-qubit policy to balance a pole, then saves, reloads and evaluates it.
# After `make`, run: julia --project=bindings/julia examples/cartpole.jl
using LibQRL

env = Env("CartPole-v0")
policy = Policy(env; seed = 0)
history = train!(Trainer(policy, env; seed = 0))
history.solved || error(history.summary)
println(history)

save(policy, "cartpole.json")
controller = load(Policy, "cartpole.json")
result = evaluate(controller, env; episodes = 1000, seed = 1)
upright = round(100result.attraction_rate; digits = 1)
println("Mean return $(round(result.mean_return; digits = 1)); $upright% kept the pole up")

leaning = [0.0, 0.0, 0.05, 0.0]
println("With the pole leaning right, it pushes ", ("left", "right")[act(controller, leaning)])
