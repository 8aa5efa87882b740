#include "common/proc.h"
#include "record/pipeline/code/modules.h"
#include "tests/support/recorded.h"

TestSuite(mappings, .init = need_perf_events);

Test(mappings, every_linkers_layout_gives_the_same_chain)
{
    need_program("ld.lld");
    need_program("mold");
    const char *const flags[] = {
        "-Wl,-z,separate-code",
        "-Wl,-z,noseparate-code -no-pie",
        "-fuse-ld=lld",
        "-fuse-ld=lld -no-pie",
        "-fuse-ld=lld -Wl,--no-rosegment",
        "-fuse-ld=mold",
        "-fuse-ld=mold -no-pie",
        "-static",
        "-static-pie",
        "-Wl,--build-id=none",
    };
    for (size_t i = 0; i < LENGTH_OF(flags); i++) {
        build_program("app", "record/chain.c", flags[i]);
        run_ok("calrec -o t.clt ./app && rm app");
        cr_assert_gt(folded_percent(recorded_stacks(), "^_start;.*;main;a;b;spin(;|$)"), 80,
                     "with %s", flags[i]);
    }
}

Test(mappings, a_library_loaded_in_anothers_place_has_its_own_names)
{
    build_scenarios();
    build_libraries();
    cr_assert_str_eq(run_ok("calrec -F 1999 -o t.clt ./app reload 10"), "");
    const char *stacks = recorded_stacks();
    assert_between(folded_percent(stacks, "^_start;.*;entry;in_a"), 40, 58);
    assert_between(folded_percent(stacks, "^_start;.*;entry;in_b"), 40, 58);
}

Test(mappings, a_deleted_or_replaced_program_keeps_its_names)
{
    build_scenarios();
    const char *const users[] = {"", as_ordinary_user()};
    for (size_t i = 0; i < LENGTH_OF(users); i++) {
        run_ok(SHELL_HELP "rm -f ready t.clt*; cp app copy; start %s ./copy spin 60000; cp /bin/ls "
                          "new; mv new copy;"
                          "%s calrec -o t.clt " FOR_A_WHILE,
               users[i], users[i]);
        assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 95, 100);
        cr_assert_null(strstr(run_ok("calrep show t.clt"), "deleted"));
    }
}

Test(mappings, programs_that_are_deleted_as_soon_as_they_end_keep_their_frames)
{
    build_scenarios();
    run_ok("calrec -o t.clt sh -c 'for i in $(seq 15); do cp app app$i; ./app$i spin 10; rm app$i; "
           "done'");
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;first") / 100 *
                       recorded_figure("sampled_seconds"),
                   0.1, 0.2);
}

Test(mappings, a_program_overwritten_in_place_is_read_afresh)
{
    build_scenarios();
    build_program("chain", "record/chain.c", "");
    run_ok("calrec -o t.clt sh -c 'cp chain copy; ./copy; sleep 0.3; cp app copy; ./copy second "
           "100; : >copy'");
    assert_between(recorded_seconds("spin"), 0.016, 0.066);
    /* What was still unread when the file was emptied is unnamed, and calrec lives. */
    cr_assert_gt(recorded_seconds("second") * 997 + recorded_figure("unnamed"), 60);
}

Test(mappings, a_containers_program_is_not_taken_for_the_hosts)
{
    build_scenarios();
    if (run("unshare -Urmpf true").status != 0)
        cr_skip_test("user namespaces are not allowed");
    const char *inside = "unshare -Urmpf --kill-child sh -c 'mount -t tmpfs none box && cp app box "
                         "&& exec box/app spin";
    run_ok("mkdir box && cp /bin/ls box/app && calrec -o t.clt %s 100'", inside);
    assert_between(recorded_seconds("first"), 0.042, 0.15);
    run_ok(SHELL_HELP "rm ready; start %s 60000'; inner=$(pgrep -P $app); calrec -o t.clt -p "
                      "$inner ./app watch $inner",
           inside);
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 95, 100);
}

Test(mappings, the_main_threads_exit_is_not_the_end)
{
    build_scenarios();
    run_ok("calrec -o t.clt ./app main-exits 100");
    assert_between(recorded_seconds("first"), 0.042, 0.15);
    run_ok(
        SHELL_HELP
        "rm ready; start ./app main-exits 60000; await_state $app Z; calrec -o t.clt " FOR_A_WHILE);
    assert_between(folded_percent(recorded_stacks(), "^[^[].*;run_first;first"), 95, 100);
}

Test(mappings, an_exec_from_another_thread_is_followed)
{
    build_scenarios();
    run_ok("cp app other; calrec -o t.clt ./app thread-execs 100");
    json_t *report = run_json("calrep fprof --format json t.clt");
    assert_between(number_at(find_row(report, "processes", "process", "app"), "seconds"), 0.08,
                   0.2);
    assert_between(number_at(find_row(report, "modules", "module", "other"), "seconds"), 0.08,
                   0.13);
}

