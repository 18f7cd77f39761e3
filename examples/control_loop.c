/* A 1 kHz control loop that keeps learning: control_loop [MODEL.json]
 *
 * The control thread reads its plant, acts and records. A second thread trains a clone of the
 * policy on those records. They trade through two mailboxes, so the control thread never waits,
 * allocates or takes a lock. With no model given, the program first trains one. */
#include <math.h>
#include <pthread.h>
#include <qrl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SENSORS = 4, EPISODE_STEPS = 200, BATCH_EPISODES = 3, TICKS = 3000 };
enum { BATCH_STEPS = BATCH_EPISODES * EPISODE_STEPS };
static const long SECOND = 1000000000, PERIOD = 1000000; /* in nanoseconds */

static void check(qrl_status status) {
    if (status != QRL_OK) {
        fprintf(stderr, "control_loop: %s\n", qrl_last_error());
        exit(EXIT_FAILURE);
    }
}

/* ---- The plant: a cart whose pole is longer and heavier than in training ---- */

typedef struct {
    double sensors[SENSORS]; /* m, m/s, rad, rad/s */
    unsigned short seed[3];
} plant;

static void plant_reset(plant *cart) {
    for (int i = 0; i < SENSORS; i++) {
        cart->sensors[i] = 0.1 * erand48(cart->seed) - 0.05;
    }
}

/* Each tick stands for 20 ms of the plant's time, so that the example ends soon. Returns false once
 * the pole has fallen or the cart has left its track. */
static bool plant_drive(plant *cart, double newtons) {
    const double mass = 1.15;
    const double pole_mass = 0.15;
    const double half_length = 0.6;
    double *x = cart->sensors;
    const double push = (newtons + pole_mass * half_length * x[3] * x[3] * sin(x[2])) / mass;
    const double swing = (9.8 * sin(x[2]) - cos(x[2]) * push) /
                         (half_length * (4.0 / 3 - pole_mass * cos(x[2]) * cos(x[2]) / mass));
    const double rates[SENSORS] = {x[1], push - pole_mass * half_length * swing * cos(x[2]) / mass,
                                   x[3], swing};
    for (int i = 0; i < SENSORS; i++) {
        x[i] += 0.02 * rates[i];
    }
    return fabs(x[0]) < 2.4 && fabs(x[2]) < 0.21;
}

/* ---- What the threads share ---- */

typedef struct {
    uint32_t episodes, steps;
    uint32_t lengths[BATCH_EPISODES];
    uint8_t truncated[BATCH_EPISODES];
    double final_observations[BATCH_EPISODES][SENSORS];
    double observations[BATCH_STEPS][SENSORS];
    int32_t actions[BATCH_STEPS];
    double rewards[BATCH_STEPS];
} batch;

/* A mailbox belongs to its reader while its flag is set, and to its writer otherwise. */
typedef struct {
    batch records;
    atomic_bool has_records;
    qrl_policy *learnt;
    atomic_bool has_learnt;
    atomic_bool stop;
    qrl_policy *learner; /* the training thread's alone */
} exchange;

/* ---- The training thread ---- */

static void learn(qrl_trainer *trainer, const batch *records) {
    qrl_episodes episodes;
    check(qrl_episodes_init(&episodes, sizeof episodes));
    episodes.count = records->episodes;
    episodes.steps = records->steps;
    episodes.lengths = records->lengths;
    episodes.observations = records->observations[0];
    episodes.observations_length = (uint64_t)records->steps * SENSORS;
    episodes.actions = records->actions;
    episodes.rewards = records->rewards;
    episodes.truncated = records->truncated;
    episodes.final_observations = records->final_observations[0];
    episodes.final_observations_length = (uint64_t)records->episodes * SENSORS;
    check(qrl_trainer_update(trainer, &episodes, NULL, 0));
}

static void *train(void *argument) {
    exchange *shared = argument;
    qrl_trainer_options options;
    check(qrl_trainer_options_init(shared->learner, NULL, QRL_ALGORITHM_NATURAL, &options,
                                   sizeof options));
    options.learning_rate = 0.002; /* small steps for a plant in service */
    options.anneal = 0;            /* and steps that do not shrink with time */
    qrl_trainer *trainer = NULL;
    check(qrl_trainer_create(shared->learner, NULL, &options, &trainer));
    while (!atomic_load(&shared->stop)) {
        if (atomic_load(&shared->has_records) && !atomic_load(&shared->has_learnt)) {
            learn(trainer, &shared->records);
            check(qrl_policy_update_from(shared->learnt, shared->learner));
            atomic_store(&shared->has_learnt, true);
            atomic_store(&shared->has_records, false);
        }
        nanosleep(&(struct timespec){.tv_nsec = 5 * PERIOD}, NULL);
    }
    qrl_trainer_free(trainer);
    return NULL;
}

/* ---- The control thread ---- */

typedef struct {
    qrl_policy *policy;
    plant cart;
    batch records;
    int episodes, falls, updates;
    long deciding[TICKS], waking[TICKS]; /* nanoseconds */
} controller;

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (long long)time.tv_sec * SECOND + time.tv_nsec;
}

