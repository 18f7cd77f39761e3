# Trainers' options, histories and callbacks.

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

@testset "every plain option of C is a keyword" begin
    env = Env("CartPole-v0")
    options = Trainer(Policy(env), env; validate_every = :auto, total_steps = 99).options
    @test options.validate_every == :auto
    @test LibQRL.c_options(Trainer(Policy(env), env; options...)).validate_every ==
        Raw.QRL_VALIDATE_AUTO
    @test Trainer(Policy(env), env; options...).options == options
    numbers = filter(fieldnames(Raw.qrl_trainer_options)) do name
        fieldtype(Raw.qrl_trainer_options, name) <: Real && !endswith(String(name), "_length")
    end
    @test setdiff(numbers, keys(options)) == [:size, :reserved]
    @test_throws "a number or :auto" Trainer(Policy(env), env; validate_every = :often)
end

@testset "steps count validation only on the training environment" begin
    taken = 0
    env, model = one_step(action -> (taken += 1; action); actions = 2), one_step(+; actions = 2)
    for (validation_env, each) in ((nothing, 5), (env, 5), (model, 2))
        taken, counted = 0, Int[]
        options = (validate_every = 1, validation_episodes = 3, max_episodes = 6, keep_best = false)
        trainer = Trainer(Policy(env), env; SMALL..., options..., validation_env)
        history = quietly(trainer; callback = _ -> push!(counted, taken))
        @test history.cumulative_steps == counted == each * (1:3)
        @test (history.steps, history.validation_steps) == (6, 9)
    end
end

@testset "a callback stops the run, which then goes on exactly" begin
    env = batched_walkers()
    trainer, twin = (Trainer(Policy(env), env; SMALL..., max_episodes = 12) for _ in 1:2)
    stopped = train!(progress -> progress.updates == 2, trainer; progress = false)
    @test (stopped.updates, stopped.outcome) == (2, :running)
    @test_throws "the disk is full" quietly(trainer; callback = _ -> error("the disk is full"))
    quietly(trainer; callback = _ -> evaluate(trainer.policy, env; episodes = 3))
    quietly(twin)
    @test to_json(trainer) == to_json(twin)
end

"Whether training with a callback, and with a display, each end in the plain call's checkpoint."
function trains_alike(trainer)
    plain, called, shown = (deepcopy(trainer) for _ in 1:3)
    quietly(plain)
    quietly(called; callback = _ -> false)
    redirect_stderr(() -> train!(shown; progress = true), devnull)
    to_json(plain) == to_json(called) == to_json(shown) != to_json(trainer)
end

@testset "watching changes nothing, with validate_every = $validate_every" for validate_every in
    (0, 2, :auto)
    env = batched_walkers()
    fresh(; options...) = Trainer(Policy(env), env; SMALL..., validate_every, options...)
    @test trains_alike(fresh(total_steps = 300))
    @test trains_alike(fresh(total_steps = 300, target_return = -100))

    cut = fresh(max_episodes = 100)
    foreach(_ -> step!(cut), 1:7)
    @test trains_alike(set_budget!(cut; max_episodes = cut.episodes))

    overrun = fresh(max_episodes = 4)
    foreach(_ -> step!(overrun), 1:5)
    @test trains_alike(overrun)
end

@testset "a callback watches a run that was stepped past its solution" begin
    env = batched_walkers()
    trainer = Trainer(Policy(env), env; SMALL..., validate_every = 4, target_return = -100)
    @test quietly(trainer).solved && step!(trainer).updates == 1
    @test trains_alike(trainer)
    @test quietly(trainer; callback = _ -> true).updates == 2
end

@testset "$algorithm learns an easy task" for (algorithm, actions, reward, wanted) in (
    (:ppo, (actions = -1:1,), action -> -action, ==(-1)),
    (:ppo, (actions = [2, 3],), ==([2, 1]), ==([2, 1])),
    (:dqn, (actions = 3,), ==(2), ==(2)),
    (:sac, (action_low = 10, action_high = 20), only, action -> only(action) > 17),
)
    env = one_step(reward; actions...)
    learnt = count(1:3) do seed
        policy = classical_policy(env; hidden = (), seed)
        options = (batch_episodes = 32, minibatch = 16, critic_units = 16, learning_rate = 0.05)
        quietly(Trainer(policy, env; options..., algorithm, seed, total_steps = 3000))
        wanted(act(policy, 0))
    end
    @test learnt >= 2
end