Test(mappings, an_undumpable_program_is_still_named)
{
    build_scenarios();
    build_libraries();
    run_ok("%s calrec -o t.clt ./app undumpable 100", as_ordinary_user());
    assert_between(folded_percent(recorded_stacks(), "^_start;.*;in_a"), 90, 100);
}

Test(mappings, a_setuid_exec_is_followed_by_root_and_explained_to_others)
{
    need_root();
    build_scenarios();
    run_ok("cp /usr/bin/id id; chown 4321 app id; chmod 4755 app id");
    if (strcmp(run_ok("./id -u"), "4321\n") != 0)
        cr_skip_test("setuid has no effect in the scratch folder");
    assert_contains(run("calrec ./id").err, "changed its privileges");
    const char *const launches[] = {"./app late 100", "env ./app late 100"};
    for (size_t i = 0; i < LENGTH_OF(launches); i++) {
        assert_contains(run("rm -f go t.clt; calrec -o t.clt %s & until calrep show t.clt 2>&1 | "
                            "grep 'attached again'; do sleep 0.1; done; touch go; wait",
                            launches[i])
                            .err,
                        "attached again");
        assert_between(recorded_seconds("first"), 0.042, 0.15);
        struct outcome outcome = run("%s calrec -o u.clt %s", as_ordinary_user(), launches[i]);
        cr_assert_eq(outcome.status, 0);
        assert_contains(outcome.err, "record it as root");
    }
}

static const char *jit_stacks(const char *user, const char *how)
{
    build_program("jit", "record/jit.c", "");
    run_ok("rm -f \"$(calrec -o t.clt %s ./jit %s)\"", user, how);
    return recorded_stacks();
}

Test(mappings, jit_code_has_the_name_of_its_own_time)
{
    const char *stacks = jit_stacks("", "twice");
    assert_between(100 * folded_percent(stacks, "old_code") /
                       folded_percent(stacks, "(old|new)_code"),
                   38, 62);
    assert_between(folded_percent(jit_stacks("", "late"), "late_code"), 85, 100);
}

Test(mappings, jit_code_is_named_though_its_process_ended_before_a_sample_was_read)
{
    build_program("jit", "record/jit.c", "");
    run_ok(SHELL_HELP
           "start calrec -o t.clt bash -c 'touch ready; await go; ./jit late >map; touch done';"
           "kill -STOP $app; await_state $app T; touch go; await done; kill -CONT $app; wait $app "
           "&& rm $(<map)");
    assert_between(folded_percent(recorded_stacks(), "late_code"), 10, 100);
}

Test(mappings, a_jit_map_cannot_make_root_wait_or_read_a_private_file)
{
    need_root();
    run_ok("umask 077; printf '0 ffffffff leaked\\n7f0000000000 ffffffffff leaked\\n' >secret; "
           "touch -d tomorrow secret");
    assert_between(folded_percent(jit_stacks(as_ordinary_user(), "fifo"), "jit"), 70, 100);
    cr_assert_null(strstr(jit_stacks(as_ordinary_user(), "link"), "leaked"));
}

Test(mappings, a_path_that_now_leads_to_a_fifo_or_another_file_is_not_read)
{
    need_root();
    build_scenarios();
    const char *const swaps[] = {"mkfifo copy", "ln -s /bin/ls copy"};
    for (size_t i = 0; i < LENGTH_OF(swaps); i++) {
        run_ok(SHELL_HELP "rm -f ready copy; cp app copy; start %s ./copy spin 60000; rm copy; %s;"
                          "calrec -o t.clt " FOR_A_WHILE,
               as_ordinary_user(), swaps[i]);
        assert_between(folded_percent(recorded_stacks(), "^_start;.*;first"), 95, 100);
    }
}

static uint64_t resident_file_mib()
{
    const char *status = keep(proc_read("/proc/self/status"));
    return (proc_number(status, "RssFile") + proc_number(status, "RssShmem")) / KIB;
}

Test(mappings, the_pages_of_mapped_files_do_not_add_up)
{
    run_ok("cp /bin/true large && truncate -s 64M large");
    struct stat status;
    cr_assert_eq(stat(scratch_path("large"), &status), 0);
    AUTO(modules_deinit) struct modules modules = {ELF_HOST_MACHINE, .is_live = true};
    struct task_event mapping = {TASK_MAP, .tid = getpid(), .name = scratch_path("large"),
                                 .is_code = true, .file = {status.st_dev, status.st_ino}};
    size_t size;
    const char *image = elf_rawfile(modules_acquire(&modules, &mapping, 0)->file->elf, &size);
    uint64_t hash = hash_bytes(image, size), before_mib = resident_file_mib();
    modules_limit_pages(&modules, 1);
    cr_assert_leq(resident_file_mib() + 60, before_mib);
    cr_assert_eq(hash_bytes(image, size), hash);
}
