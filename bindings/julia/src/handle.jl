# Ownership of C handles, errors, interrupts, and the rule that a handle serves one call at a time.

"""
A failure in the library. `code` is a status such as `:argument`, `:io` or `:leak`, or `:busy` when
another call is using the object. Indices in `message` count from 0, as the C library's do.
"""
struct QRLError <: Exception
    code::Symbol
    message::String
end

Base.showerror(io::IO, error::QRLError) = print(io, "QRLError(:$(error.code)): ", error.message)

"The part of an object that C sees. Its finaliser frees the C handle."
mutable struct Owner
    pointer::Ptr{Cvoid}
    busy::Bool
end

"An object with an `owner`. Its other properties are mostly the fields of its `info`."
abstract type Handle end

owner(handle::Handle) = getfield(handle, :owner)::Owner
Base.cconvert(::Type{<:Ptr}, handle::Handle) = owner(handle)
Base.unsafe_convert(::Type{Ptr{T}}, owner::Owner) where {T} = Ptr{T}(owner.pointer)
Base.broadcastable(handle::Handle) = Ref(handle)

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

release(handles) = @lock CLAIMING foreach(handle -> owner(handle).busy = false, handles)

"""
Runs `c_call` with `handles` to itself, and throws if it returns a failure. Interrupts wait, since
they must not unwind C's frames. The task stays on its thread, where C keeps the error message.
"""
function call(c_call::F, handles) where {F}
    task = current_task()
    sticky = task.sticky
    disable_sigint() do
        claim(handles)
        try
            task.sticky = true
            status = c_call()
            status == Raw.QRL_OK || throw(failure(status))
        finally
            task.sticky = sticky
            release(handles)
        end
    end
    nothing
end

"Calls a C function whose first argument is `handle`."
call(f::F, handle::Handle, arguments::Vararg{Any,N}) where {F,N} =
    call(() -> f(handle, arguments...), group(handle))

"What a failed call throws: the exception that stopped a callback, if one did."
function failure(status)
    stopped = pop!(task_local_storage(), :libqrl_error, nothing)
    stopped === nothing || return stopped
    code = chopprefix(String(findfirst(==(status), Raw.qrl_status_code)), "error_")
    QRLError(Symbol(code), unsafe_string(Raw.qrl_last_error()))
end

"Runs Julia code for C, with interrupts allowed, and returns 1 instead of throwing."
function shielded(f)::Int32
    try
        reenable_sigint(f)
        0
    catch error
        kept = error isa InterruptException ? error : CapturedException(error, catch_backtrace())
        task_local_storage(:libqrl_error, kept)
        1
    end
end

poll_interrupt(::Ptr{Cvoid}) = shielded(GC.safepoint)

"Like `call`, for a long call, which Ctrl-C then stops."
function long_call(c_call, handles)
    call(handles) do
        Raw.qrl_set_interrupt(@cfunction(poll_interrupt, Int32, (Ptr{Cvoid},)), C_NULL)
        try
            c_call()
        finally
            Raw.qrl_set_interrupt(C_NULL, C_NULL)
        end
    end
end

long_call(f::F, handle::Handle, arguments::Vararg{Any,N}) where {F,N} =
    long_call(() -> f(handle, arguments...), group(handle))

"Owns the handle that `c_call` gives out through its argument."
function open_handle(c_call, ::Type{T}, free, handles = ()) where {T}
    given = Ref(Ptr{T}(C_NULL))
    call(() -> c_call(given), handles)
    finalizer(Owner(given[], false)) do owner
        free(owner)
        owner.pointer = C_NULL
    end
end

"The struct that a C function on `handle` writes last."
function result(::Type{T}, f, handle::Handle, arguments...) where {T}
    written = T()
    call(f, handle, arguments..., Ref(written), sizeof(T))
    written
end

"The text that a C function on `handle` writes last."
function text(f, handle::Handle, arguments...)
    given = Ref(Ptr{Cchar}(C_NULL))
    try
        call(f, handle, arguments..., given)
        unsafe_string(given[])
    finally
        Raw.qrl_text_free(given[])
    end
end

"Options as their C initialiser fills them, but for the `changes`."
function defaults(T, changes = (;); names...)
    @nospecialize
    options = T()
    initialise = getfield(Raw, Symbol(nameof(T), :_init))
    call(() -> initialise(Ref(options), sizeof(T)), ())
    set_fields!(options, changes; names...)
end

"Functions that give the properties of `handle` that are not simply fields of its `info`."
function getters end

function Base.getproperty(handle::Handle, name::Symbol)
    getter = get(getters(handle), name, nothing)
    getter === nothing || return getter(handle)
    name in propertynames(handle) && return get_field(info(handle), name)
    hasfield(typeof(handle), name) && return getfield(handle, name)
    known = join(propertynames(handle), ", ")
    throw(ArgumentError("this $(nameof(typeof(handle))) has no property $name; it has $known"))
end

Base.propertynames(handle::Handle) = union(plain_fields(info(handle)), keys(getters(handle)))
Base.setproperty!(handle::Handle, name::Symbol, value) = (set!(handle, Val(name), value); value)

set!(handle::Handle, ::Val{name}, _) where {name} =
    throw(ArgumentError("a $(nameof(typeof(handle))) has no property $name that can be set"))

function describe(io::IO, handle::Handle, names...)
    fields = ("$name = $(repr(getproperty(handle, name)))" for name in names)
    print(io, nameof(typeof(handle)), "(", join(fields, ", "), ")")
end

"A function and the arguments from which it makes `handle` again, without C's addresses."
function recipe end

remake((make, arguments)) = make(arguments...)

Base.copy(handle::Handle) = remake(recipe(handle))

function Base.deepcopy_internal(handle::Handle, seen::IdDict)
    haskey(seen, handle) && return seen[handle]
    seen[handle] = deep_copy(handle, seen)
end

deep_copy(handle::Handle, seen) = remake(Base.deepcopy_internal(recipe(handle), seen))

function Serialization.serialize(stream::Serialization.AbstractSerializer, handle::Handle)
    Serialization.serialize_type(stream, typeof(handle))
    Serialization.serialize(stream, recipe(handle))
end

Serialization.deserialize(stream::Serialization.AbstractSerializer, ::Type{<:Handle}) =
    remake(Serialization.deserialize(stream))
