# Julia's collector cannot see C's memory, so it would let dropped handles pile up. Watching the
# process as a whole needs no estimate of what each kind of handle weighs.

const LEAST_GROWTH = 256 * 2^20
const NANOSECONDS_BETWEEN_LOOKS = 10^7

const LAST_LOOK = Threads.Atomic{UInt64}(0)
"The least resident size since the last collection."
const LOW_WATER = Threads.Atomic{Int}(typemax(Int))

function resident_bytes()
    bytes = Ref{Csize_t}(0)
    @ccall uv_resident_set_memory(bytes::Ptr{Csize_t})::Cint
    Int(bytes[])
end

"Collects garbage each time that the process grows by half, which keeps the cost in proportion."
function collect_if_grown()
    now = time_ns()
    now - LAST_LOOK[] < NANOSECONDS_BETWEEN_LOOKS && return
    LAST_LOOK[] = now
    bytes = resident_bytes()
    least = Threads.atomic_min!(LOW_WATER, bytes)
    bytes - least < max(LEAST_GROWTH, least ÷ 2) && return
    GC.gc()
    # What glibc keeps of the freed memory would count as live, and raise the next threshold.
    @static occursin("linux-gnu", Sys.MACHINE) && @ccall malloc_trim(0::Csize_t)::Cint
    LOW_WATER[] = resident_bytes()
    nothing
end
