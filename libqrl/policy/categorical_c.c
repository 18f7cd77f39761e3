/* The entry points of an exported policy with discrete actions. */
#include "policy/categorical.h"

static const char DECLARATIONS[] =
    "/* Writes the most probable action, the lowest at a tie, and returns 0. On failure it writes\n"
    " * NaN and returns -1. */\n"
    "int @_act_values(const $ *observation, $ *action);\n"
    "/* Writes the @_ACTIONS probabilities, or on failure NaN. */\n"
    "void @_probabilities(const $ *observation, $ *out);\n";

static const char DEFINITIONS[] =
    "\n"
    "static int @_highest(const $ *scores, int count) {\n"
    "    int best = 0;\n"
    "    for (int i = 1; i < count; i++) {\n"
    "        best = scores[i] > scores[best] ? i : best;\n"
    "    }\n"
    "    return best;\n"
    "}\n"
    "\n"
    "int @_act_values(const $ *observation, $ *action) {\n"
    "    $ scores[@_SCORES];\n"
    "    const int fine = @_scores(observation, scores);\n"
    "    for (int i = 0, at = 0; i < @_ACTION_SIZE; at += @_counts[i++]) {\n"
    "        action[i] = fine ? ($)(@_first[i] + @_highest(scores + at, @_counts[i])) : ($)NAN;\n"
    "    }\n"
    "    return fine ? 0 : -1;\n"
    "}\n"
    "\n"
    "void @_probabilities(const $ *observation, $ *out) {\n"
    "    if (@_scores(observation, out)) {\n"
    "        for (int i = 0, at = 0; i < @_ACTION_SIZE; at += @_counts[i++]) {\n"
    "            @_normalise(out + at, @_counts[i]);\n"
    "        }\n"
    "        return;\n"
    "    }\n"
    "    for (int i = 0; i < @_ACTIONS; i++) {\n"
    "        out[i] = ($)NAN;\n"
    "    }\n"
    "}\n";

void qrl_categorical_declare_c(const qrl_policy_head *head, const qrl_source *source) {
    qrl_emitf(source, "#define @_ACTIONS %u\n\n", head->scores);
    if (qrl_space_is_index(head->space)) {
        qrl_emitf(source,
                  "/* The most probable action, the lowest at a tie; %d on failure. */\n"
                  "int @_act(const $ *observation);\n",
                  qrl_space_no_action(head->space));
    }
    qrl_emit(source, DECLARATIONS);
}

void qrl_categorical_define_c(const qrl_policy_head *head, const qrl_source *source) {
    const qrl_space *space = head->space;
    int32_t numbers[QRL_MAX_ACTIONS];
    for (size_t i = 0; i < space->length; i++) {
        numbers[i] = (int32_t)space->low[i];
    }
    qrl_emit(source, "/* Each number of an action has a count of values, from its first. */\n"
                     "static const long @_first[@_ACTION_SIZE]");
    qrl_emit_integers(source, numbers, space->length);
    for (size_t i = 0; i < space->length; i++) {
        numbers[i] = (int32_t)qrl_space_values(space, i);
    }
    qrl_emit(source, "static const int @_counts[@_ACTION_SIZE]");
    qrl_emit_integers(source, numbers, space->length);
    qrl_emit(source, "\n");
    qrl_emit(source, head->table->c_source);
    qrl_emit(source, DEFINITIONS);
    if (qrl_space_is_index(space)) {
        qrl_emitf(source,
                  "\nint @_act(const $ *observation) {\n"
                  "    $ scores[@_SCORES];\n"
                  "    const int fine = @_scores(observation, scores);\n"
                  "    return fine ? (int)@_first[0] + @_highest(scores, @_SCORES) : %d;\n}\n",
                  qrl_space_no_action(space));
    }
}
