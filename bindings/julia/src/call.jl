# Calls into C and back: statuses, exceptions and interrupts.

"""
Gives `f()`, run with `handles` to itself. Ctrl-C waits for C to ask, since it must not unwind C's
frames. The task stays on its thread, where C keeps the hook and the error message.
"""
function holding(f::F, handles) where {F}
    task = current_task()
    sticky = task.sticky
    disable_sigint() do
        claim(handles)
        try
            task.sticky = true
            watch_interrupts(true)
            f()
        finally
            watch_interrupts(false)
            task.sticky = sticky
            release(handles)
        end
    end
end

check(status) = status == Raw.QRL_OK ? nothing : throw(failure(status))

"What a failed call throws: the exception that stopped a callback, if one did."
function failure(status)
    stopped = pop!(task_local_storage(), :libqrl_error, nothing)
    stopped === nothing || return stopped
    code = chopprefix(String(findfirst(==(status), Raw.qrl_status_code)), "error_")
    QRLError(Symbol(code), unsafe_string(Raw.qrl_last_error()))
end

"Runs `c_call` while `holding` the handles, and throws if it returns a failure."
call(c_call::F, handles::Tuple) where {F} = holding(() -> check(c_call()), handles)

"Calls a C function whose first argument is `handle`."
call(f::F, handle::Handle, arguments::Vararg{Any,N}) where {F,N} =
    call(() -> f(handle, arguments...), group(handle))

"Like `call`, for one that may take much memory."
function heavy_call(f::F, arguments::Vararg{Any,N}) where {F,N}
    collect_if_grown()
    call(f, arguments...)
end

"Runs Julia code for C, with interrupts allowed, and returns 1 instead of throwing."
function shielded(f)::Int32
    try
        watch_interrupts(false)
        reenable_sigint(f)
        0
    catch error
        kept = error isa InterruptException ? error : CapturedException(error, catch_backtrace())
        task_local_storage(:libqrl_error, kept)
        1
    finally
        watch_interrupts(true)
    end
end

poll_interrupt(::Ptr{Cvoid}) = shielded(GC.safepoint)

"The hook is set only while C runs, because a callback may make calls of its own, or yield."
function watch_interrupts(watching::Bool)
    hook = watching ? @cfunction(poll_interrupt, Int32, (Ptr{Cvoid},)) : C_NULL
    Raw.qrl_set_interrupt(hook, C_NULL)
end

"Owns the handle that `c_call` gives out through its argument."
function open_handle(c_call, ::Type{T}, free, handles = ()) where {T}
    owned, given = Owner(free), Ref(Ptr{T}(C_NULL))
    heavy_call(handles) do
        status = c_call(given)
        owned.pointer = given[]
        status
    end
    owned
end

"Gives `read` the struct that a C function on `handle` writes last, while its pointers hold."
function result(read::F, ::Type{T}, f, handle::Handle) where {F,T}
    written = T()
    holding(group(handle)) do
        check(f(handle, Ref(written), sizeof(T)))
        read(written)
    end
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
