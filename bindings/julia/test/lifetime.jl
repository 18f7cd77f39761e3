# Freeing objects: by `close`, and by the collector.

"The bytes that malloc has handed out."
function allocated_bytes()
    fields = @ccall mallinfo2()::NTuple{10,Csize_t}
    Int(fields[5] + fields[8])
end

memory_in_use() = (GC.gc(); GC.gc(); allocated_bytes())

"""
The bytes left behind by each of `times` runs. A leak shows in every round, whereas compiling and
the growth of Julia's own tables show only in some.
"""
function leak(work, times)
    used = map(1:4) do _
        foreach(_ -> work(), 1:times)
        memory_in_use()
    end
    minimum(diff(used)) / times
end

@testset "memory is flat" begin
    circuit = regqpg_circuit(qubits = 2, layers = 1)
    params = fill(0.1, circuit.params)
    @test leak(() -> gradient(circuit, params, [0.2, 0.3]), 20_000) < 24
    cycle = leak(500) do
        env = batched_walkers()
        trainer = Trainer(Policy(env; layers = 1), env; SMALL...)
        step!(trainer)
        string(deepcopy(trainer).policy.circuit)
    end
    @test cycle < 100
end

"A circuit whose state takes 64 MiB once it has run."
large_circuit() = observe!(add!(Circuit(qubits = 22), "h", 22), "X22")

@testset "dropped circuits do not pile up" begin
    before = memory_in_use()
    peak = maximum(_ -> (expectation(large_circuit()); allocated_bytes()), 1:48)
    @test peak - before < 48 * 2^26 / 3
end

@testset "close frees at once" begin
    circuit = large_circuit()
    @test expectation(circuit) ≈ [1]
    before = memory_in_use()
    close(circuit)
    @test before - allocated_bytes() > 0.9 * 2^26
end

@testset "a closed object refuses every use" begin
    circuit, env = regqpg_circuit(qubits = 4, layers = 1), Env("CartPole-v0")
    policy, other = Policy(env), Policy(env)
    trainer = Trainer(policy, env)
    for (object, uses) in (
        circuit => (Policy, string, c -> add!(c, "h", 1), c -> c.threads = 2),
        trainer => (step!, quietly, t -> t.best_policy, t -> t.history),
        policy => (p -> act(p, zeros(4)), p -> evaluate(p, env), p -> update_from!(other, p)),
        env => (reset!, Policy, e -> e.scale, e -> Trainer(other; validation_env = e)),
    )
        close(object)
        close(object)
        kind = nameof(typeof(object))
        @test !isopen(object) && repr("text/plain", object) == "$kind(closed)"
        for use in (uses..., copy, deepcopy, serialized)
            @test_throws "QRLError(:closed): this $(lowercase(String(kind)))" use(object)
        end
    end
end

@testset "a trainer outlives its closed policy and environment" begin
    trainer, twin = map(1:2) do _
        env = single_walker()
        Trainer(Policy(env), env; SMALL..., max_episodes = 6)
    end
    foreach(close, (trainer.policy, trainer.env))
    GC.gc()
    foreach(quietly, (trainer, twin))
    @test to_json(trainer) == to_json(twin)
end

@testset "closing inside a callback" begin
    closing = []
    env() = one_step(action -> (foreach(close, closing); GC.gc(false); action); actions = 2)
    trainer = (plant = env(); Trainer(Policy(plant), plant; SMALL..., validate_every = 0))
    append!(closing, (trainer, trainer.policy, trainer.env))
    @test step!(trainer).episodes == 2
    @test all(object -> LibQRL.owner(object).pointer == C_NULL, closing)
    @test_throws "QRLError(:closed)" step!(trainer)

    trainer = (plant = env(); Trainer(Policy(plant), plant; SMALL...))
    @test_throws "QRLError(:closed)" quietly(trainer; callback = _ -> close(trainer))
end
