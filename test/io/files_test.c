/* Saving over what is there, and loading from what is not a plain file. Each test works inside its
 * scratch folder. */
#include "samples.h"
#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

enum { SERVICE = 60001, COLLEAGUE = 60002, TEAM = 60003 };

static const char OLD[] = "the old text\n";
static qrl_policy *policy;
static char *model;

static void start(void) {
    scratch_create();
    CHECK(chdir(scratch_folder) == 0 && chmod(".", 0777) == 0);
    model = sample_document(MODEL_DOCUMENT);
    OK(qrl_policy_from_json(model, strlen(model), &policy));
    write_whole_file("model", OLD, strlen(OLD));
}

static void stop(void) {
    qrl_policy_free(policy);
    qrl_text_free(model);
    scratch_remove();
}

TestSuite(files, .init = start, .fini = stop);

static bool holds(const char *path, const char *expected) {
    char *text = read_whole_file(path);
    const bool same = strcmp(text, expected) == 0;
    free(text);
    return same;
}

static struct stat status_of(const char *path) {
    struct stat status;
    CHECK(lstat(path, &status) == 0);
    return status;
}

static bool has_access(const char *path, uid_t owner, gid_t group, mode_t mode) {
    const struct stat status = status_of(path);
    return status.st_uid == owner && status.st_gid == group && (status.st_mode & 0777) == mode;
}

static void give_away(uid_t owner, gid_t group, mode_t mode) {
    if (chown("model", owner, group) != 0) {
        cr_skip_test("only root can give a file away");
    }
    CHECK(chmod("model", mode) == 0);
}

/* Permissions do not hold root back, so root saves as a colleague in the team. */
static qrl_status save_without_privilege(const char *path) {
    const gid_t group = getegid();
    const bool root = geteuid() == 0;
    CHECK(!root || (setegid(TEAM) == 0 && seteuid(COLLEAGUE) == 0));
    const qrl_status status = qrl_policy_save(policy, path);
    CHECK(!root || (seteuid(0) == 0 && setegid(group) == 0));
    return status;
}

/* ---- Who may read it ---- */

Test(files, root_keeps_a_services_owner_group_and_mode) {
    give_away(SERVICE, TEAM, 0640);
    OK(qrl_policy_save(policy, "model"));
    CHECK(holds("model", model) && has_access("model", SERVICE, TEAM, 0640));
    CHECK(scratch_entries() == 1);
}

Test(files, a_colleague_may_not_lock_the_owner_out) {
    give_away(SERVICE, TEAM, 0660);
    FAILS(save_without_privilege("model"), QRL_ERROR_IO, "cannot keep the owner");
    CHECK(holds("model", OLD) && scratch_entries() == 1);
    give_away(SERVICE, TEAM, 0664);
    OK(save_without_privilege("model"));
    CHECK(holds("model", model) && has_access("model", COLLEAGUE, TEAM, 0664));
}

Test(files, a_new_file_follows_the_umask_and_an_old_one_does_not) {
    umask(027);
    CHECK(chmod("model", 0664) == 0);
    OK(qrl_policy_save(policy, "model"));
    OK(qrl_policy_save(policy, "new"));
    CHECK(has_access("model", geteuid(), getegid(), 0664));
    CHECK(has_access("new", geteuid(), getegid(), 0640));
}

static const char ACCESS_LIST[] = "system.posix_acl_access";
static const struct {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[5];
} SERVICE_MAY_READ = {{POSIX_ACL_XATTR_VERSION},
                      {{ACL_USER_OBJ, ACL_READ | ACL_WRITE, ACL_UNDEFINED_ID},
                       {ACL_USER, ACL_READ, SERVICE},
                       {ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID},
                       {ACL_MASK, ACL_READ, ACL_UNDEFINED_ID},
                       {ACL_OTHER, 0, ACL_UNDEFINED_ID}}};