/* Gives -1 for a NaN or infinite reading. Actions are sampled, since learning needs that. */
static int32_t decide(controller *control, exchange *shared) {
    if (atomic_load(&shared->has_learnt)) {
        control->updates += qrl_policy_update_from(control->policy, shared->learnt) == QRL_OK;
        atomic_store(&shared->has_learnt, false);
    }
    int32_t action = -1;
    qrl_policy_act(control->policy, control->cart.sensors, SENSORS, 0, &action);
    return action;
}

static void end_episode(controller *control, exchange *shared, bool upright) {
    batch *records = &control->records;
    records->truncated[records->episodes] = upright;
    memcpy(records->final_observations[records->episodes++], control->cart.sensors,
           sizeof control->cart.sensors);
    control->episodes++;
    control->falls += !upright;
    plant_reset(&control->cart);
    if (records->episodes == BATCH_EPISODES) {
        /* If the trainer is still busy, this batch is dropped. */
        if (!atomic_load(&shared->has_records)) {
            shared->records = *records;
            atomic_store(&shared->has_records, true);
        }
        memset(records, 0, sizeof *records);
    }
}

static void drive_and_record(controller *control, exchange *shared, int32_t action) {
    batch *records = &control->records;
    memcpy(records->observations[records->steps], control->cart.sensors,
           sizeof control->cart.sensors);
    records->actions[records->steps] = action;
    records->rewards[records->steps++] = 1;
    const bool upright = plant_drive(&control->cart, action == 1 ? 10 : -10);
    if (++records->lengths[records->episodes] == EPISODE_STEPS || !upright) {
        end_episode(control, shared, upright);
    }
}

static void run(controller *control, exchange *shared) {
    plant_reset(&control->cart);
    long long due = now();
    for (int tick = 0; tick < TICKS; tick++) {
        due += PERIOD;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){.tv_sec = due / SECOND, .tv_nsec = due % SECOND}, NULL);
        const long long awake = now();
        const int32_t action = decide(control, shared);
        control->deciding[tick] = (long)(now() - awake);
        control->waking[tick] = (long)(awake - due);
        if (action < 0) {
            plant_drive(&control->cart, 0); /* the safe state: motor off */
        } else {
            drive_and_record(control, shared, action);
        }
    }
}

/* ---- Before and after ---- */

static qrl_policy *load_or_train(const char *path) {
    qrl_policy *policy = NULL;
    if (path) {
        check(qrl_policy_load(path, &policy));
        return policy;
    }
    qrl_env *env = NULL;
    qrl_trainer *trainer = NULL;
    qrl_trainer_options options;
    check(qrl_env_create("CartPole-v0", &env));
    check(qrl_policy_create_for_env(env, NULL, &policy));
    check(qrl_trainer_options_init(policy, env, QRL_ALGORITHM_AUTO, &options, sizeof options));
    options.validate_greedy = 0; /* as the loop will act */
    options.total_steps = 100000;
    check(qrl_trainer_create(policy, env, &options, &trainer));
    check(qrl_trainer_train(trainer, NULL, 0));
    qrl_trainer_free(trainer);
    qrl_env_free(env);
    return policy;
}

static int ascending(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static void print_percentiles(const char *name, long times[TICKS]) {
    static const int permille[] = {500, 990, 999, 1000};
    qsort(times, TICKS, sizeof *times, ascending);
    printf("%-18s", name);
    for (int i = 0; i < 4; i++) {
        const long time = times[(TICKS - 1) * permille[i] / 1000];
        printf("%10.2f", (double)time / 1000);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    static controller control;
    static exchange shared;
    control.policy = load_or_train(argc > 1 ? argv[1] : NULL);
    qrl_policy_info info;
    check(qrl_policy_get_info(control.policy, &info, sizeof info));
    if (!info.realtime || info.observation_size != SENSORS || info.actions != 2) {
        fprintf(stderr, "control_loop: the model must be real-time, with 4 inputs and 2 actions\n");
        return EXIT_FAILURE;
    }
    check(qrl_policy_clone(control.policy, &shared.learner));
    check(qrl_policy_clone(control.policy, &shared.learnt));
    pthread_t trainer;
    if (pthread_create(&trainer, NULL, train, &shared) != 0) {
        fprintf(stderr, "control_loop: cannot start the training thread\n");
        return EXIT_FAILURE;
    }

    run(&control, &shared);

    atomic_store(&shared.stop, true);
    pthread_join(trainer, NULL);
    printf("%d ticks at 1 kHz: %d episodes, %d falls, %d parameter updates\n", TICKS,
           control.episodes, control.falls, control.updates);
    printf("%-18s%10s%10s%10s%10s\n", "microseconds", "median", "99%", "99.9%", "worst");
    print_percentiles("to decide", control.deciding);
    print_percentiles("to wake up", control.waking);
    qrl_policy_free(shared.learnt);
    qrl_policy_free(shared.learner);
    qrl_policy_free(control.policy);
    return EXIT_SUCCESS;
}
