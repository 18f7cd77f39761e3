# Environments: built in, bandits and the user's own.

"""
    Env(name; noise, start)

A built-in environment: `"CartPole-v0"`, `"CartPole-v1"` or `"Acrobot-v1"`.

`noise` is the standard deviation of the observation noise, in units of the scale. `start` gives
`(low, high)` ranges by name, as in `(pole_angle = (0, 0.1),)`. Both are properties that may be set;
the others are the fields of `qrl_env_info`. A copy is made afresh, with no running episode.
"""
mutable struct Env <: Handle
    const owner::Owner
    const origin::Tuple
    const dynamics::Union{Dynamics,Nothing}
    batch::Tuple
    next_seed::UInt64
end

function open_env(c_call, origin, dynamics = nothing; noise = nothing, start = (;))
    env = Env(open_handle(c_call, Raw.qrl_env, Raw.qrl_env_free), origin, dynamics, (), 0)
    configure(env, noise, start)
end

function configure(env::Env, noise, start)
    noise === nothing || (env.noise = noise)
    env.start = start
    env
end

Env(name::AbstractString; settings...) =
    open_env(given -> Raw.qrl_env_create(name, given), (Env, (name,)); settings...)

"""
A bandit from a matrix of payout probabilities, a row a context, or from a vector for one context.
An episode shows a one-hot context, and its one pull pays +1 or -1.
"""
function bandit(payouts; noise = nothing)
    table = copy(floats("payouts", payouts, (:contexts, :arms), (:arms,)))
    rows = ndims(table) == 1 ? hcat(table) : permutedims(table)
    open_env((bandit, (table,)); noise) do given
        Raw.qrl_env_create_bandit(size(rows, 2), size(rows, 1), span(rows)..., given)
    end
end

"""
    Env(reset, step; observation_size, actions, scale, start, noise, name, options...)

An environment that runs one episode at a time, as a real plant does.

`reset(seed)` returns the first observation; it also gets each value of `start` by keyword.
`step(action)` takes an action from 1, and returns `(observation, reward, terminated, truncated)`,
optionally followed by the `regret`; a named tuple may have any order. The `options` are
`max_steps`, `target_return`, `failure` and `bandit`, as in `qrl_env_options`.
"""
function Env(reset, step; start = (;), options...)
    get(options, :max_batch, 1) == 1 || throw(ArgumentError("max_batch is for batched_env"))
    functions = as_batched(reset, step, [name for (name, _) in named_ranges(start)])
    batched_env(functions...; start, options..., max_batch = 1)
end

"""
    batched_env(reset!, step!; observation_size, actions, state_size = 0, max_batch = 1024, ...)

Like `Env(reset, step)`, but both functions work on a [`Batch`](@ref) of episodes, and the library
keeps `state_size` numbers for each.
"""
function batched_env(reset!, step!; noise = nothing, options...)
    configure(custom_env(reset!, step!, NamedTuple(options)), noise, (;))
end

function custom_env(reset!, step!, given::NamedTuple)
    @nospecialize
    changes = (; max_batch = 1024, Base.structdiff(given, NamedTuple{(:scale, :start, :name)})...)
    fixed, others = (:start_size, :thread_safe), (:scale, :start, :noise)
    options = defaults(Raw.qrl_env_options, changes; fixed, others)
    size = Int(options.observation_size)
    start = named_ranges(get(given, :start, (;)))
    options.start_size = length(start)
    scale = maybe(values -> floats("scale", values, (size,)), get(given, :scale, nothing))
    point!(options, :scale, scale)
    ranges = point!(options, :start_ranges, Float64[bound for (_, pair) in start for bound in pair])
    strings, names = c_strings(name for (name, _) in start)
    point!(options, :start_names, names)
    name = maybe(String, get(given, :name, nothing))
    name === nothing || (options.name = Base.unsafe_convert(Cstring, name))
    dynamics = Dynamics(reset!, step!, size, options.state_size, length(start))
    install!(options, dynamics)
    GC.@preserve scale ranges strings names name begin
        origin = custom_env, (reset!, step!, deepcopy(given))
        open_env(handle -> Raw.qrl_env_create_custom(Ref(options), handle), origin, dynamics)
    end