static void set_list(const char *path, const char *which) {
    if (setxattr(path, which, &SERVICE_MAY_READ, sizeof SERVICE_MAY_READ, 0) != 0) {
        cr_skip_test("this file system has no access lists");
    }
}

Test(files, an_access_list_is_kept) {
    set_list("model", ACCESS_LIST);
    OK(qrl_policy_save(policy, "model"));
    char list[sizeof SERVICE_MAY_READ];
    CHECK(getxattr("model", ACCESS_LIST, list, sizeof list) == sizeof list);
    CHECK(memcmp(list, &SERVICE_MAY_READ, sizeof list) == 0 && holds("model", model));
}

Test(files, the_folders_access_list_reaches_only_new_files) {
    set_list(".", "system.posix_acl_default");
    OK(qrl_policy_save(policy, "model"));
    OK(qrl_policy_save(policy, "new"));
    CHECK(getxattr("model", ACCESS_LIST, NULL, 0) < 0 && errno == ENODATA);
    CHECK(getxattr("new", ACCESS_LIST, NULL, 0) > 0);
}

Test(files, a_read_only_file_or_folder_is_left_alone) {
    CHECK(chmod("model", 0444) == 0);
    FAILS(save_without_privilege("model"), QRL_ERROR_IO, "write \"model\": Permission denied");
    CHECK(chmod("model", 0666) == 0 && chmod(".", 0555) == 0);
    FAILS(save_without_privilege("model"), QRL_ERROR_IO, "folder of \"model\": Permission denied");
    CHECK(chmod(".", 0700) == 0 && holds("model", OLD) && scratch_entries() == 1);
}

/* ---- Links ---- */

Test(files, a_chain_of_links_leads_to_its_target_whether_or_not_that_exists) {
    CHECK(mkdir("runs", 0700) == 0 && symlink("runs/latest", "first") == 0);
    CHECK(symlink("../runs/absolute", "runs/latest") == 0);
    CHECK(symlink(scratch_file, "runs/absolute") == 0);
    for (int save = 0; save < 2; save++) {
        OK(qrl_policy_save(policy, "first"));
        CHECK(holds(scratch_file, model) && S_ISREG(status_of(scratch_file).st_mode));
        CHECK(S_ISLNK(status_of("first").st_mode) && scratch_entries() == 6);
        write_whole_file(scratch_file, OLD, strlen(OLD));
    }
}

Test(files, links_that_lead_nowhere_stay) {
    CHECK(symlink("loop", "loop") == 0 && symlink("missing/model", "astray") == 0);
    FAILS(qrl_policy_save(policy, "loop"), QRL_ERROR_IO, "levels of symbolic links");
    FAILS(qrl_policy_save(policy, "astray"), QRL_ERROR_IO, "No such file");
    CHECK(S_ISLNK(status_of("loop").st_mode) && S_ISLNK(status_of("astray").st_mode));
}

/* Backups are made of hard links, and rely on this. */
Test(files, another_hard_link_keeps_the_old_text) {
    CHECK(link("model", "backup") == 0);
    OK(qrl_policy_save(policy, "model"));
    CHECK(holds("model", model) && holds("backup", OLD));
}

Test(files, the_longest_name_works_and_a_longer_path_is_refused) {
    char path[5000] = "";
    memset(path, 'a', 255);
    OK(qrl_policy_save(policy, path));
    CHECK(holds(path, model));
    memset(path, 'a', sizeof path - 1);
    FAILS(qrl_policy_save(policy, path), QRL_ERROR_IO, "too long");
    FAILS(qrl_policy_save(policy, ""), QRL_ERROR_IO, "No such file");
    CHECK(scratch_entries() == 2);
}

/* ---- What is not a file ---- */

