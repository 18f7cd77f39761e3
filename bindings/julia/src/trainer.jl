# The loop that validates a policy, collects episodes and updates it.

"""
    Trainer(policy, env; algorithm = :auto, curriculum, validation_env, options...)

Trains `policy` in place on `env`, which may be left out by a caller that only uses `update!`.

`algorithm` names a set of defaults, and the `options` are the fields of `qrl_trainer_options`.
`lipschitz` is a number, or one weight an input. `target_return = nothing` means that nothing counts
as solved. `curriculum` lists the start ranges to pass in turn, each laid over the environment's.

Its properties are `policy`, `env`, `validation_env`, `options`, `history` and the fields of
`qrl_progress`.
"""
mutable struct Trainer <: Handle
    const owner::Owner
    const policy::Policy
    const env::Union{Env,Nothing}
    const validation_env::Union{Env,Nothing}
end

const MaybeEnv = Union{Env,Nothing}

or_null(env::MaybeEnv) = something(env, C_NULL)
open_trainer(c_call, handles) = open_handle(c_call, Raw.qrl_trainer, Raw.qrl_trainer_free, handles)

function Trainer(policy::Policy, env::MaybeEnv = nothing; algorithm = :auto, curriculum = nothing,
    validation_env::MaybeEnv = nothing, changes...)
    @nospecialize
    options = Raw.qrl_trainer_options()
    preset = choice("algorithm", algorithm, Raw.qrl_algorithm)
    call(present(policy, env)) do
        Raw.qrl_trainer_options_init(policy, or_null(env), preset, Ref(options), sizeof(options))
    end
    ranges = maybe(stages -> curriculum_ranges(stages, env), curriculum)
    ranges === nothing ||
        call(() -> Raw.qrl_trainer_options_set_curriculum(Ref(options), span(ranges)...), ())
    weights = change_options!(options, Dict{Symbol,Any}(changes), policy.observation_size)
    validation_env === nothing || (options.validation_env = owner(validation_env).pointer)
    owned = GC.@preserve ranges weights open_trainer(present(policy, env, validation_env)) do given
        Raw.qrl_trainer_create(policy, or_null(env), Ref(options), given)
    end
    Trainer(owned, policy, env, validation_env)
end

"Applies the user's options, and gives the array that they then point to, if any."
function change_options!(options, changes, inputs)
    weights = nothing
    if get(changes, :lipschitz, 0) isa Union{AbstractVector,Tuple}
        weights = floats("lipschitz", changes[:lipschitz], (inputs,))
        point!(options, :lipschitz_weights, weights)
        changes[:lipschitz] = any(!iszero, weights)
    end
    set_fields!(options, changes; others = (:curriculum, :validation_env))
    weights
end

function curriculum_ranges(stages, env)
    own = env === nothing ? (;) : env.start
    isempty(own) && throw(ArgumentError("a curriculum needs an environment with start ranges"))
    stages isa Union{NamedTuple,AbstractDict} &&
        throw(ArgumentError("curriculum must be a vector of start ranges, even if there is one"))
    isempty(stages) && throw(ArgumentError("curriculum is empty; it needs at least one range"))
    ranges = Float64[]
    for stage in stages
        changed = named_ranges(stage)
        foreach(((name, _),) -> choice("a start's name", name, own), changed)
        append!(ranges, (; own..., changed...)...)
    end
    ranges
end

function resume(c_call, env, validation_env)
    owned = open_trainer(present(env, validation_env)) do given
        c_call(or_null(env), or_null(validation_env), given)
    end
    policy = open_policy(given -> Raw.qrl_trainer_get_policy(owned, given))
    Trainer(owned, policy, env, validation_env)
end

load(::Type{Trainer}, path::AbstractString, env::MaybeEnv = nothing; validation_env = nothing) =
    resume((rest...) -> Raw.qrl_trainer_load(path, rest...), env, validation_env)

function from_json(::Type{Trainer}, json::AbstractString, env::MaybeEnv = nothing;
    validation_env = nothing)
    resume(env, validation_env) do rest...
        Raw.qrl_trainer_from_json(String(json), sizeof(json), rest...)
    end
end

save(trainer::Trainer, path::AbstractString) = call(Raw.qrl_trainer_save, trainer, path)
to_json(trainer::Trainer) = text(Raw.qrl_trainer_to_json, trainer)

