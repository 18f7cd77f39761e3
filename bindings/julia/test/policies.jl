# Policies against closed forms, and their files.

@testset "policies" begin
    circuit = add!(Circuit(qubits = 1, params = 1, inputs = 2), "ry", 1, param(1) * input(1))
    policy = Policy(circuit; actions = 2, head = :born, scale = [2, 1], params = [3])
    observations = [0.4 1.6 -1; 9 9 9]
    second = sin.(0.75observations[1:1, :]) .^ 2
    @test probabilities(policy, observations) ≈ [1 .- second; second]
    @test act.(policy, eachcol(observations)) == [1, 2, 1]
    d_params, d_observations = gradient(policy, [0.4, 0]; weights = [0, 1])
    @test [d_params; d_observations] ≈ sin(0.6) * [0.1, 0.75, 0]
    @test (lipschitz(policy) ≈ 3 / √2) && (lipschitz(policy, :paper) ≈ 6)
    @test certified_radius(policy, [0.4, 0])[1] ≈ π / 3 - 0.4 rtol = 1e-5
    sample(seed) = (seed!(policy, seed); [act(policy, [1, 0]; greedy = false) for _ in 1:64])
    @test sample(1) == sample(1) != sample(2)
    @test act(Policy(circuit; outcome_map = [2, 1]), [0, 0]) == 2
    @test_throws QRLError act(policy, [NaN, 0])

    path = joinpath(mktempdir(), "model.json")
    save(policy, path)
    @test_throws "read-only" policy.params .= 0
    policy.params = [0]
    @test probabilities(policy, [1, 0]) ≈ [1, 0]
    @test (load(Policy, path).params, load(Policy, path).scale) == ([3], [2, 1])
    @test_throws "QRLError(:io)" load(Policy, path * ".absent")
    @test occursin("OPENQASM 3", to_qasm(policy))
    @test occursin("pole_act(const float", to_c(policy, "pole"; precision = :float32))
end

@testset "centre, scale and update_from!" begin
    circuit = add!(Circuit(qubits = 1, params = 1, inputs = 1), "ry", 1, param(1) * input(1))
    policy = Policy(circuit; centre = 100, scale = 4, params = [2])
    @test probabilities(policy, 101)[2] ≈ sin(0.25)^2
    follower = Policy(circuit)
    @test follower.learns_scale && !policy.learns_scale
    update_from!(follower, policy)
    @test (follower.centre, follower.scale, follower.params) == ([100], [4], [2])
    @test_throws "the same spaces" update_from!(follower, Policy(Env("CartPole-v0")))
    @test_throws "centre has size (2,); expected (1,)" Policy(circuit; centre = [1, 2])
    @test_throws "observation must hold numbers" act(policy, ["warm"])
end

@testset "classical policies" begin
    env, observations = Env("CartPole-v0"), reshape(sin.(1:12), 4, 3)
    inputs = observations ./ env.scale
    rows(params, count) = permutedims(reshape(params, :, count))

    linear = classical_policy(env; hidden = ())
    linear.params = cos.(1:10)
    logits = rows(cos.(1:10), 2) * [inputs; 1 1 1]
    @test scores(linear, observations) ≈ logits
    @test probabilities(linear, observations) ≈ exp.(logits) ./ sum(exp, logits; dims = 1)

    network = classical_policy(env; hidden = 3, head = :q)
    params = network.params = cos.(1:23)
    units = tanh.(rows(params[1:12], 3) * inputs .+ params[13:15])
    values = rows(params[16:23], 2) * [units; 1 1 1]
    @test scores(network, observations) ≈ values rtol = 1e-5
    @test act.(network, eachcol(observations)) == argmax.(eachcol(values))
    @test network.circuit === nothing
    @test repr(network) == "Policy(observation_size = 4, actions = 2, head = :q, model = :network)"
    @test_throws "a size in hidden is -1" classical_policy(env; hidden = (8, -1))
end

@testset "ready circuits" begin
    env = Env("CartPole-v0")
    entangled, separate = (Policy(env; ansatz = :affine, entangle) for entangle in (true, false))
    @test separate.circuit.gates < entangled.circuit.gates
    @test_throws "regqpg, affine" Policy(env; ansatz = :deep)
end

@testset "acting allocates nothing" begin
    allocated(f::F, arguments::Vararg{Any,N}) where {F,N} =
        (f(arguments...); @allocated f(arguments...))
    sample(policy, observation) = act(policy, observation; greedy = false) == 1
    for make in (Policy, classical_policy)
        @test allocated(act, make(Env("CartPole-v0")), zeros(4)) == 0
        @test allocated(sample, make(Env("CartPole-v0")), zeros(4)) == 0
        @test allocated(act!, zeros(1), make(Env("Pendulum-v1")), zeros(3)) == 0
    end
end

@testset "model files as people keep them" begin
    policy, folder = Policy(Env("CartPole-v0"); seed = 4), mktempdir()
    link, target = joinpath.(folder, ("latest.json", "model.json"))
    symlink(target, link)
    save(policy, link)
    @test islink(link) && load(Policy, target).params == policy.params
    write(target, "\ufeff" * to_json(policy))
    @test load(Policy, target).params == policy.params
end