Test(files, a_log_behind_a_descriptor_is_not_replaced) {
    static const char *const names[] = {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "output"};
    const int usual = dup(STDOUT_FILENO);
    const int log = open("model", O_WRONLY | O_APPEND);
    CHECK(symlink("/dev/stdout", "output") == 0 && dup2(log, STDOUT_FILENO) >= 0);
    for (size_t i = 0; i < QRL_COUNT(names); i++) {
        FAILS(qrl_policy_save(policy, names[i]), QRL_ERROR_IO, "not a regular file");
    }
    CHECK(dup2(usual, STDOUT_FILENO) >= 0 && close(log) == 0 && close(usual) == 0);
    CHECK(holds("model", OLD) && scratch_entries() == 2);
}

Test(files, a_pipe_or_a_folder_is_not_replaced) {
    CHECK(mkfifo("pipe", 0600) == 0 && mkdir("folder", 0700) == 0);
    FAILS(qrl_policy_save(policy, "pipe"), QRL_ERROR_IO, "not a regular file");
    FAILS(qrl_policy_save(policy, "folder"), QRL_ERROR_IO, "not a regular file");
    CHECK(S_ISFIFO(status_of("pipe").st_mode) && scratch_entries() == 3);
}

static void check_loads(const char *path) {
    qrl_policy *loaded = NULL;
    char *text = NULL;
    OK(qrl_policy_load(path, &loaded));
    OK(qrl_policy_to_json(loaded, &text));
    cr_assert_str_eq(text, model);
    qrl_text_free(text);
    qrl_policy_free(loaded);
}

Test(files, a_model_loads_from_a_slow_pipe) {
    CHECK(mkfifo("pipe", 0600) == 0);
    const pid_t writer = fork();
    if (writer == 0) {
        const int pipe = open("pipe", O_WRONLY);
        const bool began = write(pipe, model, 7) == 7;
        nanosleep(&(struct timespec){.tv_nsec = 120000000}, NULL);
        _exit(!began || write(pipe, model + 7, strlen(model + 7)) < 0);
    }
    check_loads("pipe");
    int status = -1;
    CHECK(waitpid(writer, &status, 0) == writer && status == 0);
}

Test(files, a_model_loads_from_a_descriptor_whose_writer_has_gone) {
    for (size_t length = 0; length <= strlen(model); length += strlen(model)) {
        int ends[2];
        char path[32];
        CHECK(pipe(ends) == 0 && write(ends[1], model, length) >= 0 && close(ends[1]) == 0);
        snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        if (length > 0) {
            check_loads(path);
        } else {
            FAILS(qrl_policy_load(path, &policy), QRL_ERROR_FORMAT, "the end of the file");
        }
        close(ends[0]);
    }
}

static int32_t give_up_waiting(void *user) { return user == NULL; }

Test(files, waiting_on_a_pipe_can_be_interrupted) {
    CHECK(mkfifo("pipe", 0600) == 0);
    qrl_set_interrupt(give_up_waiting, NULL);
    FAILS(qrl_policy_load("pipe", &policy), QRL_ERROR_INTERRUPTED, "pipe");
}

/* ---- Encodings ---- */

Test(files, a_byte_order_mark_is_skipped) {
    FILE *file = fopen("model", "w");
    CHECK(fprintf(file, "\xef\xbb\xbf%s", model) > 0 && fclose(file) == 0);
    check_loads("model");
}

Test(files, utf_16_is_named_as_the_cause) {
    static const char little_endian[] = "\xff\xfe{\0}\0";
    static const char big_endian[] = "\xfe\xff\0{\0}";
    const char *const texts[] = {little_endian, little_endian + 2, big_endian, big_endian + 2};
    for (size_t i = 0; i < QRL_COUNT(texts); i++) {
        const size_t length = i % 2 ? 4 : 6;
        write_whole_file("model", texts[i], length);
        FAILS(qrl_policy_load("model", &policy), QRL_ERROR_FORMAT, "UTF-16");
        FAILS(qrl_policy_from_json(texts[i], length, &policy), QRL_ERROR_FORMAT, "UTF-16");
    }
}
