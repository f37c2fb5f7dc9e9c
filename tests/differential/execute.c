/*
 * execute: run a sequence of operations from standard input, and print each with its result.
 *
 *   execute [RDMASIM]
 *
 * A line is the arguments of a probe (nlprobe, fileprobe, madprobe), `poke ACTION...`, `list DIR`,
 * or `tick`, which lets a cache with a lifespan of 0 run out. Words are separated by single spaces,
 * and in them \n is a newline and \s a space. Actions go to `RDMASIM ctl`, or else to the oracle's
 * fixture. The probes are linked in, with their main() renamed, because starting a process takes
 * the emulated guest longer than a hundred operations do.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORDS_MAX 512
#define TWO_TICKS_US 9000

int nlprobe(int argc, char **argv);
int fileprobe(int argc, char **argv);
int madprobe(int argc, char **argv);

static char *rdmasim;

static bool poke_fixture(char **words)
{
	int fd = open("/sys/kernel/debug/rdma_fixture/poke", O_RDWR);
	char text[4096] = "", verdict[64] = "";
	bool done;

	for (; *words; words++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s ", *words);
	done = write(fd, text, strlen(text)) > 0 && read(fd, verdict, sizeof(verdict) - 1) > 0 &&
		!strncmp(verdict, "ok", 2);
	if (done)
		fputs(verdict + 3, stdout);
	close(fd);
	return done;
}

static bool poke_in_child(int argc, char **argv)
{
	char *command[WORDS_MAX + 2] = { rdmasim, "ctl" };
	int status;
	pid_t child;

	fflush(stdout);
	child = fork();
	if (child)
		return child > 0 && waitpid(child, &status, 0) == child && !status;
	if (!rdmasim) {
		status = !poke_fixture(argv + 1);
		fflush(stdout);
		_exit(status);
	}
	memcpy(command + 2, argv + 1, argc * sizeof(*argv));
	dup2(open("/dev/null", O_WRONLY), STDERR_FILENO); /* a refusal's wording is not compared */
	execv(rdmasim, command);
	_exit(127);
}

/* The owner of a QP of TYPE:user is a process that has exited. */
static int poke(int argc, char **argv)
{
	bool own_process = rdmasim || strstr(argv[argc - 1], ":user");

	if (!(own_process ? poke_in_child(argc, argv) : poke_fixture(argv + 1)))
		puts("refused");
	return 0;
}

/* What belongs to the driver model rather than to the RDMA core is left out. */
static int is_compared(const struct dirent *entry)
{
	return strcmp(entry->d_name, "power") != 0 && strcmp(entry->d_name, "uevent") != 0 &&
		strcmp(entry->d_name, "subsystem") != 0;
}

static int list(int argc, char **argv)
{
	struct dirent **entries;
	int count = scandir(argv[argc - 1], &entries, is_compared, alphasort);

	if (count < 0) {
		puts(strerrorname_np(errno));
		return 0;
	}
	for (int i = 0; i < count; i++) {
		printf("%s:%d%c", entries[i]->d_name, entries[i]->d_type,
		       i + 1 < count ? ' ' : '\n');
		free(entries[i]);
	}
	free(entries);
	return 0;
}

static int tick(int argc, char **argv)
{
	(void)argc;
	(void)argv;
	return usleep(TWO_TICKS_US);
}

static char *unescape(char *word)
{
	char *out = word;

	for (const char *in = word; *in; in++) {
		if (in[0] == '\\' && (in[1] == 'n' || in[1] == 's'))
			*out++ = *++in == 'n' ? '\n' : ' ';
		else
			*out++ = *in;
	}
	*out = '\0';
	return word;
}

static int execute(char *line)
{
	static const struct {
		const char *name;
		int (*run)(int argc, char **argv);
	} operations[] = {
		{ "nlprobe", nlprobe }, { "fileprobe", fileprobe }, { "madprobe", madprobe },
		{ "poke", poke },	{ "list", list },	    { "tick", tick },
	};
	char *words[WORDS_MAX + 1] = { 0 };
	int count = 0;

	do
		words[count++] = unescape(strsep(&line, " "));
	while (line && count < WORDS_MAX);
	for (size_t i = 0; !line && i < sizeof(operations) / sizeof(operations[0]); i++)
		if (!strcmp(operations[i].name, words[0]))
			return operations[i].run(count, words);
	fprintf(stderr, "execute: '%s' is no operation of at most %d words\n", words[0], WORDS_MAX);
	return 2;
}

int main(int argc, char **argv)
{
	static char line[65536];

	rdmasim = argc > 1 ? argv[1] : NULL;
	if (chdir("/sys/class/infiniband")) {
		perror("execute: /sys/class/infiniband");
		return 1;
	}
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		printf("$ %s\n", line);
		if (execute(line))
			return 1;
	}
	return 0;
}
