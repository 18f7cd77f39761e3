# Copies, deep copies and serialised objects.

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

    trainer = Trainer(policy, env; SMALL..., validation_env = batched_walkers())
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

@testset "independence after $duplicate" for duplicate in (copy, deepcopy, serialized)
    draws(policy) = [act(policy, 0.1; greedy = false) for _ in 1:64]
    policies = [seed!(classical_policy(single_walker()), seed) for seed in 1:4]
    foreach(draws, policies)
    copied = draws.(duplicate.(policies))
    @test copied == draws.(policies) && allunique(copied)

    env = single_walker()
    twin = duplicate(env)
    start = reset!(env; seed = 1)
    reset!(twin; seed = 2)
    @test step!(env, 2).observation == start .+ 0.25
end

@testset "$duplicate keeps a $algorithm trainer with its policy" for duplicate in
    (deepcopy, serialized), algorithm in (:ppo, :sac, :dqn, :natural)
    env = Env(algorithm == :sac ? "Pendulum-v1" : "CartPole-v0")
    policy = Policy(env; layers = 1)
    trainer = Trainer(policy, env; SMALL..., algorithm, replay_ratio = 0.02)
    step!(trainer)
    copies = duplicate((; policy, env, trainer)), duplicate((; trainer, env, policy))
    step!(trainer)
    for copied in copies
        @test copied.trainer.policy === copied.policy !== policy
        @test copied.trainer.env === copied.env !== env
        step!(copied.trainer)
        @test to_json(copied.policy) == to_json(policy)
    end
end

@testset "$duplicate keeps other ties" for duplicate in (deepcopy, serialized)
    env = batched_walkers()
    trainer = duplicate(Trainer(Policy(env), env; validation_env = env))
    @test trainer.validation_env === trainer.env

    plant = Ref{Any}()
    plant[] = one_step(_ -> isopen(plant[]); actions = 2)
    copied = duplicate(plant[])
    close(plant[])
    @test evaluate(Policy(copied), copied).mean_return == 1
end

@testset "a checkpoint resumes on a policy that the host shares" begin
    env = batched_walkers()
    trainer, shared = Trainer(Policy(env), env; SMALL...), Policy(env; seed = 9)
    step!(trainer)
    resumed = from_json(Trainer, to_json(trainer), env)
    @test_throws "the same spaces" resumed.policy = classical_policy(env)
    resumed.policy = shared
    foreach(step!, (trainer, resumed))
    @test to_json(shared) == to_json(trainer.policy)
end
