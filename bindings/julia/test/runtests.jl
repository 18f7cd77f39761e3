using LibQRL
using LibQRL: LIMITS
using Serialization
using Test

"Options that make an update quick, whatever the defaults are."
const SMALL = (batch_episodes = 2, validation_episodes = 2, critic_units = 4, minibatch = 16)

@testset "LibQRL" begin
    include("circuits.jl")
    include("environments.jl")
    include("training.jl")
    include("process.jl")
end
