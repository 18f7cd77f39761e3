# The library in a busy process: threads, tasks and interrupts.

@testset "threads give the serial results" begin
    function trained(seed)
        env = Env("CartPole-v0")
        policy = Policy(env; seed)
        quietly(Trainer(policy, env; seed, max_episodes = 30))
        policy.params
    end
    @test fetch.([Threads.@spawn trained(seed) for seed in 1:6]) == trained.(1:6)
end

@testset "the threads option changes no result" begin
    for env in (Env("Acrobot-v1"), single_walker())
        serial, parallel = map((1, 3)) do threads
            trainer = Trainer(Policy(env), env; SMALL..., threads, max_episodes = 4)
            quietly(trainer)
            to_json(trainer.policy)
        end
        @test serial == parallel
    end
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

@testset "a callback cannot run the environment that called it" begin
    env = one_step(_ -> evaluate(spare, env).mean_return; actions = 2)
    spare = Policy(env)
    @test_throws "QRLError(:busy)" evaluate(Policy(env), env)
    @test LibQRL.failure(Raw.QRL_ERROR_BUSY).code == :busy
end

"The seconds that `work` runs on after Ctrl-C, or `Inf` if it ends in any other way."
function seconds_to_stop(work)
    Base.exit_on_sigint(false)
    sender = run(`sh -c "sleep 1; kill -INT $(getpid())"`; wait = false)
    started = time()
    try
        work()
        Inf
    catch error
        error isa InterruptException ? time() - started - 1 : rethrow()
    finally
        kill(sender)
        Base.exit_on_sigint(true)
    end
end

@testset "Ctrl-C stops training and leaves it exact" begin
    env = Env("CartPole-v0")
    options = (; SMALL..., target_return = nothing, max_episodes = 10^9, validate_every = 1)
    trainer, twin = (Trainer(Policy(env), env; options...) for _ in 1:2)
    quietly(trainer; callback = _ -> true)
    @test seconds_to_stop(() -> quietly(trainer)) < 5
    foreach(_ -> step!(twin), 1:trainer.updates)
    @test to_json(twin.best_policy) == to_json(trainer.best_policy)
    foreach(step!, (trainer, twin))
    @test twin.policy.params == trainer.policy.params
end

@testset "Ctrl-C stops other long calls" begin
    env = Env("CartPole-v0")
    slow = Policy(env; qubits = 18, layers = 20)
    @test seconds_to_stop(() -> probabilities(slow, zeros(4, 10^4))) < 5

    # The update is long, and follows callbacks that made calls of their own.
    inner = Policy(env)
    plant = one_step(_ -> act(inner, zeros(4)); actions = 2)
    options = (batch_episodes = 64, epochs = 1000, critic_units = 1024, validate_every = 0)
    step!(Trainer(Policy(plant), plant; SMALL...))
    trainer = Trainer(Policy(plant), plant; options..., algorithm = :ppo, minibatch = 1)
    @test seconds_to_stop(() -> step!(trainer)) < 5
end
