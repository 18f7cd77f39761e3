function serialized(value)
    buffer = IOBuffer()
    serialize(buffer, value)
    deserialize(seekstart(buffer))
end

@testset "options" begin
    env = Env("CartPole-v0"; start = (pole_angle = (-0.01, 0.02),))
    given = (
        algorithm = :regqpg, optimizer = :adam, seed = typemax(UInt64), gamma = 0.5,
        keep_best = true, lipschitz = [1, 2, 3, 4], target_return = nothing,
        validation_env = copy(env),
    )
    @test Trainer(Policy(env), env; given...).options[keys(given)] == given
    @test_throws "unknown option learning_rat" Trainer(Policy(env), env; learning_rat = 1)
    @test_throws "pole_speed" Trainer(Policy(env), env; curriculum = [(pole_speed = (0, 1),)])

    curriculum = [(pole_velocity = (-width, width),) for width in (0.25, 0.5)]
    trainer = Trainer(Policy(env), env; curriculum, max_failures = 999)
    @test trainer.options.curriculum == [merge(env.start, stage) for stage in curriculum]
    @test trainer.options.max_failures == 999
    history = train!(trainer; progress = false)
    @test history.solved && [stage.index for stage in history.stages] == [1, 2]
    env.start = curriculum[1]
    @test evaluate(history.stages[1].policy, env).mean_return > 170
end

@testset "history and budget" begin
    env = Env("CartPole-v0")
    trainer = Trainer(Policy(env), env; batch_episodes = 2, max_episodes = 4, validate_every = 0)
    steps = [step!(trainer) for _ in 1:3]
    @test [step.finished for step in steps] == [false, true, true]
    set_budget!(trainer; max_episodes = 8)
    path, file = mktemp()
    history = redirect_stderr(() -> train!(trainer; progress = true), file)
    close(file)
    @test occursin(history.summary, read(path, String))
    @test history.mean_returns[1:3] == [step.mean_return for step in steps]
    @test history.cumulative_episodes == [2, 4, 6, 8]
    @test repr(trainer) == "Trainer(updates = 4, episodes = 8, solved = false)"
end

@testset "recorded episodes" begin
    # Adam's first step is the rate times the sign of the policy gradient.
    policy = Policy(Env("CartPole-v0"))
    observations, actions, to_go = reshape(sin.(1:12) / 5, 4, 3), [1, 2, 2], [2, 2, -3]
    weights = ((1:2) .== actions') .* to_go' ./ probabilities(policy, observations)
    slopes, before = gradient(policy, observations; weights)[1], policy.params
    trainer = Trainer(policy; algorithm = :regqpg, lipschitz = 0, gamma = 0.5, learning_rate = 0.01)
    ended = Episode(observations[:, 1:2], actions[1:2], [1, 2])
    cut = Episode(observations[:, 3:3], actions[3:3], [-3]; truncated = true)
    @test update!(trainer, [ended, cut]).steps == 3
    clear = abs.(slopes) .> 1e-3
    @test count(clear) > 20
    @test (policy.params - before)[clear] ≈ 0.01sign.(slopes[clear]) rtol = 1e-3
    @test_throws "final_observation" update!(Trainer(policy), [ended, cut])
end

@testset "duplicates by $duplicate" for duplicate in (copy, deepcopy, serialized)
    env = batched_walkers()
    env.noise = 0.1
    env.start = (position = (0, 0.5),)
    @test reset!(duplicate(env); seed = 5) == reset!(env; seed = 5)
    policy = Policy(env)
    policy.threads = 2
    twin = duplicate(policy)
    twin.params = twin.params .+ 1
    @test (twin.params, twin.threads) == (policy.params .+ 1, 2)
    @test to_json(duplicate(policy.circuit)) == to_json(policy.circuit)

    trainer = Trainer(policy, env; validation_env = batched_walkers())
    step!(trainer)
    path = tempname()
    save(trainer, path)
    others = duplicate(trainer), load(Trainer, path, env; trainer.validation_env)
    step!(trainer)
    for other in others
        @test step!(other).updates == 2
        @test other.policy.params == policy.params
    end
end
