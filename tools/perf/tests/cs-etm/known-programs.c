// SPDX-License-Identifier: GPL-2.0
/*
 * perf test -w cs_etm_known PROGRAM [ARG...]: small programs whose flow is known beforehand, for
 * the tests that record. They mark their way with calls to the step_*() functions.
 */
#include "suites.h"
#include "util/jitdump.h"
#include <dlfcn.h>
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TICKS_TO_SPIN 5

static __thread int last_step;

/*
 * Each stores a number of its own, or the compiler would fold them into one. They lie apart, as an
 * address filter also takes in the instruction after its range.
 */
#define DEFINE_STEP(name, number)                             \
	static noinline __aligned(256) void step_##name(void) \
	{                                                     \
		WRITE_ONCE(last_step, number);                \
	}

DEFINE_STEP(first, 1)
DEFINE_STEP(left, 2)
DEFINE_STEP(right, 3)
DEFINE_STEP(last, 4)

static noinline __aligned(256) void step_both(void)
{
	step_left();
	step_right();
}

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

static int number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0 || value != (int)value)
		errx(1, "%s is not a count", text);
	return value;
}

static void name_thread(const char *name)
{
	must(!prctl(PR_SET_NAME, name), "prctl");
}

static void known_calls(const char **args)
{
	step_first();
	for (int laps = number(args[0]); laps; laps--)
		step_both();
	step_last();
}

static void ask_perf(int control, int ack, const char *command)
{
	char answer[sizeof("ack\n")];

	must(dprintf(control, "%s\n", command) > 0 && read(ack, answer, sizeof(answer)) > 0,
	     command);
}

static void known_snapshots(const char **args)
{
	int control, ack;

	if (!args[1])
		errx(1, "perf's two FIFOs must be named");
	control = open(args[0], O_WRONLY);
	ack = open(args[1], O_RDONLY);
	must(control >= 0 && ack >= 0, "open");
	for (args += 2; *args; args++) {
		known_calls(args);
		ask_perf(control, ack, "snapshot");
		/* perf answers the first before it has copied the buffer and resumed the trace. */
		ask_perf(control, ack, "ping");
	}
	close(control);
	close(ack);
}

/* Each turn begins with a byte from the other process, and ends with one to it. */
static void take_turns(const char *name, void (*step)(void), int turns, int in, int out)
{
	char baton;

	name_thread(name);
	while (turns--) {
		must(read(in, &baton, 1) == 1, "read");
		step();
		must(write(out, &baton, 1) == 1, "write");
	}
}

static void known_alternate(const char **args)
{
	int turns = number(args[0]), to_left[2], to_right[2], status;
	pid_t child;

	must(!pipe(to_left) && !pipe(to_right) && write(to_left[1], "", 1) == 1, "pipe");
	child = fork();
	must(child >= 0, "fork");
	if (!child) {
		take_turns("right", step_right, turns, to_right[0], to_left[1]);
		_exit(0);
	}
	take_turns("left", step_left, turns, to_left[0], to_right[1]);
	must(waitpid(child, &status, 0) == child && !status, "child");
}

static void known_migrate(const char **cpus)
{
	for (; *cpus; cpus++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(number(*cpus), &set);
		must(!sched_setaffinity(0, sizeof(set), &set), *cpus);
		step_left();
	}
}

static pthread_barrier_t all_named;

static void *count_to_name(void *name)
{
	name_thread(name);
	pthread_barrier_wait(&all_named);
	for (int steps = number(name); steps; steps--)
		step_left();
	return NULL;
}

static void known_threads(const char **counts)
{
	pthread_t threads[16];
	size_t nr = 0;

	while (counts[nr])
		nr++;
	if (nr > ARRAY_SIZE(threads))
		errx(1, "too many threads");

	must(!pthread_barrier_init(&all_named, NULL, nr), "barrier");
	for (size_t i = 0; i < nr; i++)
		must(!pthread_create(&threads[i], NULL, count_to_name, (void *)counts[i]),
		     "thread");
	for (size_t i = 0; i < nr; i++)
		must(!pthread_join(threads[i], NULL), "join");
}

static void known_exec(const char **command)
{
	name_thread("before");
	step_first();
	execvp(command[0], (char **)command);
	err(1, "%s", command[0]);
}

/* Prints where each is loaded. They are perf's dlfilters, which are at hand wherever perf is. */
static void known_dlopen(const char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_LAZY);
		const char *(*describe)(const char **details);
		const char *details;
		Dl_info info;

		describe = library ? dlsym(library, "filter_description") : NULL;
		if (!describe || !dladdr(describe, &info))
			errx(1, "%s", dlerror());
		describe(&details);
		printf("%p\n", info.dli_fbase);
		dlclose(library);
	}
}

static void read_into(const char *path, char *buffer, size_t size)
{
	int fd = open(path, O_RDONLY);

	must(fd >= 0 && read(fd, buffer, size) > 0, path);
	close(fd);
}

static void known_read(const char **args)
{
	char buffer[64];

	step_first();
	read_into(args[0], buffer, sizeof(buffer));
	step_last();
}

