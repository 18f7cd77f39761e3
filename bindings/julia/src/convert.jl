# Checked conversions between Julia's values and C's.

"The number that the C library has for a named choice, given as a symbol or a string."
function choice(name, value, choices)
    get(choices, Symbol(value)) do
        legal = join(keys(choices), ", ")
        throw(ArgumentError("$name is $(repr(value)); it must be one of $legal"))
    end
end

"`value` as a `T`, or an error that names it."
function checked(T, name, value)
    value isa Real || throw(ArgumentError("$name must be a number, not $(repr(value))"))
    fits = T <: AbstractFloat || (isinteger(value) && typemin(T) <= value <= typemax(T))
    fits || throw(ArgumentError("$name is $value, which is no $T"))
    T(value)
end

"An index from 1 as C's index from 0."
function from_zero(T, name, index, count = typemax(Int32))
    index isa Integer && 1 <= index <= count ||
        throw(ArgumentError("$name is $(repr(index)); it must be an integer from 1 to $count"))
    T(index - 1)
end

"`values` as a dense array of one of the `sizes`, in which a symbol matches any length."
function dense(::Type{T}, name, values, sizes::Vararg{Tuple,N}) where {T,N}
    values === nothing && throw(ArgumentError("$name must be an array, not nothing"))
    array = values isa AbstractArray ? values : collect(values)
    matches(wanted) =
        length(wanted) == ndims(array) &&
        all(map((w, s) -> w isa Symbol || w == s, wanted, size(array)))
    if !any(matches, sizes)
        expected = replace(join(sizes, " or "), ":" => "")
        throw(DimensionMismatch("$name has size $(size(array)); expected $expected"))
    end
    eltype(array) <: Number || all(value -> value isa Number, array) ||
        throw(ArgumentError("$name must hold numbers, not $(eltype(array))"))
    convert(Array{T}, array)
end

floats(name, values, sizes::Vararg{Tuple,N}) where {N} = dense(Float64, name, values, sizes...)

"A vector of `count` numbers. A lone number will do for one."
one_sample(name, values, count) = floats(name, values isa Real ? [values] : values, (count,))

"The keywords in `given` but for the `names`."
without(given, names) = Base.structdiff(NamedTuple(given), NamedTuple{names})

"An array or a text as the pointer and length that C takes, or as NULL."
span(values::Array) = values, length(values)
span(text::String) = text, sizeof(text)
span(::Nothing) = C_NULL, 0

"Copies an array that the library owns."
copy_array(source::Ptr{T}, dims...) where {T} =
    reshape(T[unsafe_load(source, i) for i in 1:prod(Int, dims)], Int.(dims))

"A copy of an object's array. Writing to it fails, where a plain copy would silently do nothing."
struct Snapshot <: AbstractVector{Float64}
    values::Vector{Float64}
end

Base.size(snapshot::Snapshot) = size(snapshot.values)
Base.getindex(snapshot::Snapshot, index::Int) = snapshot.values[index]
Base.setindex!(::Snapshot, _, ::Int) =
    throw(ArgumentError("this is a read-only copy; assign a whole vector to the property instead"))

"The fields of a struct but its arrays and those that only serve its layout."
function plain_fields(value::Raw.Sized)
    names = Symbol[]
    for name in fieldnames(typeof(value))
        is_layout = name in (:size, :reserved) || endswith(String(name), "_length")
        is_layout || getfield(value, name) isa Ptr || push!(names, name)
    end
    names
end

"A field as a number, a `Bool`, a named choice or a string."
function get_field(value::Raw.Sized, name::Symbol)
    field, meaning = getfield(value, name), get(Raw.meanings(value), name, nothing)
    meaning === Bool && return field != 0
    meaning isa NamedTuple && return findfirst(==(field), meaning)
    meaning isa Raw.NumberOr && field == meaning.number && return meaning.name
    field isa Cstring && return unsafe_string(field)
    field isa Integer && field <= typemax(Int) ? Int(field) : field
end

get_fields(value::Raw.Sized) =
    (; (name => get_field(value, name) for name in plain_fields(value))...)

"The number that a field of type `T` holds for `value`, given the field's meaning."
encode(meaning::Type, _, name, value) = checked(meaning, name, value)
encode(choices::NamedTuple, _, name, value) = choice(name, value, choices)

function encode(special::Raw.NumberOr, T, name, value)
    value isa Real && return checked(T, name, value)
    Symbol(value) == Symbol(special.name) && return special.number
    throw(ArgumentError("$name is $(repr(value)); it must be a number or $(repr(special.name))"))
end

"""
Sets options by name, and refuses a name that the struct lacks or that is among the `fixed`. The
refusal also lists the `others`, which the caller handles itself.
"""
function set_fields!(options::Raw.Sized, changes; fixed = (), others = ())
    @nospecialize
    legal = setdiff(plain_fields(options), fixed)
    for (name, value) in pairs(changes)
        if !(name in legal)
            known = join(union(legal, others), ", ")
            throw(ArgumentError("unknown option $name; the options are $known"))
        end
        T = fieldtype(typeof(options), name)
        setfield!(options, name, T(encode(get(Raw.meanings(options), name, T), T, name, value)))
    end
    options
end

"Points a field at data, records its length, and gives what the caller must preserve."
function point!(options::Raw.Sized, name::Symbol, values::Array)
    setproperty!(options, name, pointer(values))
    length_name = Symbol(name, :_length)
    hasproperty(options, length_name) && setproperty!(options, length_name, length(values))
    values
end
point!(options::Raw.Sized, name::Symbol, text::String) =
    (setproperty!(options, name, Base.unsafe_convert(Cstring, text)); text)
point!(::Raw.Sized, ::Symbol, ::Nothing) = nothing

"`f(value)`, unless there is no value."
maybe(f, value) = value === nothing ? nothing : f(value)

"Strings that C can take, which the caller must preserve, and the array of their addresses."
function c_strings(texts)
    strings = String[String(text) for text in texts]
    strings, Ptr{Cchar}[pointer(Base.unsafe_convert(Cstring, string)) for string in strings]
end
