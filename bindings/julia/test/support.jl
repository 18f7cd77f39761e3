# Small tasks and helpers that the tests share.

"Options that make an update quick, whatever the defaults are."
const SMALL = (batch_episodes = 2, validation_episodes = 2, critic_units = 4, minibatch = 16)

quietly(trainer; options...) = train!(trainer; progress = false, options...)

function serialized(value)
    buffer = IOBuffer()
    serialize(buffer, value)
    deserialize(seekstart(buffer))
end

"A task of one step, which observes 0 and pays `reward(action)`."
one_step(reward; options...) = Env(_ -> 0, action -> (0, reward(action), true, false);
    observation_size = 1, max_steps = 1, options...)

# A walker steps left or right, is paid for staying near 0, and falls off past 1.2.
const WALK = (observation_size = 1, actions = 2, max_steps = 9, start = (position = (-1, 1),))

function single_walker()
    at = 0.0
    reset(seed; position) = (at = position; [at])
    function step(action)
        at += (-0.25, 0.25)[action]
        [at], 2 - abs(at), abs(at) > 1.2, false
    end
    Env(reset, step; WALK...)
end

reset_walkers!(batch) = batch.states = batch.observations = batch.starts

function step_walkers!(batch)
    batch.observations = batch.states .+= [-0.25, 0.25][batch.actions]'
    batch.rewards .= 2 .- abs.(batch.states[1, :])
    batch.terminated = abs.(batch.states[1, :]) .> 1.2
end

batched_walkers() = batched_env(reset_walkers!, step_walkers!; state_size = 1, WALK...)
