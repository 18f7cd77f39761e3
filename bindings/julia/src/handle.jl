# Ownership of C handles, and the rule that a handle serves one call at a time.

"""
A failure in the library. `code` is a status such as `:argument`, `:io` or `:leak`; `:busy` when
another call is using the object; or `:closed` after `close`. Indices in `message` count from 0, as
the C library's do.
"""
struct QRLError <: Exception
    code::Symbol
    message::String
end

Base.showerror(io::IO, error::QRLError) = print(io, "QRLError(:$(error.code)): ", error.message)

"The part of an object that C sees. Its finaliser frees the C handle, unless `close` has."
mutable struct Owner
    const free::Function
    const token::Base.RefValue{Any}  # stands for the object in a serialised stream
    pointer::Ptr{Cvoid}
    busy::Bool
    closed::Bool
end

Owner(free) = finalizer(dispose, Owner(free, Ref{Any}(nothing), C_NULL, false, false))

"Closes `owner`. If a call is using it, the end of that call frees it."
function dispose(owner::Owner)
    owner.closed = true
    owner.busy && return
    freed, owner.pointer = owner.pointer, C_NULL
    owner.free(freed)
    nothing
end

"An object with an `owner`. Its other properties are mostly the fields of its `info`."
abstract type Handle end

owner(handle::Handle) = getfield(handle, :owner)::Owner
Base.broadcastable(handle::Handle) = Ref(handle)
Base.cconvert(::Type{<:Ptr}, handle::Handle) = owner(handle)

# Every handle reaches C through here.
Base.unsafe_convert(::Type{Ptr{T}}, owner::Owner) where {T} =
    owner.closed ? refuse_closed(T) : Ptr{T}(owner.pointer)

@noinline refuse_closed(T) =
    throw(QRLError(:closed, "this $(chopprefix(String(nameof(T)), "qrl_")) has been closed"))

"The objects that a call on `handle` may touch."
group(handle::Handle) = (handle,)
present(handles...) = filter(!isnothing, handles)

const CLAIMING = ReentrantLock()

function claim(handles)
    @lock CLAIMING begin
        any(handle -> owner(handle).busy, handles) && throw(QRLError(:busy,
            "another call is using this object; an object serves one at a time, and a trainer, " *
            "its policy and its environments count as one"))
        foreach(handle -> owner(handle).busy = true, handles)
    end
end

function release(owner::Owner)
    owner.busy = false
    owner.closed && dispose(owner)
end

release(handles::Tuple) = @lock CLAIMING foreach(release ∘ owner, handles)

"""
    close(object)

Frees a circuit, environment, policy or trainer now, or as soon as a call that is using it ends. Any
later use throws `QRLError(:closed)`. A trainer keeps what it needs of a closed policy or
environment.
"""
Base.close(handle::Handle) = disable_sigint(() -> @lock CLAIMING dispose(owner(handle)))
Base.isopen(handle::Handle) = !owner(handle).closed
