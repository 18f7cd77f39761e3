# Policies: circuits with parameters, which turn observations into actions.

"""
    Policy(circuit; actions, head, seed, scale, params, outcome_map)
    Policy(env; layers, qubits, head, precision, seed)

A policy from a copy of `circuit`, or the RegQPG ansatz with the scale of `env` and a head that
suits it. `outcome_map` gives the Born head an action, from 1, for each measurement outcome.

Its properties are `circuit`, the fields of `qrl_policy_info`, and `params` and `threads`, which may
be set. `policy.params` is a read-only copy: assign a whole vector to change the parameters.
"""
mutable struct Policy <: Handle
    const owner::Owner
    const inputs::Int
    threads::Int
end

function open_policy(c_call, handles = ())
    owned = open_handle(c_call, Raw.qrl_policy, Raw.qrl_policy_free, handles)
    Policy(owned, info(Policy(owned, 0, 1)).observation_size, 1)
end

function Policy(circuit::Circuit; scale = nothing, params = nothing, outcome_map = nothing,
    changes...)
    options = defaults(Raw.qrl_policy_options, changes; others = (:scale, :params, :outcome_map))
    lower(actions) = Int32[from_zero(Int32, "an action", a, options.actions) for a in actions]
    arrays = (
        point!(options, :scale, maybe(s -> floats("scale", s, (circuit.inputs,)), scale)),
        point!(options, :params, maybe(p -> floats("params", p, (:params,)), params)),
        point!(options, :outcome_map, maybe(lower, outcome_map)),
    )
    policy = GC.@preserve arrays begin
        open_policy(given -> Raw.qrl_policy_create(circuit, Ref(options), given), (circuit,))
    end
    with_threads(policy, circuit.threads)
end

function ansatz(create, env::Env, (keyword, wires), changes)
    options = defaults(Raw.qrl_ansatz_options, changes; fixed = (:wires,), others = (keyword,))
    wires === nothing || set_fields!(options, (; wires))
    open_policy(given -> create(env, Ref(options), given), (env,))
end

Policy(env::Env; qubits = nothing, changes...) =
    ansatz(Raw.qrl_policy_create_for_env, env, :qubits => qubits, changes)

"""
    photonic_policy(env; layers, modes, cutoff, max_leak, head, seed)

Standard photonic layers, with the scale of `env` and a mode for each action.
"""
photonic_policy(env::Env; modes = nothing, changes...) =
    ansatz(Raw.qrl_policy_create_photonic, env, :modes => modes, changes)

info(policy::Policy) = result(Raw.qrl_policy_info, Raw.qrl_policy_get_info, policy)
input_count(policy::Policy) = getfield(policy, :inputs)

function parameters(policy::Policy)
    values = zeros(info(policy).params)
    call(Raw.qrl_policy_get_params, policy, span(values)...)
    Snapshot(values)
end

function circuit_copy(policy::Policy)
    circuit = open_circuit(given -> Raw.qrl_policy_get_circuit(policy, given), (policy,))
    with_threads(circuit, policy.threads)
end

getters(::Policy) = (; params = parameters, circuit = circuit_copy, scale, threads = thread_count)

function set!(policy::Policy, ::Val{:params}, params)
    values = floats("params", params, (Int(info(policy).params),))
    call(Raw.qrl_policy_set_params, policy, span(values)...)
end

set!(policy::Policy, ::Val{:threads}, count) =
    set_threads!(Raw.qrl_policy_set_threads, policy, count)

"Restarts the stream from which [`act`](@ref) samples."
function seed!(policy::Policy, seed::Integer)
    call(Raw.qrl_policy_set_seed, policy, checked(UInt64, "seed", seed))
    policy
end

"The most probable action for one observation, from 1, or a sampled one if not `greedy`."
function act(policy::Policy, observation; greedy::Bool = true)
    values = floats("observation", observation, (input_count(policy),))
    action = Ref(Int32(0))
    call(Raw.qrl_policy_act, policy, span(values)..., greedy, action)
    action[] + 1
end

