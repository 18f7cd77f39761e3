# What a trainer says of its run, and for how long that holds.

"Pays its start value, whatever the policy does."
function paying_its_start(; options...)
    start!(batch) = batch.states = batch.observations = batch.starts
    function pay!(batch)
        batch.observations = batch.states
        batch.rewards = vec(batch.states)
        batch.terminated .= true
    end
    batched_env(start!, pay!; observation_size = 1, actions = 2, state_size = 1, max_steps = 1,
        start = (pay = (5, 5),), options...)
end

"Pays `reward(n)` for its nth step."
function drifting(reward; options...)
    steps = 0
    one_step(_ -> reward(steps += 1); actions = 2, options...)
end

@testset "the outcome $outcome in plain words" for (outcome, env, words) in (
    (:solved, drifting(_ -> 5; target_return = 4), r"^Solved after 0 episodes and 2 steps.* 5\.0"),
    (:improved, drifting(identity), r"^Improved over 40 episodes .* no target"),
    (:unsolved, drifting(identity; target_return = 999), r"not shown to reach 999"),
    (:no_better, drifting(-), r"^Not clearly better"),
)
    trainer = Trainer(Policy(env), env; SMALL..., max_episodes = 40, validate_every = 5)
    @test (trainer.outcome, trainer.summary) == (:running, "0% done after 0 episodes and 0 steps.")
    history = quietly(trainer)
    @test history isa NamedTuple && history.outcome == outcome
    @test occursin(words, history.summary) && !occursin('\n', history.summary)
    @test repr(history) == repr("text/plain", history) == history.summary
    @test endswith(repr("text/plain", trainer), history.summary)
end

@testset "a verdict goes with the settings that it was reached on" begin
    env = paying_its_start(target_return = 4)
    trainer = Trainer(Policy(env), env; SMALL..., validate_every = 1, max_episodes = 6)
    @test quietly(trainer).solved && trainer.best_return == 5
    env.noise = 0.4
    @test !trainer.solved && quietly(trainer).validation_episodes == 4
    env.start = (pay = (1, 1),)
    history = quietly(trainer)
    @test (history.solved, history.episodes, history.best_return) == (false, 6, 1)
end

@testset "the best policy is at hand after an interrupt" begin
    # Returns only fall, so the first policy is the best.
    env = drifting(step -> step == 30 ? throw(InterruptException()) : -step)
    policy = classical_policy(env)
    policy.threads, best = 2, policy.params
    trainer = Trainer(policy, env; SMALL..., validate_every = 1, max_episodes = 100)
    @test_throws InterruptException quietly(trainer)
    @test trainer.best_policy.params == best != policy.params
    @test trainer.best_policy.threads == 2
    quietly(set_budget!(trainer; max_episodes = trainer.episodes); callback = _ -> false)
    @test policy.params == best
end

@testset "a host with only a validation environment" begin
    model = paying_its_start(target_return = 4)
    trainer = Trainer(Policy(model); SMALL..., validation_env = model)
    @test trainer.options.target_return == 4
    progress = update!(trainer, [Episode([5], [1], [5])])
    @test progress.solved && progress.validation_return == 5
    bandit = Trainer(Policy(model); algorithm = :bandit, validation_env = model)
    @test bandit.options.validate_every === :auto
end
