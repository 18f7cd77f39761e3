# The user's own environments, and driving one by hand.

@testset "the user's own environments" begin
    single, batched = map((single_walker(), batched_walkers())) do env
        policy = Policy(env)
        options = (algorithm = :natural, batch_episodes = 10, max_episodes = 150)
        train!(Trainer(policy, env; options..., validate_every = 0); progress = false)
        policy
    end
    @test single.params ≈ batched.params
    @test single.params != Policy(single_walker()).params
end

@testset "driving an environment" begin
    env = batched_walkers()
    @test reset!(env) != reset!(env) == reset!(env; seed = 1)
    env.start = Dict("position" => (1, 1))
    @test reset!(env) == [1]
    (; observation, reward, terminated, truncated) = step!(env, 2)
    @test (observation, reward, terminated, truncated) == ([1.25], 0.75, true, false)
    @test reset!(env; batch = 2) == [1 1]
    @test step!(env, [1, 2]).terminated == [false, true]
    @test_throws "an action is 0" step!(env, [0, 1])
    @test_throws "speed" env.start = (position = (0, 0), speed = (0, 1))
    @test env.start == (position = (1, 1),)

    table = bandit([0 1 0; 1 0 0])
    @test (table.observation_size, table.actions, table.target_return) == (2, 3, nothing)
    contexts = reset!(table; batch = 20)
    @test step!(table, 1 .+ contexts[1, :]).reward == ones(20)
end

@testset "a failing environment" begin
    function run(step; options...)
        env = Env(_ -> [1], step; observation_size = 1, actions = 2, options...)
        evaluate(Policy(env), env)
    end
    broken_step(_) = error("the motor stalled")
    @test_throws r"the motor stalled.*broken_step"s run(broken_step)
    @test_throws "size (2,); expected (1,)" run(_ -> ([1, 2], 0, true, false))
    @test_throws "QRLError(:callback)" run(_ -> ([NaN], 0, true, false))
    @test_throws r"unknown option scal;.* scale" run(broken_step; scal = [1])
    @test_throws "the reward must be a number" run(_ -> ([1], nothing, true, false))
    @test_throws "the observation must be an array" run(_ -> (nothing, 0, true, false))
    @test_throws "step returned" run(_ -> (state = [1], reward = 0, done = true, cut = false))
    @test_throws "its last comma" run(broken_step; start = (0, 1))
    cut = run(_ -> (reward = 2, observation = [1], truncated = true, terminated = false))
    @test (cut.mean_return, cut.failures) == (2, 0)
    @test run(_ -> ([1], 0, true, false, 0.5); bandit = true, name = "own").mean_regret == 0.5
end

@testset "settings and their names" begin
    sizes = (observation_size = 1, actions = 2)
    env = Env(identity, identity; sizes..., start = ["x" => (0, 1)], target_return = nothing)
    @test (env.start, env.target_return) == ((x = (0, 1),), nothing)
    @test_throws r"no property max_step;.* max_steps" env.max_step
    @test_throws r"unknown option qubit;.* qubits" Policy(env; qubit = 2)
    @test_throws "must be a vector" Trainer(Policy(env), env; curriculum = (x = (0, 1),))
end

@testset "regret is NaN unless it is reported" begin
    regret(env) = evaluate(Policy(env), env; episodes = 4).mean_regret
    reporting(value) =
        Env(_ -> 0, _ -> (0, 1, true, false, value); observation_size = 1, actions = 2)
    @test all(isnan ∘ regret, (single_walker(), batched_walkers(), Env("CartPole-v0")))
    @test regret.(reporting.((0, -0.0, 0.25))) === (0.0, 0.0, 0.25)
    free!(batch) = (step_walkers!(batch); batch.regrets .= 0)
    @test regret(batched_env(reset_walkers!, free!; state_size = 1, WALK...)) === 0.0

    env = single_walker()
    history = quietly(Trainer(Policy(env), env; SMALL..., max_episodes = 4))
    @test isnan(history.regret) && all(isnan, history.cumulative_regret)
end

@testset "a plant that never ends" begin
    env = Env(_ -> 0, _ -> (0, 1, false, false); observation_size = 1, actions = 2)
    @test_throws "max_steps" evaluate(Policy(env), env)
    @test_throws "max_steps" quietly(Trainer(Policy(env), env; total_steps = 1000))
end

@testset "a win is no failure" begin
    outcome(reward, failure) =
        (env = one_step(_ -> reward; actions = 2, failure); evaluate(Policy(env), env))
    @test outcome(1, :unrewarded).attraction_rate == 1
    @test outcome(0, :unrewarded).attraction_rate == 0
    @test isnan(outcome(1, :unknown).attraction_rate)
    unknown = one_step(identity; actions = 2, failure = :unknown)
    @test_throws "`failure`" Trainer(Policy(unknown), unknown; max_failures = 5)

    lake = Env("FrozenLake-v1")
    result = evaluate(Policy(lake), lake; episodes = 2000, greedy = false)
    @test 0 < result.attraction_rate ≈ result.mean_return
end

@testset "wild readings and many actions" begin
    steps = 0
    glitch(action) = (steps += 1; (steps == 7 ? 4294967295 : sin(steps), action, false, false))
    env = Env(_ -> 0, glitch; observation_size = 1, actions = 2, max_steps = 5)
    for make in (Policy, photonic_policy), algorithm in (:auto, :natural)
        steps, policy = 0, make(env)
        history = quietly(Trainer(policy, env; SMALL..., algorithm, max_episodes = 8))
        @test history.episodes == 8 && sum(probabilities(policy, 1e6)) ≈ 1
    end
    wide = one_step(identity; actions = 1000)
    @test step!(Trainer(Policy(wide), wide; total_steps = 16)).updates == 1
end
