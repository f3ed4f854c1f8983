// SPDX-License-Identifier: GPL-2.0
#include "system.h"
#include "util.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/*
 * The size is the largest that the virtio transport takes. With extended attributes, each write
 * would first ask the host for the file's capabilities.
 */
#define OPTIONS_9P "trans=virtio,version=9p2000.L,msize=512000,access=any,noxattr,"
#define HOST_ROOT  "/run/board/root"

static void mount_at(const char *source, const char *path, const char *type, unsigned long flags,
		     const char *options)
{
	mkdir(path, 0755);
	if (mount(source, path, type, flags, options))
		die("mount %s (%s) on %s", source, type ?: "bind", path);
}

static void visit_paths(const char *pattern, void (*function)(const char *path))
{
	glob_t found;

	if (!glob(pattern, 0, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			function(found.gl_pathv[i]);
	}
	globfree(&found);
}

void system__mount_kernel_files(void)
{
	mount_at("proc", "/proc", "proc", 0, NULL);
	mount_at("sysfs", "/sys", "sysfs", 0, NULL);
	mount_at("devtmpfs", "/dev", "devtmpfs", 0, NULL);
	mount_at("devpts", "/dev/pts", "devpts", 0, NULL);
	mount_at("tmpfs", "/dev/shm", "tmpfs", 0, NULL);
	mount_at("tmpfs", "/tmp", "tmpfs", 0, "size=75%");
	if (symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	    symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr"))
		die("make links in /dev");
}

/* Another build of the same release may refuse these, and have the driver built in. */
static void load_module(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		fprintf(stderr, "init: %s: %s\n", path, strerror(errno));
	if (fd >= 0)
		close(fd);
}

/* Their names sort in the order that they need. A kernel of another release has none. */
static void load_modules(void)
{
	char pattern[PATH_MAX];
	struct utsname kernel;

	uname(&kernel);
	snprintf(pattern, sizeof(pattern), "/run/board/modules/%s/*.ko", kernel.release);
	visit_paths(pattern, load_module);
}

/* One by one, so that the rest of /usr is free to hold the shared directory. */
static void bind_programs(const char *path)
{
	mount_at(path, path + strlen(HOST_ROOT), NULL, MS_BIND, NULL);
}

void system__start(void)
{
	static const char *const programs[] = { "bin", "lib", "libexec", "sbin", "share" };

	load_modules();
	mount_at("root", HOST_ROOT, "9p", MS_RDONLY, OPTIONS_9P "cache=loose");
	for (size_t i = 0; i < sizeof(programs) / sizeof(*programs); i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), HOST_ROOT "/usr/%s", programs[i]);
		visit_paths(path, bind_programs);
	}
	mount_at("build-ids", "/.debug", "9p", 0, OPTIONS_9P "cache=loose");

	/* A kernel may be built without these. */
	mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("debugfs", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("configfs", "/sys/kernel/config", "configfs", 0, NULL);

	if (sethostname("board", strlen("board")))
		die("set the host name");
}

void system__enter_share(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	/* This mode gathers small writes, and still sees files that the host changes. */
	mount_at("share", path, "9p", 0, OPTIONS_9P "cache=mmap");
	if (chdir(path))
		die("enter %s", path);
}
