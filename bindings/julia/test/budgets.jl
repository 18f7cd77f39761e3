# Budgets in episodes, failures, steps and seconds.

limits(trainer) = trainer.options[LibQRL.BUDGETS]

@testset "steps or seconds replace a default budget" begin
    env = Env("CartPole-v0")
    make(; options...) = Trainer(Policy(env), env; algorithm = :regqpg, options...)
    @test make().options.max_episodes == make(total_steps = 0).options.max_episodes > 0
    @test Tuple(limits(make(total_steps = 500))) == (0, 0, 500, 0)
    @test Tuple(limits(make(max_seconds = 2.5))) == (0, 0, 0, 2.5)
    @test Tuple(limits(make(total_steps = 500, max_episodes = 7))) == (7, 0, 500, 0)

    curriculum = [(pole_angle = (0, 0.1),)]
    @test make(; curriculum).options.max_failures > 0
    staged = make(; curriculum, total_steps = 500)
    @test Tuple(limits(staged)) == (0, 0, 500, 0)
    @test staged.options.validate_every == make().options.validate_every
end

const FIRST_BUDGETS = (max_episodes = 4, max_failures = 4, total_steps = 4, max_seconds = 1e-9)
const LARGER_BUDGETS = (max_episodes = 12, max_failures = 12, total_steps = 12, max_seconds = 99)

function failing_trainer(; budget...)
    env = one_step(-; actions = 2, failure = :unrewarded)
    Trainer(Policy(env), env; SMALL..., validate_every = 0, budget...)
end

@testset "$larger goes on from $spent" for (spent, larger) in
    [(:max_episodes, :total_steps); collect(zip(LibQRL.BUDGETS, LibQRL.BUDGETS))]
    trainer = failing_trainer(; FIRST_BUDGETS[(spent,)]...)
    @test quietly(trainer).episodes <= 4
    set_budget!(trainer; LARGER_BUDGETS[(larger,)]...)
    history = quietly(trainer; callback = progress -> progress.episodes >= 20)
    @test history.episodes == (larger == :max_seconds ? 20 : 12)
end

@testset "a limit that is not given stays" begin
    trainer = failing_trainer(max_episodes = 4, max_failures = 8, max_seconds = 99)
    quietly(trainer)
    @test Tuple(limits(set_budget!(trainer; max_episodes = 5))) == (5, 8, 0, 99)
    @test Tuple(limits(set_budget!(trainer; total_steps = 50))) == (0, 8, 50, 99)
    @test_throws "max_seconds" set_budget!(trainer; max_episodes = 30, max_seconds = -1)
    @test_throws "max_failures, total_steps" set_budget!(trainer; gamma = 0.5)
    @test Tuple(limits(trainer)) == (0, 8, 50, 99)
    @test quietly(trainer).failures == 8
end