#ifdef __aarch64__
/* It sleeps, so a trace of this thread has a gap between the call and its return. */
static noinline void raise_syscall(void)
{
	static const struct timespec nap = { .tv_nsec = 20 * 1000 * 1000 };

	asm volatile("mov x0, %0; mov x1, #0; mov x8, %1; svc #0"
		     :
		     : "r"(&nap), "i"(SYS_nanosleep)
		     : "x0", "x1", "x8", "memory");
}

static noinline void raise_fault(char *untouched)
{
	WRITE_ONCE(*untouched, 1);
}

static noinline void raise_mrs(void)
{
	asm volatile("mrs x0, midr_el1" : : : "x0");
}

/* Slow instructions and no branches: time passes, and makes little trace. */
static noinline void raise_interrupt(void)
{
	asm volatile("mov x0, #-1; mov x1, #1; .rept 2000; udiv x0, x0, x1; .endr"
		     :
		     :
		     : "x0", "x1");
}

static long time_of_last_tick(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_nsec;
}

static void known_exceptions(const char **args __maybe_unused)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	must(pages != MAP_FAILED, "mmap");
	step_first();
	raise_syscall();
	raise_fault(pages);
	raise_mrs();
	/* The kernel faults as it fills the page: an exception within an exception. */
	read_into("/dev/zero", pages + page, 1);
	for (int tick = 0; tick < TICKS_TO_SPIN; tick++)
		for (long then = time_of_last_tick(); then == time_of_last_tick();)
			raise_interrupt();
	step_last();
}

static u64 read_counter(void)
{
	u64 count;

	asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(count) : : "memory");
	return count;
}

static int open_jitdump(const char *directory)
{
	struct jitheader header = {
		.magic = JITHEADER_MAGIC,
		.version = JITHEADER_VERSION,
		.total_size = sizeof(header),
		.elf_mach = EM_AARCH64,
		.pid = getpid(),
		.timestamp = read_counter(),
		.flags = JITDUMP_FLAGS_ARCH_TIMESTAMP,
	};
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/jit-%d.dump", directory, getpid());
	fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);
	must(fd >= 0 && write(fd, &header, sizeof(header)) == sizeof(header), path);
	/* perf inject learns of the file from the record of this mapping. */
	must(mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) != MAP_FAILED,
	     path);
	return fd;
}

/* Version N, at @place, is N NOPs and a jump to its argument. */
static void generate(int jitdump, u32 *place, int version)
{
	struct {
		struct jr_code_load load;
		char name[24];
	} record = {};
	size_t size = (version + 1) * sizeof(*place);

	for (int i = 0; i < version; i++)
		place[i] = 0xd503201f;
	place[version] = 0xd61f0000;
	__builtin___clear_cache((char *)place, (char *)place + size);

	record.load = (struct jr_code_load){
		.p = { JIT_CODE_LOAD, sizeof(record) + size, read_counter() },
		.pid = getpid(),
		.tid = getpid(),
		.vma = (uintptr_t)place,
		.code_addr = (uintptr_t)place,
		.code_size = size,
		.code_index = version,
	};
	snprintf(record.name, sizeof(record.name), "version_%d", version);
	must(write(jitdump, &record, sizeof(record)) == sizeof(record) &&
		     write(jitdump, place, size) == (ssize_t)size,
	     "jitdump");
}

static void known_jit(const char **args)
{
	static const int versions[] = { 2, 5, 1 };
	int jitdump = open_jitdump(args[0]);
	void (*code)(void (*step)(void));

	code = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(code != MAP_FAILED, "mmap");
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		generate(jitdump, (u32 *)code, versions[i]);
		code(step_left);
		code(step_right);
	}
}
#endif

static const struct {
	const char *name;
	void (*run)(const char **args);
	const char *args, *summary;
} programs[] = {
	{ "calls", known_calls, "LAPS", "first, then both, left and right each lap, then last" },
	{ "snapshots", known_snapshots, "CTL ACK LAPS...", "calls and a snapshot, for each count" },
	{ "alternate", known_alternate, "TURNS", "two processes step left and right in turn" },
	{ "migrate", known_migrate, "CPU...", "a step on each CPU" },
	{ "threads", known_threads, "COUNT...", "threads so named, that take so many steps" },
	{ "exec", known_exec, "COMMAND...", "a step, then the command" },
	{ "dlopen", known_dlopen, "DLFILTER...", "load, call and unload each" },
	{ "read", known_read, "FILE", "read it between two steps" },
#ifdef __aarch64__
	{ "exceptions", known_exceptions, "", "each kind of exception, between two steps" },
	{ "jit", known_jit, "DIRECTORY", "code generated thrice at one address, with a jitdump" },
#endif
};

static int cs_etm_known(int argc, const char **argv)
{
	for (size_t i = 0; argc && i < ARRAY_SIZE(programs); i++) {
		if (!strcmp(argv[0], programs[i].name) && (argc > 1) == !!*programs[i].args) {
			programs[i].run(argv + 1);
			return 0;
		}
	}

	fprintf(stderr, "Usage: perf test -w %s PROGRAM [ARG...]\n", __func__);
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		fprintf(stderr, "  %-10s %-15s %s\n", programs[i].name, programs[i].args,
			programs[i].summary);
	return 1;
}

DEFINE_WORKLOAD(cs_etm_known);
