/* Balances a pole with an exported policy on a bare Cortex-M4, and measures what a decision costs.
 * Output and the exit status reach the emulator by semihosting. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

int pole_act(const float *observation);

enum { EPISODES = 20, STEPS = 500, LEAST_MEAN_STEPS = 425, PAINTED_WORDS = 1024 };
enum { MOST_INSTRUCTIONS = 10000 };

/* The timer runs at 25 MHz, and the emulator is set to take 1 ns for each instruction. */
enum { INSTRUCTIONS_A_TICK = 40, TICK_MASK = 0xffffff };

// NOLINTBEGIN(performance-no-int-to-ptr): these are the processor's own addresses.
static volatile uint32_t *const coprocessor_access = (uint32_t *)0xe000ed88;
static volatile struct systick {
    uint32_t control, reload, value;
} *const timer = (struct systick *)0xe000e010;
// NOLINTEND(performance-no-int-to-ptr)

void _start(void);

static void reset(void) {
    *coprocessor_access |= 0xfU << 20; /* the floating-point unit */
    timer->reload = TICK_MASK;
    timer->control = 5; /* count the processor's clock */
    _start();
}

__attribute__((section(".vectors"), used)) static const struct {
    uintptr_t stack;
    void (*reset)(void);
} vectors = {0x20010000, reset};

static uint32_t most_ticks, most_stack;

/* Paints the stack below this frame, to see afterwards how deep the call went. */
__attribute__((noinline)) static int measured_act(const float *observation) {
    volatile uint32_t *top = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    const uint32_t paint = 0xa5a5a5a5;
    for (int i = 1; i <= PAINTED_WORDS; i++) {
        top[-i] = paint;
    }
    const uint32_t start = timer->value;
    const int action = pole_act(observation);
    const uint32_t ticks = (start - timer->value) & TICK_MASK;
    int words = PAINTED_WORDS;
    while (top[-words] == paint) {
        words--;
    }
    most_ticks = ticks > most_ticks ? ticks : most_ticks;
    most_stack = 4U * words > most_stack ? 4U * words : most_stack;
    return action;
}

/* The cart-pole of Barto, Sutton and Anderson: position, velocity, angle and angular velocity. */
static void advance(float state[4], int action) {
    const float sine = sinf(state[2]);
    const float cosine = cosf(state[2]);
    const float push = ((action ? 10.0F : -10.0F) + 0.05F * state[3] * state[3] * sine) / 1.1F;
    const float swing = (9.8F * sine - cosine * push) / (2.0F / 3 - 0.05F * cosine * cosine / 1.1F);
    const float rates[4] = {state[1], push - 0.05F * swing * cosine / 1.1F, state[3], swing};
    for (int i = 0; i < 4; i++) {
        state[i] += 0.02F * rates[i];
    }
}

static int run_episode(int episode) {
    float state[4];
    for (int i = 0; i < 4; i++) {
        state[i] = 0.05F * sinf((float)((episode + 1) * (7 + 4 * i)));
    }
    int steps = 0;
    for (; steps < STEPS && fabsf(state[0]) <= 2.4F && fabsf(state[2]) <= 0.2094F; steps++) {
        advance(state, measured_act(state));
    }
    return steps;
}

int main(void) {
    int steps = 0;
    for (int episode = 0; episode < EPISODES; episode++) {
        steps += run_episode(episode);
    }
    printf("Cortex-M4: the pole stays up for %d of %d steps on average\n", steps / EPISODES, STEPS);
    printf("A decision takes up to %u instructions and %u bytes of stack\n",
           (unsigned)most_ticks * INSTRUCTIONS_A_TICK, (unsigned)most_stack);
    const int far_action = measured_act((const float[]){1e30F, -1e20F, 1e10F, 1e5F});
    printf("With absurd observations: %u instructions and %u bytes of stack\n",
           (unsigned)most_ticks * INSTRUCTIONS_A_TICK, (unsigned)most_stack);
    const int nan_action = pole_act((const float[]){0, 0, NAN, 0});
    return steps < EPISODES * LEAST_MEAN_STEPS || far_action < 0 || nan_action != -1 ||
           most_ticks * INSTRUCTIONS_A_TICK > MOST_INSTRUCTIONS;
}
