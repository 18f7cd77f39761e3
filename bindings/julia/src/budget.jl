# The limits at which training ends.

const BUDGETS = (:max_episodes, :max_failures, :total_steps, :max_seconds)

"Gives the options any budget in steps or seconds, in place of theirs in episodes."
function start_budget!(options, changes)
    given = filter(change -> change.first in (:total_steps, :max_seconds), changes)
    set_fields!(options, given)
    any(name -> getfield(options, name) > 0, keys(given)) && (options.max_episodes = 0)
end

is_spent(trainer::Trainer) = info(trainer).spent == 1

"""
    set_budget!(trainer; total_steps, max_seconds, max_episodes, max_failures)

Replaces any of the limits, which count from the start of training; 0 means none. The others stay,
except that steps or seconds replace a `max_episodes` that is not given.
"""
function set_budget!(trainer::Trainer; given...)
    foreach(name -> choice("a budget's name", name, NamedTuple{BUDGETS}(BUDGETS)), keys(given))
    options = c_options(trainer)
    start_budget!(options, Dict{Symbol,Any}(given))
    set_fields!(options, given)
    call(Raw.qrl_trainer_set_budgets, trainer, (getfield(options, name) for name in BUDGETS)...)
    trainer
end
