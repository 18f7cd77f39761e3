# Trains a photonic circuit to find the best arm of a bandit in each of four contexts.
# After `make`, run: julia --project=bindings/julia examples/bandit.jl
using LibQRL

# The probability that an arm pays, a row a context.
payouts = [
    0.1 0.2 0.8 0.3
    0.8 0.3 0.1 0.2
    0.2 0.1 0.3 0.8
    0.3 0.8 0.2 0.1
]
env = bandit(payouts)
policy = photonic_policy(env; seed = 0)
history = train!(Trainer(policy, env; seed = 0))
println("Regret $(round(Int, history.regret)) after $(history.episodes) pulls")

contexts = axes(payouts, 1)
for context in contexts
    arm, best = act(policy, contexts .== context), argmax(payouts[context, :])
    println("Context $context: pulls arm $arm; the best is $best")
end
