# Actions and observations of every kind, and how they are numbered.

"A task of three steps that logs each action it is given."
function logging_env(log; actions...)
    Env(_ -> [0.5], action -> (push!(log, action); ([sin(length(log))], sum(action), false, false));
        observation_size = 1, max_steps = 3, actions...)
end

@testset "discrete actions $actions" for (actions, ranges) in (
    3 => [1:3], 1:2 => [1:2], 0:2 => [0:2], -1:1 => [-1:1], -7:-6 => [-7:-6],
    [3, 2] => [1:3, 1:2], [0:1, 0:2] => [0:1, 0:2], (2, -1:0) => [1:2, -1:0],
)
    log = []
    env = logging_env(log; actions)
    policy = classical_policy(env)
    wanted = Set(length(ranges) == 1 ? only(ranges) : collect.(Iterators.product(ranges...)))
    evaluate(policy, env; greedy = false)
    @test Set(log) == wanted
    for each in (policy, from_json(Policy, to_json(policy)))
        @test each.action_space == env.action_space == ranges
        @test Set(act(each, 0.5; greedy = false) for _ in 1:300) == wanted
    end
    evaluate(policy, env; episodes = 1)
    @test log[end-2] == act(policy, reset!(env))
    @test step!(env, log[1]).reward == sum(log[1])
    @test act!(zeros(Int, length(ranges)), policy, 0.5) == [act(policy, 0.5);]
    @test_throws "an action is 9; it must be an integer from $(first(ranges[1]))" step!(
        env, 0log[1] .+ 9)
end

"What the C library itself answers, which is also what Python and exported C do."
function c_action(policy, observation)
    action = Ref(Int32(0))
    @assert Raw.qrl_policy_act(policy, observation, length(observation), 1, action) == 0
    action[]
end

@testset "ranges are the same in C, and counts start at 0" begin
    flip = add!(Circuit(qubits = 1, inputs = 1), "ry", 1, input(1))
    for (actions, julia, c) in ((2, 1:2, 0:1), ((r, r, r) for r in (0:1, 1:2, -4:-3))...)
        policy = Policy(flip; actions, outcome_map = reverse(julia))
        @test act.(policy, [π, 0]) == julia
        @test [c_action(policy, [angle]) for angle in (Float64(π), 0.0)] == c
    end
end

@testset "a policy takes up its trainer's numbering" begin
    policy = Policy(add!(Circuit(qubits = 1, inputs = 1), "ry", 1, input(1)))
    for actions in (0:1, 5:6, 2, -1:0)
        env = logging_env([]; actions)
        Trainer(policy, env)
        @test act.(policy, [0, π]) == only(env.action_space)
    end
end

@testset "real actions" begin
    log, low, high = [], [-1, 10], [1, 30]
    env = logging_env(log; action_low = low, action_high = high)
    @test env.action_space == [(-1, 1), (10, 30)]
    circuit = observe!(add!(Circuit(qubits = 1, inputs = 1), "ry", 1, input(1)), "Z1")
    for policy in (Policy(env), Policy(circuit; action_low = low, action_high = high),
        Policy(circuit; env.action_space))
        means = scores(policy, 0.5)[1:2]
        @test act(policy, 0.5) ≈ (low + high) / 2 + (high - low) / 2 .* tanh.(means)
        @test act!(zeros(Float32, 2), policy, 0.5) ≈ act(policy, 0.5)
        evaluate(policy, env; episodes = 1)
        @test log[end-2] ≈ act(policy, 0.5)
        evaluate(policy, env; greedy = false)
    end
    @test all(action -> all(low .<= action .<= high), log)

    reset!(env)
    @test step!(env, (0.25, 20)).reward == 20.25
    @test_throws "must be from 10 to 30" step!(env, [0, 31])
    @test_throws "action has size (); expected (2,)" step!(env, 0)
    @test_throws "no probabilities" probabilities(Policy(env), 0.5)
    @test_throws "length 1; expected 2" act!([0.0], Policy(env), 0.5)
    @test_throws "the actions are real" act!([0, 0], Policy(env), 0.5)
end

@testset "the built-in pendulum takes a torque" begin
    env = Env("Pendulum-v1"; start = (angle = (0.5, 0.5), velocity = (0, 0)))
    velocity(torque) = 0.05 * (15sin(0.5) + 3torque)
    for action in (1.5, [1.5])
        reset!(env)
        @test step!(env, action).observation[3] ≈ velocity(1.5) rtol = 1e-6
    end
    reset!(env; batch = 2)
    @test step!(env, [-1, 2]).observation[3, :] ≈ velocity.([-1, 2]) rtol = 1e-6
end

