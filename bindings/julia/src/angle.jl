# Gate arguments, written as arithmetic on parameters and inputs.

"A constant plus a sum of terms. Build one from [`param`](@ref), [`input`](@ref) and numbers."
struct Angle
    constant::Float64
    terms::Vector{Raw.qrl_term}
end

const NONE = Raw.QRL_NONE

Angle(constant::Real) = Angle(constant, [])
Angle(angle::Angle) = angle

"The circuit's trainable parameter at `index`, from 1."
param(index) = Angle(0, [Raw.qrl_term(1, from_zero(Int32, "index", index), NONE)])

"The sample's input at `index`, from 1."
input(index) = Angle(0, [Raw.qrl_term(1, NONE, from_zero(Int32, "index", index))])

summands(a::Angle) = a.constant == 0 ? a.terms : [Raw.qrl_term(a.constant, NONE, NONE); a.terms]

function times(a::Raw.qrl_term, b::Raw.qrl_term)
    min(a.param, b.param) == min(a.input, b.input) == NONE ||
        throw(ArgumentError("a term may multiply at most one parameter by at most one input"))
    Raw.qrl_term(a.coefficient * b.coefficient, max(a.param, b.param), max(a.input, b.input))
end

function Base.:*(a::Angle, b::Angle)
    products = Raw.qrl_term[times(x, y) for x in summands(a) for y in summands(b)]
    Angle(a.constant * b.constant, filter(term -> max(term.param, term.input) != NONE, products))
end

Base.:+(a::Angle, b::Angle) = Angle(a.constant + b.constant, [a.terms; b.terms])
Base.:-(a::Angle, b::Angle) = a + -b
Base.:-(a::Angle) = a * -1
Base.:/(a::Angle, divisor::Real) = a * inv(divisor)
Base.broadcastable(angle::Angle) = Ref(angle)

for operator in (:+, :-, :*)
    @eval Base.$operator(a::Angle, b::Real) = $operator(a, Angle(b))
    @eval Base.$operator(a::Real, b::Angle) = $operator(Angle(a), b)
end

function Base.show(io::IO, angle::Angle)
    parts = map(summands(angle)) do term
        indices = ("param" => term.param, "input" => term.input)
        factors = ["$name($(index + 1))" for (name, index) in indices if index != NONE]
        term.coefficient == 1 && !isempty(factors) || pushfirst!(factors, repr(term.coefficient))
        join(factors, " * ")
    end
    print(io, isempty(parts) ? "0.0" : join(parts, " + "))
end

"Gives `f` the angles as C's array, which lasts for the call."
function with_angles(f, values)
    angles = Angle[Angle(value) for value in values]
    c_angle(a) = Raw.qrl_angle(a.constant, pointer(a.terms), length(a.terms))
    GC.@preserve angles f(Raw.qrl_angle[c_angle(angle) for angle in angles])
end
