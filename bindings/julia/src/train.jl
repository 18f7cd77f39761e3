# Running a trainer: one update at a time, or to the end.

function advance(f, trainer::Trainer, arguments...)
    progress = Raw.qrl_progress()
    heavy_call(f, trainer, arguments..., Ref(progress), sizeof(progress))
    get_fields(progress)
end

"""
    step!(trainer) -> progress

Validates if that is due, collects a batch and makes one update. It goes on training when called
after the progress says `finished`.
"""
step!(trainer::Trainer) = advance(Raw.qrl_trainer_step, trainer)

"Makes one update from a vector of recorded [`Episode`](@ref)s, and runs no training environment."
function update!(trainer::Trainer, episodes::AbstractVector{Episode})
    with_episodes(episodes, trainer.policy) do recorded
        advance(Raw.qrl_trainer_update, trainer, recorded)
    end
end

"""
    train!(trainer; callback, progress) -> history
    train!(callback, trainer; progress) -> history

Steps until the task is solved or the budget is spent, and gives the [`History`](@ref). `callback`
gets the progress after each step, and stops the run by returning `true`. A `progress` line shows by
default in a terminal. Neither changes the result.

After a stop, Ctrl-C or an error, the updates made so far stay, another call goes on from them, and
`trainer.best_policy` is the best so far.
"""
function train!(trainer::Trainer; callback = nothing, progress::Bool = stderr isa Base.TTY)
    progress ? train_aloud(trainer, callback) : run_to_end(trainer, callback)
    history(trainer)
end

train!(callback, trainer::Trainer; options...) = train!(trainer; callback, options...)

run_to_end(trainer::Trainer, ::Nothing) = advance(Raw.qrl_trainer_train, trainer)

function run_to_end(trainer::Trainer, callback)
    # As C's own run does, this withdraws a verdict that later updates have outdated.
    trainer.solved && !is_spent(trainer) && set_budget!(trainer)
    while !trainer.finished
        callback(step!(trainer)) === true && return
    end
    # A budget that was spent before this call may still lack its last validation.
    run_to_end(trainer, nothing)
end

"The width of the line on show, and the time at which it was written."
mutable struct ProgressLine
    width::Int
    time::Float64
end

"A line that wrapped could not be overwritten, so all but the last are cut to the `room` there is."
function rewrite(line::ProgressLine, text, room = typemax(Int))
    padded = first(rpad(text, line.width), max(room, 0))
    print(stderr, "\r", padded)
    line.width, line.time = length(padded), time()
end

function train_aloud(trainer::Trainer, callback)
    line = ProgressLine(0, 0)
    function report(progress)
        time() - line.time > 0.1 && rewrite(line, trainer.summary, displaysize(stderr)[2] - 1)
        callback === nothing ? false : callback(progress)
    end
    try
        run_to_end(trainer, report)
        rewrite(line, trainer.summary)
    finally
        println(stderr)
    end
end
