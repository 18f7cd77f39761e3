/* A save that cannot finish leaves the old file whole. */
#include "specimens.h"
#include "support/checks.h"
#include "support/scratch.h"
#include "watch.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static specimen_set set;

static void start(void) {
    scratch_create();
    set = specimens_create(SPECIMEN_FOCK, 1);
}

static void stop(void) {
    specimens_free(&set);
    scratch_remove();
}

TestSuite(saving, .init = start, .fini = stop);

static void check_saves_fail(const char *path, const char *words) {
    FAILS(qrl_policy_save(set.policy, path), QRL_ERROR_IO, words);
    FAILS(qrl_trainer_save(set.trainer, path), QRL_ERROR_IO, words);
}

static uint64_t saved_updates(void) {
    qrl_trainer *trainer = NULL;
    qrl_progress progress;
    OK(qrl_trainer_load(scratch_file, set.env, NULL, &trainer));
    OK(qrl_trainer_get_progress(trainer, &progress, sizeof progress));
    qrl_trainer_free(trainer);
    return progress.updates;
}

/* A limit on the size of files makes writes come up short and then fail, as a full disk does. */
Test(saving, writes_that_stop_part_way) {
    OK(qrl_trainer_save(set.trainer, scratch_file));
    OK(qrl_trainer_step(set.trainer, NULL, 0));
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    for (rlim_t room = 0; room < 400; room += 133) {
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max}) == 0);
        check_saves_fail(scratch_file, "too large");
        CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        CHECK(scratch_entries() == 1 && saved_updates() == 1);
    }
}

/* Some file systems own up to a full disk only when the data is flushed. */
Test(saving, a_disk_that_is_full_at_the_flush) {
    OK(qrl_trainer_save(set.trainer, scratch_file));
    OK(qrl_trainer_step(set.trainer, NULL, 0));
    watch.disk_full = true;
    check_saves_fail(scratch_file, "No space left");
    CHECK(scratch_entries() == 1 && saved_updates() == 1);
}

Test(saving, paths_that_nobody_can_write) {
    char path[128];
    snprintf(path, sizeof path, "%s/missing/model.json", scratch_folder);
    check_saves_fail(path, path);
    OK(qrl_policy_save(set.policy, scratch_file));
    snprintf(path, sizeof path, "%s/model.json", scratch_file);
    check_saves_fail(path, "Not a directory");
    snprintf(path, sizeof path, "%s/folder", scratch_folder);
    CHECK(mkdir(path, 0700) == 0);
    check_saves_fail(path, path);
    CHECK(scratch_entries() == 2);
}

Test(saving, paths_that_cannot_be_read) {
    qrl_policy *policy = NULL;
    FAILS(qrl_policy_load(scratch_file, &policy), QRL_ERROR_IO, scratch_file);
    FAILS(qrl_policy_load(scratch_folder, &policy), QRL_ERROR_IO, "Is a directory");
}

static void save_forever(void) {
    for (;;) {
        MUST(qrl_trainer_step(set.trainer, NULL, 0));
        MUST(qrl_trainer_save(set.trainer, scratch_file));
    }
}

static void check_killed(pid_t child, int by_signal) {
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == by_signal);
}

Test(saving, a_process_killed_at_any_moment) {
    OK(qrl_trainer_save(set.trainer, scratch_file));
    qrl_random stream = {1};
    for (int trial = 0; trial < 40; trial++) {
        const pid_t child = fork();
        CHECK(child >= 0);
        if (child == 0) {
            save_forever();
        }
        nanosleep(&(struct timespec){.tv_nsec = qrl_random_below(&stream, 10000000)}, NULL);
        CHECK(kill(child, SIGKILL) == 0);
        check_killed(child, SIGKILL);
        CHECK(saved_updates() >= 1);
    }
}

Test(saving, a_process_killed_in_the_middle_of_a_write) {
    OK(qrl_trainer_save(set.trainer, scratch_file));
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, 500});
        save_forever();
    }
    check_killed(child, SIGXFSZ);
    CHECK(saved_updates() == 1);
    OK(qrl_trainer_step(set.trainer, NULL, 0));
    OK(qrl_trainer_save(set.trainer, scratch_file));
    CHECK(saved_updates() == 2);
}
