using LibQRL
using LibQRL: LIMITS
using Serialization
using Test

@testset "LibQRL" begin
    include("circuits.jl")
    include("environments.jl")
    include("training.jl")
    include("process.jl")
end
