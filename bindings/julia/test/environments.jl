# A walker steps left or right, is paid for staying near 0, and falls off past 1.2.
const WALK = (observation_size = 1, actions = 2, max_steps = 9, start = (position = (-1, 1),))

function single_walker()
    at = 0.0
    reset(seed; position) = (at = position; [at])
    function step(action)
        at += (-0.25, 0.25)[action]
        [at], 2 - abs(at), abs(at) > 1.2, false
    end
    Env(reset, step; WALK...)
end

reset_walkers!(batch) = batch.states = batch.observations = batch.starts

function step_walkers!(batch)
    batch.observations = batch.states .+= [-0.25, 0.25][batch.actions]'
    batch.rewards .= 2 .- abs.(batch.states[1, :])
    batch.terminated = abs.(batch.states[1, :]) .> 1.2
end

batched_walkers() = batched_env(reset_walkers!, step_walkers!; state_size = 1, WALK...)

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
