# Episodes that the caller recorded.

"""
    Episode(observations, actions, rewards; truncated = false, terminated, final_observation)

An episode with an observation (a column), an action (from 1) and a reward for each step. One that
was cut short is `truncated`, and the default loss then needs the `final_observation`, which
followed its last step. `terminated` defaults to the opposite of `truncated`.
"""
struct Episode
    observations::Matrix{Float64}
    actions::Vector{Int}
    rewards::Vector{Float64}
    terminated::Bool
    truncated::Bool
    final_observation::Union{Vector{Float64},Nothing}
end

Episode(observations, actions, rewards; truncated = false, terminated = !truncated,
    final_observation = nothing) =
    Episode(observations, actions, rewards, terminated, truncated, final_observation)

"Gives `f` the episodes laid end to end, as C's struct, which lasts for the call."
function with_episodes(f, episodes::AbstractVector{Episode}, policy::Policy)
    k, count = policy.observation_size, policy.actions
    observations, actions, rewards, finals = Float64[], Int32[], Float64[], Float64[]
    for (i, episode) in enumerate(episodes)
        steps = length(episode.rewards)
        final = something(episode.final_observation, zeros(k))
        chosen = dense(Int, "episodes[$i].actions", episode.actions, (steps,))
        append!(observations, floats("episodes[$i].observations", episode.observations, (k, steps)))
        append!(actions, from_zero.(Int32, "an action", chosen, count))
        append!(rewards, episode.rewards)
        append!(finals, floats("episodes[$i].final_observation", final, (k,)))
    end
    complete = all(e -> !e.truncated || e.final_observation !== nothing, episodes)
    recorded = defaults(Raw.qrl_episodes, (count = length(episodes), steps = length(rewards)))
    arrays = (
        point!(recorded, :lengths, UInt32[length(episode.rewards) for episode in episodes]),
        point!(recorded, :observations, observations),
        point!(recorded, :actions, actions),
        point!(recorded, :rewards, rewards),
        point!(recorded, :terminated, UInt8[episode.terminated for episode in episodes]),
        point!(recorded, :truncated, UInt8[episode.truncated for episode in episodes]),
        point!(recorded, :final_observations, complete ? finals : nothing),
    )
    GC.@preserve arrays f(Ref(recorded))
end
