# The limits at which training ends.

const BUDGETS = (:max_episodes, :max_failures, :total_steps, :max_seconds)

"Gives new options any budget in steps or seconds, in place of the algorithm's own in episodes."
function start_budget!(options, changes)
    set_fields!(options, filter(change -> change.first in (:total_steps, :max_seconds), changes))
    (options.total_steps > 0 || options.max_seconds > 0) && (options.max_episodes = 0)
end

function apply_budget(trainer::Trainer, budget)
    options = set_fields!(c_options(trainer), budget)
    episodes = Raw.qrl_trainer_set_budget, options.max_episodes, options.max_failures
    steps = Raw.qrl_trainer_set_step_budget, options.total_steps, options.max_seconds
    # In this order there is no moment without a budget, when the algorithm's own would apply.
    for (f, limits...) in (options.max_episodes > 0 ? (episodes, steps) : (steps, episodes))
        call(f, trainer, limits...)
    end
end

is_spent(trainer::Trainer) = info(trainer).spent == 1
leaves_room(trainer::Trainer, budget) = (apply_budget(trainer, budget); !is_spent(trainer))

"Lifts each limit that is spent and was not `given`. Only the library can tell which those are."
function lift_spent(trainer::Trainer, budget, given)
    kept = merge(map(zero, budget), given)
    for name in BUDGETS
        tried = merge(kept, budget[(name,)])
        leaves_room(trainer, tried) && (kept = tried)
    end
    leaves_room(trainer, kept) || apply_budget(trainer, budget)
end

"""
    set_budget!(trainer; total_steps, max_seconds, max_episodes, max_failures)

Replaces any of the limits, which count from the start of training; 0 means none. A run that has
spent its budget goes on when given one larger limit: the others that it has reached are lifted.
"""
function set_budget!(trainer::Trainer; given...)
    foreach(name -> choice("a budget's name", name, NamedTuple{BUDGETS}(BUDGETS)), keys(given))
    before, was_spent = get_fields(c_options(trainer))[BUDGETS], is_spent(trainer)
    budget = get_fields(set_fields!(c_options(trainer), given))[BUDGETS]
    try
        apply_budget(trainer, budget)
    catch
        apply_budget(trainer, before)
        rethrow()
    end
    extended = any(name -> budget[name] > 0, keys(given))
    was_spent && extended && is_spent(trainer) && lift_spent(trainer, budget, budget[keys(given)])
    trainer
end