function samples(policy::Policy, observations)
    k = input_count(policy)
    values = floats("observations", observations, (k,), (k, :batch))
    batch = size(values)[2:end]
    values, (Int(info(policy).actions), batch...), (prod(batch), span(values)...)
end

"Each action's probability: a vector for one observation, and a column for each column of a matrix."
function probabilities(policy::Policy, observations)
    _, dims, arguments = samples(policy, observations)
    values = zeros(dims)
    long_call(Raw.qrl_policy_probabilities, policy, arguments..., span(values)...)
    values
end

"""
    gradient(policy, observations; weights) -> d_params, d_observations

The gradient of `sum(weights .* probabilities)`, with `d_params` summed over the batch.
"""
function gradient(policy::Policy, observations; weights)
    values, dims, arguments = samples(policy, observations)
    d_params, d_observations = zeros(info(policy).params), zero(values)
    arrays = (span(floats("weights", weights, dims))..., span(d_params)..., span(d_observations)...)
    long_call(Raw.qrl_policy_gradient, policy, arguments..., arrays...)
    d_params, d_observations
end

"""
Bounds the Euclidean change of the probabilities for a unit change of the scaled observation. `kind`
is `:tight`, or `:paper` for Equation 9 of Meyer et al.
"""
function lipschitz(policy::Policy, kind = :tight)
    bound = Ref(0.0)
    call(Raw.qrl_policy_lipschitz, policy, choice("kind", kind, Raw.qrl_bound), bound)
    bound[]
end

"""
A radius for each input, in the environment's own units: no joint change strictly inside them alters
the greedy action. This certifies one decision, not the closed loop.
"""
function certified_radius(policy::Policy, observation)
    values = floats("observation", observation, (input_count(policy),))
    radii = zero(values)
    call(Raw.qrl_policy_certified_radius, policy, span(values)..., span(radii)...)
    radii
end

"""
    evaluate(policy, env; episodes, greedy, seed, threads)

Runs episodes without learning, and gives `returns`, `lengths` and the fields of `qrl_evaluation`.
"""
function evaluate(policy::Policy, env::Env; changes...)
    options = defaults(Raw.qrl_evaluate_options, changes)
    returns, lengths = zeros(options.episodes), zeros(UInt32, options.episodes)
    summary = Raw.qrl_evaluation()
    results = (span(returns)..., span(lengths)..., Ref(summary), sizeof(summary))
    long_call(() -> Raw.qrl_evaluate(policy, env, Ref(options), results...), (policy, env))
    (; get_fields(summary)..., returns, lengths = Int.(lengths))
end

"Writes a policy's model file or a trainer's checkpoint, atomically."
save(policy::Policy, path::AbstractString) = call(Raw.qrl_policy_save, policy, path)

"""
    load(Policy, path)
    load(Trainer, path, env; validation_env)

Reads a model file, or resumes from a checkpoint on environments that match those it was saved with.
"""
load(::Type{Policy}, path::AbstractString) = open_policy(given -> Raw.qrl_policy_load(path, given))

to_json(policy::Policy) = text(Raw.qrl_policy_to_json, policy)
from_json(::Type{Policy}, json::AbstractString) =
    open_policy(given -> Raw.qrl_policy_from_json(String(json), sizeof(json), given))

"The policy as OpenQASM 3, with raw observations as the inputs s0, s1, ..."
to_qasm(policy::Policy) = text(Raw.qrl_policy_to_qasm, policy)

"The policy as one C99 file that defines `NAME_act`, which counts from 0, and `NAME_probabilities`."
to_c(policy::Policy, name::AbstractString; precision = :float64) =
    text(Raw.qrl_policy_to_c, policy, name, choice("precision", precision, Raw.qrl_precision))

function Base.copy(policy::Policy)
    clone = open_policy(given -> Raw.qrl_policy_clone(policy, given), (policy,))
    with_threads(clone, policy.threads)
end

deep_copy(policy::Policy, _) = copy(policy)
recipe(policy::Policy) = restore, (Policy, to_json(policy), policy.threads)
Base.show(io::IO, policy::Policy) =
    describe(io, policy, :observation_size, :actions, :head, :circuit)
