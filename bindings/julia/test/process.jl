# The library in a busy process: memory, threads, tasks and interrupts.

"The bytes that malloc has handed out."
function memory_in_use()
    GC.gc()
    GC.gc()
    fields = @ccall mallinfo2()::NTuple{10,Csize_t}
    Int(fields[5] + fields[8])
end

"The bytes left behind by each of `times` runs, once a first batch has compiled and warmed them."
function leak(work, times)
    foreach(_ -> work(), 1:1000)
    before = memory_in_use()
    foreach(_ -> work(), 1:times)
    (memory_in_use() - before) / times
end

@testset "memory is flat" begin
    circuit = regqpg_circuit(qubits = 2, layers = 1)
    params = fill(0.1, circuit.params)
    @test leak(() -> gradient(circuit, params, [0.2, 0.3]), 100_000) < 24
    cycle = leak(1000) do
        env = batched_walkers()
        trainer = Trainer(Policy(env; layers = 1), env; SMALL...)
        step!(trainer)
        string(deepcopy(trainer).policy.circuit)
    end
    @test cycle < 100
end

@testset "threads give the serial results" begin
    function trained(seed)
        env = Env("CartPole-v0")
        policy = Policy(env; seed)
        train!(Trainer(policy, env; seed, max_episodes = 30); progress = false)
        policy.params
    end
    @test fetch.([Threads.@spawn trained(seed) for seed in 1:6]) == trained.(1:6)
end

@testset "a running trainer holds its policy and environments" begin
    entered, leave = Base.Event(), Base.Event()
    step(_) = (notify(entered); wait(leave); ([0], 1, true, false))
    env = Env(_ -> [0], step; observation_size = 1, actions = 2)
    policy = Policy(env)
    trainer = Trainer(policy, env; SMALL...)
    running = Threads.@spawn step!(trainer)
    wait(entered)
    @test_throws "QRLError(:busy)" step!(trainer)
    @test_throws "QRLError(:busy)" act(policy, [0])
    @test_throws "QRLError(:busy)" reset!(env)
    notify(leave)
    @test fetch(running).updates == 1
    @test act(policy, [0]) in 1:2
end

@testset "Ctrl-C stops training and leaves it exact" begin
    env = Env("CartPole-v0")
    options = (; SMALL..., target_return = nothing, max_episodes = 10^9)
    trainer, twin = (Trainer(Policy(env), env; options...) for _ in 1:2)
    train!(_ -> true, trainer; progress = false)
    Base.exit_on_sigint(false)
    run(`sh -c "sleep 1; kill -INT $(getpid())"`; wait = false)
    @test_throws InterruptException train!(trainer; progress = false)
    Base.exit_on_sigint(true)
    foreach(_ -> step!(twin), 1:step!(trainer).updates)
    @test twin.policy.params == trainer.policy.params
end
