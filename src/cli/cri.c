/* `cri`: its options, and keeping the wrapper installed for as long as a pod runs. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "cri/install.h"
#include "session/container.h"

#define RESTART_WORDS_MAX 32
#define NODE_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define RETRY_NS (100 * NS_PER_MS)

struct request {
	struct installation installation;
	bool from_pod;
	const char *namespaces[SETTINGS_NAMESPACES_MAX];
	const char *restart[RESTART_WORDS_MAX + 1];
	size_t restart_count;
};

static void note(const char *message)
{
	fprintf(stderr, "rdmasim: %s\n", message);
}

static int install(const struct installation *installation, struct rdmasim_error *err)
{
	int ret = cri_install(installation, err);

	if (ret == 0)
		note("containerd has the runtime " CRI_HANDLER);
	return ret;
}

static int uninstall(const struct installation *installation, struct rdmasim_error *err)
{
	int ret = cri_uninstall(installation, err);

	if (ret < 0)
		return ret;
	note("containerd has its own configuration");
	if (files_has(installation->dir, FILE_RETIRED))
		fprintf(stderr, "rdmasim: %s stays until the pods that began with it have ended\n",
			installation->dir);
	return 0;
}

static int check(const struct installation *installation, struct rdmasim_error *err)
{
	if (!files_has(installation->dir, FILE_IN_USE))
		return error_set(err, -ENOENT, "the wrapper is not installed in %s",
				 installation->dir);
	return container_greet_host(installation->socket, err);
}

/* Waits a moment, and returns whether one of the blocked @signals has come. */
static bool is_told_to_end(const sigset_t *signals)
{
	return sigtimedwait(signals, NULL, &(struct timespec){ .tv_nsec = RETRY_NS }) > 0;
}

/*
 * The node is not touched until its host is served, so a bad host file changes nothing. Nor is it
 * touched while an earlier pod is still restoring it.
 */
static int keep(const struct installation *installation, struct rdmasim_error *err)
{
	AUTO(close) int lock = -1;
	bool has_waited = false;
	sigset_t ending;
	int ret;

	sigemptyset(&ending);
	sigaddset(&ending, SIGTERM);
	sigaddset(&ending, SIGINT);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	while ((lock = cri_lock(installation, err)) == -EBUSY) {
		if (is_told_to_end(&ending))
			return 0;
	}
	if (lock < 0)
		return lock;
	while (container_greet_host(installation->socket, err) < 0) {
		if (!has_waited)
			fprintf(stderr, "rdmasim: waiting, because %s\n", err->message);
		has_waited = true;
		/* A pod that was killed may have left the wrapper installed. */
		if (is_told_to_end(&ending))
			return uninstall(installation, err);
	}
	ret = install(installation, err);
	if (ret < 0)
		return ret;
	TEMP_FAILURE_RETRY(sigwaitinfo(&ending, NULL));
	return uninstall(installation, err);
}

static const struct step {
	const char *name;
	int (*take)(const struct installation *installation, struct rdmasim_error *err);
	bool needs_lock;
} steps[] = {
	{ .name = "install", .take = install, .needs_lock = true },
	{ .name = "uninstall", .take = uninstall, .needs_lock = true },
	{ .name = "keep", .take = keep },
	{ .name = "check", .take = check },
};

static const struct step *find_step(const struct cli_command *command, int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (optind == argc - 1 && same(argv[optind], steps[i].name))
			return &steps[i];
	cli_usage_error(command, "give one of install, uninstall, keep and check");
}

static const char *absolute_path(const struct cli_command *command, const char *option)
{
	if (optarg[0] != '/')
		cli_usage_error(command, "%s needs an absolute path, not '%s'", option, optarg);
	return optarg;
}

/* The path goes into the first line of a script, where nothing can be quoted. */
static const char *directory_path(const struct cli_command *command)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789/._-";
	const char *path = absolute_path(command, "--directory");
	size_t len = strlen(path);

	if (strspn(path, plain) != len || len > FILES_DIR_MAX || strchr("/.", path[len - 1]))
		cli_usage_error(command,
				"--directory takes at most %d letters, digits and \"/._-\", and "
				"ends with a name; '%s' does not fit",
				FILES_DIR_MAX, path);
	return path;
}

