# Copying and serialising handles. An object that is reached twice becomes one object.

"A function and the arguments from which it makes `handle` again, without C's addresses."
function recipe end

remake((make, arguments)) = make(arguments...)

function Base.deepcopy_internal(handle::Handle, seen::IdDict)
    haskey(seen, handle) && return seen[handle]
    get!(seen, handle, deep_copy(handle, seen))
end

deep_copy(handle::Handle, seen) = remake(Base.deepcopy_internal(recipe(handle), seen))

"A stream keeps the identity of a `token`, so the token can remember what was made for it."
remake_once(token, recipe) = token[] === nothing ? token[] = remake(recipe) : token[]

function Serialization.serialize(stream::Serialization.AbstractSerializer, handle::Handle)
    Serialization.serialize_type(stream, typeof(handle))
    Serialization.serialize(stream, (remake_once, (owner(handle).token, recipe(handle))))
end

Serialization.deserialize(stream::Serialization.AbstractSerializer, ::Type{<:Handle}) =
    remake(Serialization.deserialize(stream))
