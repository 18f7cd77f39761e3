# Trains a 4-qubit policy to catch and balance a leaning pole, then saves, reloads and tests it.
# After `make`, run: julia --project=bindings/julia examples/cartpole.jl
using LibQRL

function test(label, policy)
    result = evaluate(policy, env)
    upright = round(Int, 100result.attraction_rate)
    println("$label: mean return $(round(Int, result.mean_return)); $upright% stay up")
end

env = Env("CartPole-v1"; start = (pole_angle = (-0.15, 0.15), cart_position = (-1, 1)))
policy = Policy(env; seed = 0)
test("Untrained", policy)
history = train!(Trainer(policy, env; total_steps = 100_000, seed = 0))
history.solved || error(history.summary)
println(history)

save(policy, "cartpole.json")
controller = load(Policy, "cartpole.json")
test("Trained", controller)

leaning = [0.0, 0.0, 0.05, 0.0]
println("With the pole leaning right, it pushes ", ("left", "right")[act(controller, leaning)])