static void add_word(const struct cli_command *command, const char *option, const char **words,
		     size_t *count, size_t limit)
{
	if (*count == limit)
		cli_usage_error(command, "%s is given more than the limit of %zu times", option,
				limit);
	words[(*count)++] = optarg;
}

static void take_option(const struct cli_command *command, int flag, struct request *request)
{
	struct installation *installation = &request->installation;

	switch (flag) {
	case 'c':
		installation->config = absolute_path(command, "--config");
		break;
	case 'C':
		installation->containerd = optarg;
		break;
	case 'r':
		add_word(command, "--restart", request->restart, &request->restart_count,
			 RESTART_WORDS_MAX);
		installation->restart = request->restart;
		break;
	case 'd':
		installation->dir = directory_path(command);
		break;
	case 's':
		installation->socket = absolute_path(command, "--socket");
		break;
	case 'D':
		installation->as_default = true;
		break;
	case 'e':
		add_word(command, "--except", request->namespaces, &installation->except_count,
			 SETTINGS_NAMESPACES_MAX);
		installation->except_namespaces = request->namespaces;
		break;
	case 'p':
		request->from_pod = true;
		break;
	}
}

static int enter_node(struct rdmasim_error *err)
{
	AUTO(close) int mounts = open("/proc/1/ns/mnt", O_RDONLY | O_CLOEXEC);

	if (mounts < 0 || setns(mounts, CLONE_NEWNS) < 0)
		return error_errno(err,
				   "cannot enter the node's mounts, which takes a privileged pod "
				   "with hostPID");
	/* The PATH of the pod's image means nothing there. */
	return setenv("PATH", NODE_PATH, 1) < 0 ? error_no_memory(err) : 0;
}

static int cri_main(const struct cli_command *command, int argc, char **argv)
{
	static const struct option options[] = {
		OPTION_VALUE("config", 'c'),
		OPTION_VALUE("containerd", 'C'),
		OPTION_VALUE("restart", 'r'),
		OPTION_VALUE("directory", 'd'),
		OPTION_VALUE("socket", 's'),
		OPTION_SWITCH("default", 'D'),
		OPTION_VALUE("except", 'e'),
		OPTION_SWITCH("from-pod", 'p'),
		OPTIONS_END,
	};
	static const char *const systemctl[] = { "systemctl", "restart", "containerd", NULL };
	struct request request = {
		.installation.config = "/etc/containerd/config.toml",
		.installation.containerd = "containerd",
		.installation.restart = systemctl,
		.installation.dir = "/opt/rdmasim",
		.installation.socket = "/run/rdmasim.sock",
	};
	AUTO(close) int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	AUTO(close) int lock = -1;
	const struct step *step;
	struct rdmasim_error err;
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, options, false)) != -1)
		take_option(command, flag, &request);
	step = find_step(command, argc, argv);
	request.installation.program = program;

	if (request.from_pod && enter_node(&err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	if (step->needs_lock && (lock = cri_lock(&request.installation, &err)) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	if (step->take(&request.installation, &err) < 0)
		return cli_complain(&err, EXIT_REFUSED);
	return 0;
}

const struct cli_command cri_command = {
	.name = "cri",
	.summary = "Add the runtime wrapper to a Kubernetes node's containerd, or remove it",
	.usage = "[OPTIONS] install|uninstall|keep|check",
	.help = "  --config FILE     containerd's (default: /etc/containerd/config.toml)\n"
		"  --containerd PROGRAM\n"
		"                    it checks the new configuration (default: containerd)\n"
		"  --restart WORD    one word of the command that restarts containerd; repeat it\n"
		"                    for each (default: systemctl restart containerd)\n"
		"  --directory DIR   for the wrapper's files (default: /opt/rdmasim)\n"
		"  --socket PATH     of the node's host (default: /run/rdmasim.sock)\n"
		"  --default         also make the wrapper the default runtime\n"
		"  --except NAMESPACE\n"
		"                    the default runtime leaves its pods alone; may be repeated\n"
		"  --from-pod        first enter the mounts of process 1, which are the node's\n\n"
		"The Helm chart runs this. `keep` installs once the host is served, and\n"
		"uninstalls at SIGTERM. `check` succeeds if the wrapper is installed and "
		"served.\n\n"
		"Example:\n"
		"  rdmasim cri uninstall\n",
	.run = cri_main,
};