@testset "a batch has an action a column" for (actions, given) in (
    (actions = [3, -1:1],) => [1 3 2; 1 -1 0],
    (actions = [3, 2],) => [1 3 2; 1 2 2],
    (action_low = [0, 0], action_high = [1, 1]) => [0 0.5 1; 0.25 0.75 0],
)
    echo!(batch) = (batch.observations .= batch.actions; batch.rewards .= 0)
    env = batched_env(batch -> batch.observations .= 0, echo!; observation_size = 2, actions...)
    reset!(env; batch = 3)
    @test step!(env, given).observation == given
end

@testset "discrete observations" begin
    # The inputs are one for each value from -1 to 1, and then the real number.
    circuit = add!(Circuit(qubits = 1, inputs = 4), "ry", 1, input(1) + 2input(3) + input(4))
    policy = Policy(circuit; observation_space = [-1:1, Real])
    @test policy.observation_space == [-1:1, Real]
    @test probabilities(policy, [-1 0 1; 0.5 0.5 0.5])[2, :] ≈ sin.([1.5, 0.5, 2.5] / 2) .^ 2
    @test_throws "whole number from -1 to 1" act(policy, [2, 0])

    cells(cell) = Env(_ -> 5, _ -> (cell, 0, true, false); observation_space = 5:8, actions = 2)
    env = cells(8)
    @test (reset!(env), step!(env, 1).observation, Policy(env).inputs) == ([5], [8], 4)
    @test_throws "left its space" evaluate(Policy(env), cells(9))
    @test Env("FrozenLake-v1").observation_space == [0:15]
end

@testset "spaces that make no sense" begin
    make(; options...) = one_step(identity; options...)
    @test_throws "needs actions" make()
    @test_throws "only one of" make(actions = 2, action_low = 0, action_high = 1)
    @test_throws "action_high must be an array" make(action_low = 0)
    @test_throws "action_high has size (1,)" make(action_low = [0, 0], action_high = 1)
    @test_throws "finite bounds" make(action_low = 0, action_high = Inf)
    @test_throws "real actions need action_low" make(actions = (-1.0, 1.0))
    @test_throws "actions has 1:2:5" make(actions = 1:2:5)
    @test_throws "observation_space has 4" make(actions = 2, observation_space = 4)
    @test_throws "one or the other" make(actions = 2, observation_space = [1:2, 1:2])
end

"Runs `policy` by hand on the episodes that `seed` starts."
function record(policy, env, seed)
    observations, actions, rewards = [reset!(env; seed)], [], Float64[]
    for _ in 1:env.max_steps
        push!(actions, act(policy, observations[end]; greedy = false))
        outcome = step!(env, actions[end])
        push!(rewards, outcome.reward)
        push!(observations, outcome.observation)
    end
    final_observation = pop!(observations)
    Episode(observations, actions, rewards; truncated = true, final_observation)
end

@testset "recorded episodes move a policy towards the rewarded action" begin
    for (actions, better, worse) in (
        ((actions = -1:1,), -1, 1), ((actions = 0:1,), 0, 1), ((actions = [2, 3],), [1, 3], [2, 1]),
        ((action_low = 0, action_high = 10), 8.0, 2.0),
        ((action_low = [0, 0], action_high = [1, 1]), [0.9, 0.1], [0.1, 0.9]),
    )
        env = logging_env([]; actions...)
        policy = classical_policy(env; hidden = ())
        trainer = Trainer(policy; algorithm = :regqpg, learning_rate = 0.05)
        lessons = [Episode([0.5], [better], [1]), Episode([0.5], [worse], [-1])]
        foreach(_ -> update!(trainer, lessons), 1:20)
        distance(action) = sum(abs, act(policy, 0.5) .- action)
        @test distance(better) < distance(worse) / 2
        @test update!(Trainer(policy; SMALL...), [record(policy, env, 1)]).steps == 3
    end
    @test_throws "at least one step" Episode([], [], [])
end

@testset "a model with another binding's layout" begin
    layout = """{"dict": {"gear": "discrete", "speed": "box"}}"""
    low, high, discrete = [1.0, -Inf], [2.0, Inf], UInt8[1, 0]
    circuit = add!(Circuit(qubits = 1, inputs = 3), "ry", 1, 2input(2) + input(3))
    space, options = LibQRL.defaults(Raw.qrl_space), LibQRL.defaults(Raw.qrl_policy_options)
    foreign = GC.@preserve layout low high discrete space begin
        space.length, space.layout = 2, Base.unsafe_convert(Cstring, layout)
        space.low, space.high, space.discrete = pointer.((low, high, discrete))
        options.observation_space = pointer_from_objref(space)
        to_json(LibQRL.open_policy(given -> Raw.qrl_policy_create(circuit, Ref(options), given)))
    end
    policy = from_json(Policy, foreign)
    @test probabilities(policy, [2, 0.5])[2] ≈ sin(1.25)^2
    @test to_json(policy) == to_json(serialized(policy)) == foreign

    env = Env(_ -> [1, 0], _ -> ([2, 1], 1, true, false); policy.observation_space, actions = 2)
    step!(Trainer(policy, env; SMALL...))
    @test occursin(escape_string(layout), to_json(policy))
end