end

"A named tuple, a dictionary or a vector of pairs, as `name => [low, high]` pairs."
function named_ranges(start)
    given = start isa NamedTuple ? pairs(start) : start
    all(entry -> entry isa Pair, given) || throw(ArgumentError(
        "start ranges need names, as in (x = (0, 1),) with its last comma; got $(repr(start))"))
    Pair{Symbol,Vector{Float64}}[
        Symbol(name) => floats("the range of $name", bounds, (2,)) for (name, bounds) in given
    ]
end

info(env::Env) = result(Raw.qrl_env_info, Raw.qrl_env_get_info, env)

function scale(handle::Handle)
    sizes = info(handle)
    GC.@preserve handle Snapshot(copy_array(sizes.scale, sizes.observation_size))
end

function start_ranges(env::Env)
    sizes = info(env)
    GC.@preserve env begin
        names = Symbol.(unsafe_string.(copy_array(sizes.start_names, sizes.start_size)))
        ranges = copy_array(sizes.start_ranges, 2, sizes.start_size)
    end
    (; zip(names, Tuple.(eachcol(ranges)))...)
end

finite_or_nothing(target) = isinf(target) ? nothing : target
target_return(env::Env) = finite_or_nothing(info(env).target_return)
getters(::Env) = (; scale, start = start_ranges, target_return)

set!(env::Env, ::Val{:noise}, noise) =
    call(Raw.qrl_env_set_noise, env, checked(Float64, "noise", noise))

function set!(env::Env, ::Val{:start}, start)
    apply(ranges) = for (name, (low, high)) in ranges
        call(Raw.qrl_env_set_start, env, String(name), low, high)
    end
    before, after = named_ranges(env.start), named_ranges(start)
    try
        apply(after)
    catch
        apply(before)
        rethrow()
    end
end

"""
Starts one episode, or `batch` of them, for [`step!`](@ref) to drive, and gives the observations.
The seed defaults to the last one plus 1, from 0.
"""
function reset!(env::Env; seed = getfield(env, :next_seed), batch = nothing)
    seed = checked(UInt64, "seed", seed)
    columns = batch === nothing ? () : (Int(checked(UInt32, "batch", batch)),)
    observations = zeros(env.observation_size, columns...)
    call(Raw.qrl_env_reset, env, seed, prod(columns), span(observations)...)
    setfield!(env, :batch, columns)
    setfield!(env, :next_seed, seed + 1)
    observations
end

"""
    step!(env, action) -> (; observation, reward, terminated, truncated)

Advances the episodes from [`reset!`](@ref), by one action each, from 1. One that has ended keeps
its last observation and earns 0; it is an error to step once all have.
"""
function step!(env::Env, action)
    batch, sizes = getfield(env, :batch), info(env)
    chosen = dense(Int, "action", action, batch)
    actions = Int32[from_zero(Int32, "an action", each, sizes.actions) for each in chosen]
    observation, rewards = zeros(sizes.observation_size, batch...), zeros(batch)
    ended, cut = zeros(UInt8, batch), zeros(UInt8, batch)
    call(Raw.qrl_env_step, env, length(actions), actions, span(observation)..., rewards, ended, cut)
    reward = isempty(batch) ? rewards[] : rewards
    (; observation, reward, terminated = ended .== 1, truncated = cut .== 1)
end

restore_env(origin, noise, start) = configure(remake(origin), noise, start)
recipe(env::Env) = restore_env, (getfield(env, :origin), env.noise, env.start)

Base.show(io::IO, env::Env) =
    describe(io, env, :name, :observation_size, :actions, :max_steps, :noise)