members(trainer::Trainer) = getfield.(trainer, (:policy, :env, :validation_env))
group(trainer::Trainer) = present(trainer, members(trainer)...)
info(trainer::Trainer) = result(Raw.qrl_progress, Raw.qrl_trainer_get_progress, trainer)
c_options(trainer::Trainer) = result(Raw.qrl_trainer_options, Raw.qrl_trainer_get_options, trainer)

"The options in force, as keywords for another `Trainer`."
function options_in_force(trainer::Trainer)
    options = c_options(trainer)
    GC.@preserve trainer begin
        weights = copy_array(options.lipschitz_weights, options.lipschitz_weights_length)
        ranges = copy_array(options.curriculum, 2, options.curriculum_length ÷ 2)
    end
    curriculum = maybe(isempty(ranges) ? nothing : keys(trainer.env.start)) do names
        stages = Iterators.partition(Tuple.(eachcol(ranges)), length(names))
        [(; zip(names, stage)...) for stage in stages]
    end
    lipschitz = isempty(weights) ? options.lipschitz : options.lipschitz * weights
    (; get_fields(options)..., lipschitz, curriculum, trainer.validation_env)
end

function stage(trainer::Trainer, index)
    passed = Raw.qrl_stage()
    policy = open_policy(group(trainer)) do given
        Raw.qrl_trainer_get_stage(trainer, index - 1, given, Ref(passed), sizeof(passed))
    end
    (; get_fields(passed)..., index, policy)
end

function history(trainer::Trainer)
    progress = get_fields(info(trainer))
    series = map(Raw.qrl_series) do number
        values = zeros(progress.updates)
        call(Raw.qrl_trainer_get_history, trainer, number, span(values)...)
        values
    end
    (;
        progress...,
        mean_returns = series.mean_return,
        validation_returns = series.validation_return,
        cumulative_episodes = Int.(series.episodes),
        cumulative_failures = Int.(series.failures),
        cumulative_regret = series.regret,
        stages = [stage(trainer, index) for index in 1:progress.stages_passed],
    )
end

getters(::Trainer) = (;
    policy = trainer -> getfield(trainer, :policy),
    env = trainer -> getfield(trainer, :env),
    validation_env = trainer -> getfield(trainer, :validation_env),
    options = options_in_force,
    history,
)

function advance(f, trainer::Trainer, arguments...)
    progress = Raw.qrl_progress()
    long_call(f, trainer, arguments..., Ref(progress), sizeof(progress))
    get_fields(progress)
end

"""
    step!(trainer) -> progress

Validates if that is due, collects a batch and makes one update. It goes on training when called
after the progress says `finished`.
"""
step!(trainer::Trainer) = advance(Raw.qrl_trainer_step, trainer)

"Makes one update from a vector of recorded [`Episode`](@ref)s, and runs no environment."
function update!(trainer::Trainer, episodes::AbstractVector{Episode})
    with_episodes(episodes, trainer.policy) do recorded
        advance(Raw.qrl_trainer_update, trainer, recorded)
    end
end

"""
    train!(trainer; progress) -> history

Steps until the task is solved or the budget is spent. After Ctrl-C or an error, the updates made so
far stay, and another call goes on from them. A `progress` line shows by default in a terminal.
"""
function train!(trainer::Trainer; progress::Bool = stderr isa Base.TTY)
    progress ? train_aloud(trainer) : advance(Raw.qrl_trainer_train, trainer)
    history(trainer)
end

function train_aloud(trainer::Trainer)
    budget, shown = c_options(trainer).max_episodes, 0.0
    while !trainer.finished
        now = step!(trainer)
        now.finished || time() - shown > 0.1 || continue
        mean, ending = round(now.mean_return; digits = 1), now.solved ? ", solved" : ""
        print(stderr, "\r", rpad("$(now.episodes)/$budget episodes, return $mean$ending", 60))
        shown = time()
    end
    println(stderr)
end

"""
    set_budget!(trainer; max_episodes, max_failures)

Replaces either limit, so that a run that used it up can go on.
"""
function set_budget!(trainer::Trainer; max_episodes = trainer.options.max_episodes,
    max_failures = trainer.options.max_failures)
    options = set_fields!(c_options(trainer), (; max_episodes, max_failures))
    call(Raw.qrl_trainer_set_budget, trainer, options.max_episodes, options.max_failures)
    trainer
end

restore_trainer(json, env, validation_env) = from_json(Trainer, json, env; validation_env)
recipe(trainer::Trainer) = restore_trainer, (to_json(trainer), trainer.env, trainer.validation_env)
Base.show(io::IO, trainer::Trainer) = describe(io, trainer, :updates, :episodes, :solved)
